"""Guidelines often quote rows. A release prints them without those that it may not show."""

import re
from dataclasses import replace

import polars as pl

from mavuno.release.card import Card
from mavuno.release.draft import Draft
from mavuno.release.provenance import public_settings
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan
from mavuno.text.label_presets import PRESETS

_LEFT_OUT = "(a row that is not shown here)"
_WORD = r"[\p{L}\p{N}]+"
_FEWEST_WORDS, _RUN = 5, 8  # of a whole row, and of a part of one: fewer recur by chance


def without_quotes(context: Context, draft: Draft, card: Card) -> Card:
    """A row stays quoted only if its text is released and not held out, on a card with examples."""
    if not (runs := _own_runs(card)):
        return card
    quoted = _found_in(_barred(context, draft, quote_none=not card.facts.examples), runs)
    labelled, manifest = card.labelled.model_copy(deep=True), card.manifest.model_copy(deep=True)
    for index, task in enumerate(labelled.tasks):
        meanings = {name: _masked(text, quoted) for name, text in task.meanings.items()}
        wording = {"guidelines": _masked(task.guidelines, quoted), "meanings": meanings}
        labelled.tasks[index] = task.model_copy(update=wording)
        manifest.recipe["tasks"][task.name] |= public_settings(wording)
    return replace(card, labelled=labelled, manifest=manifest)


def _own_runs(card: Card) -> set[str]:
    """Not those of a preset, nor of a survey's question, which some answers repeat."""
    surveys = [source.survey for source in card.recipe.sources if source.survey]
    usual = [question.prompt for survey in surveys for question in survey.questions.values()]
    for preset in PRESETS.values():
        usual += [preset.guidelines, *(meaning for meaning, _ in preset.labels.values())]
    written = [text for t in card.labelled.tasks for text in (t.guidelines, *t.meanings.values())]
    own, others = ({run for text in texts for run, _ in _runs(text)} for texts in (written, usual))
    return own - others


def _runs(text: str) -> list[tuple[str, range]]:
    """Each run of words, in lower case between spaces, and where it stands."""
    words = list(re.finditer(r"[^\W_]+", text))
    runs = (
        words[n : n + size]
        for size in range(_FEWEST_WORDS, _RUN + 1)
        for n in range(len(words) - size + 1)
    )
    return [
        (f" {' '.join(word[0].lower() for word in run)} ", range(run[0].start(), run[-1].end()))
        for run in runs
    ]


def _barred(context: Context, draft: Draft, quote_none: bool) -> pl.LazyFrame:
    records = scan(context.workspace.folder("curate") / "records")
    shown = draft.written(["train", "unlabelled"])
    if quote_none or "text" not in shown.collect_schema():
        return records
    ids = shown.drop_nulls("text").select(pl.col("id").alias("released id"))
    return records.join(draft.keys().join(ids, on="released id", how="semi"), on="row", how="anti")


def _found_in(rows: pl.LazyFrame, runs: set[str]) -> set[str]:
    words = pl.col("clean_text").str.to_lowercase().str.extract_all(_WORD).list.join(" ")
    text, long = pl.col("text"), [run for run in runs if len(run.split()) == _RUN]
    parts = (
        text.str.extract_many(long, overlapping=True) if long else pl.lit([], pl.List(pl.String))
    )
    found = rows.select(text=" " + words + " ").select(
        run=pl.concat_list(parts, pl.when(text.is_in(list(runs))).then(text))
    )
    return set(found.explode("run").drop_nulls().unique().collect(engine="streaming")["run"])


def _masked(text: str, quoted: set[str]) -> str:
    hidden = {place for run, places in _runs(text) if run in quoted for place in places}
    return "".join(
        letter if place not in hidden else _LEFT_OUT * (place - 1 not in hidden)
        for place, letter in enumerate(text)
    )
