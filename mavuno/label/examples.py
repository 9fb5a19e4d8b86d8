"""The labelled training rows that an LLM is shown. Once pinned in the vault, they stay."""

import polars as pl

from mavuno.io.llm.prompts import Prompt
from mavuno.label.corpus import Corpus
from mavuno.label.groups import shuffled
from mavuno.tasks import Task
from mavuno.votes.merge import TIE

_EXAMPLE_LENGTH = 600  # longer texts are the last choice: every request pays for them
_EXAMPLE_CANDIDATES = 20  # of each class, for each example wanted


def choose_examples(
    labels: pl.DataFrame,
    task: Task,
    pinned: list[tuple[str, str]],
    shots: int,
    corpus: Corpus,
    seed: int,
) -> list[tuple[str, str]]:
    """The pinned examples that are still among `labels`, then new ones of each class in turn."""
    labelled, prompt = set(labels["id"]), Prompt(task)
    kept = [(id, today) for id, value in pinned if id in labelled and (today := prompt.vote(value))]
    if len(kept) == shots:
        return kept
    new = labels.filter(pl.col("method") != TIE, ~pl.col("id").is_in([id for id, _ in kept]))
    new = new.with_columns(shuffled(new["hash"], seed, "examples"))
    if task.type == "continuous":
        kind = (pl.col("value").cast(pl.Float64).rank("min") - 1) * shots // pl.len()
    else:
        kind = pl.col("value")
    turn = pl.int_range(pl.len()).over("kind")
    new = new.with_columns(kind=kind).sort("order").filter(turn < _EXAMPLE_CANDIDATES * shots)
    long = pl.col("clean_text").str.len_chars() > _EXAMPLE_LENGTH
    new = new.join(corpus.details(new["id"], "clean_text").select("id", long=long), "id")
    disputed = ~pl.col("method").is_in(["unanimous", "single vote", "mean"])
    new = new.sort("long", disputed, "order").sort(turn, "order")
    return kept + new.select("id", "value").head(shots - len(kept)).rows()
