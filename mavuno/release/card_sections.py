"""The card's computed sections that describe the data."""

from collections.abc import Iterator, Sequence

import polars as pl

from mavuno.recipe import Recipe
from mavuno.release.card_facts import CardFacts
from mavuno.release.report import waiver_notices
from mavuno.release.summary import ReleaseSummary
from mavuno.runtime.blocks import Block, Bullets, Cell, Heading, Paragraph, Table
from mavuno.runtime.handover import Labelled
from mavuno.tasks import Task
from mavuno.text.label_presets import PRESETS
from mavuno.text.redaction import redact_column

_ORIGINS = {
    "human": "Humans gave every validation and test label.",
    "llm": "An LLM gave the labels, and no human checked them.",
    "unstated": "The source does not say who gave the labels.",
    "survey": "",
}
_MOST_TASKS, _MOST_CLASSES = 6, 30  # on the card; the report has all


def _clipped(text: str, most: int | None) -> str:
    """Redacted too, since guidelines often quote real posts."""
    words = redact_column(pl.Series([text]))["text"].item().split()
    return " ".join(words[:most]) + " …" * (len(words) > (most or len(words)))


def size_sentence(summary: ReleaseSummary, facts: CardFacts) -> str:
    rows = sum(summary.splits.values())
    kinds = [f"{platform.title} {platform.noun}" for platform in facts.platforms]
    kinds += ["survey answers"] * bool(facts.answers)
    what = kinds[0] if len(kinds) == 1 else f"texts ({', '.join(kinds)})" if kinds else "texts"
    who = f" by {facts.people:,} people" if facts.people else ""
    first, last = facts.months or ("", "")
    when = first and (f", written in {first}" if first == last else f", from {first} to {last}")
    splits = ", ".join(f"{count:,} {split}" for split, count in summary.splits.items())
    return f"It holds {rows:,} {what}{who}{when}: {splits}."


def example_blocks(facts: CardFacts) -> Iterator[Block]:
    rows = [
        [own.text, "; ".join(f"{task}: {label}" for task, label in own.labels.items()) or None]
        for own in facts.examples
    ]
    width = 1 + any(own.labels for own in facts.examples)
    if rows:
        yield Table(["Text", "Labels"][:width], [row[:width] for row in rows])


def label_blocks(
    recipe: Recipe, labelled: Labelled, summary: ReleaseSummary, words: int | None = None
) -> Iterator[Block]:
    """The survey's questions, and each task's guidelines and classes, in about so many words."""
    surveys = [source.survey for source in recipe.sources if source.survey]
    prompts = {name: q.prompt for survey in surveys for name, q in survey.questions.items()}
    tasks = labelled.tasks[: words and _MOST_TASKS]
    if prompts:
        each = words and words // 2 // len(prompts)
        yield Paragraph("Each survey row answers one of these questions:")
        yield Bullets(
            [f"{n}: {_clipped(p, each) or '(wording not given)'}" for n, p in prompts.items()]
        )
    scores = [task for task in tasks if task.type == "continuous"]
    each = words and words // max(2 * len(tasks) - len(scores), 1)
    if scores:
        yield Paragraph("Models predict each score, and “high” or “low” by its median.")
        yield Bullets([_score(task, labelled, each) for task in scores])
    for task in (task for task in tasks if task.type != "continuous"):
        kind = "Each row has one class." if task.type == "single" else "A row may have several."
        guidelines = f"Guidelines: {_clipped(task.guidelines, each) or 'none were recorded.'}"
        if (
            task.preset
            and task.source_columns
            and task.guidelines == PRESETS[task.preset].guidelines
        ):
            # Whoever labelled the source never saw the preset.
            guidelines = "The meanings below are the usual ones, not the source's own guidelines."
        yield Heading(task.name)
        yield Paragraph(f"{kind} {_origin(task, labelled)} {guidelines}")
        yield _classes(task, summary, each)


def _origin(task: Task, labelled: Labelled) -> str:
    if (alpha := labelled.agreement.get(task.name)) is None or alpha.value is None:
        return _ORIGINS[task.truth]
    return f"{_ORIGINS[task.truth]} Annotators agree with Krippendorff's alpha {alpha.value:.2f}."


def _score(task: Task, labelled: Labelled, words: int | None) -> str:
    scale = f"{task.range[0]:g} to {task.range[1]:g}" if task.range else "a score"
    median = f", median {task.median:.2f}" if task.median is not None else ""
    meaning = _clipped(task.guidelines, words)
    return f"{task.name} ({scale}{median}). {meaning} {_origin(task, labelled)}"


def _classes(task: Task, summary: ReleaseSummary, words: int | None) -> Table:
    counts, labels = summary.classes.get(task.name, {}), task.labels[: words and _MOST_CLASSES]
    each = words and max(2 * words // max(len(labels), 1), 4)
    rows: list[Sequence[Cell]] = [
        [label, sum(counts.get(label, {}).values()), _clipped(task.meanings.get(label, ""), each)]
        for label in labels
    ]
    width = 2 + bool(task.meanings)
    caption = f"The first {len(labels)} of {len(task.labels)}" * (labels != task.labels)
    if any(column.name == f"{task.name}_uncoded" for column in summary.columns):
        caption = f"Rows coded before a class existed do not count towards it. {caption}"
    return Table(["Class", "Rows", "Meaning"][:width], [row[:width] for row in rows], caption)


def sample_blocks(facts: CardFacts) -> Iterator[Block]:
    rows = [
        [title, "; ".join(f"{value} ({share:.0%})" for value, share in shares)]
        for title, shares in facts.sample.items()
    ]
    if rows:
        yield Table(["Attribute", "Shares"], rows)


def column_blocks(summary: ReleaseSummary) -> Iterator[Block]:
    """Columns that mean the same share a line."""
    names: dict[str, list[str]] = {}
    for column in summary.columns:
        names.setdefault(column.description, []).append(column.name)
    yield Bullets([f"{', '.join(own)}: {meaning}" for meaning, own in names.items()])


def source_blocks(summary: ReleaseSummary, facts: CardFacts) -> Iterator[Block]:
    names: dict[str, list[str]] = {}
    for source in (source for source in summary.sources if source.released):
        about = [
            f"Shared as {'redacted text' if source.share == 'text' else 'ids only'}",
            f"under its own licence, {source.license}"
            if source.license
            else "with no stated licence",
        ]
        credit = f" Credit: {source.credit.rstrip('.')}." if source.credit else ""
        names.setdefault(f"{', '.join(about)}.{credit}", []).append(source.name)
    terms = dict.fromkeys(platform.terms for platform in facts.platforms)
    yield Bullets([*(f"{', '.join(own)}: {about}" for about, own in names.items()), *terms])


def privacy_blocks(recipe: Recipe, summary: ReleaseSummary) -> Iterator[Block]:
    facts = []
    if any(source.share == "text" and source.released for source in summary.sources):
        facts.append(
            "Redaction is automatic and misses some names, and a search engine can find a public "
            "text by its wording."
            if recipe.curate.redact
            else "The text was not redacted."
        )
    if (anonymity := summary.anonymity) and anonymity.people >= anonymity.k:
        facts.append(
            f"At least {anonymity.k} people share each combination of demographics, though a text "
            "or a score can still single someone out, and that protects nobody when the raw file "
            "is itself public."
        )
        if coarser := [f"{a.name} {a.generalised}" for a in anonymity.attributes if a.generalised]:
            facts.append(
                f"The release coarsens {' and '.join(coarser)}, so the fairness audit, which used "
                "the values as given, cannot be repeated from these files."
            )
    if contact := recipe.release.contact:
        facts.append(f"To have your data removed, write to {contact}")
    if facts:
        yield Paragraph(" ".join(facts))
    yield from waiver_notices(summary)
