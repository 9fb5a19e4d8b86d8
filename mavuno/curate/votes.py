"""Votes follow their text: from a removed copy to the row that stays."""

from dataclasses import dataclass

import polars as pl

from mavuno.curate.decisions import Decisions
from mavuno.recipe import Recipe
from mavuno.runtime.schemas import VOTES
from mavuno.votes.values import canonical_votes

_MOST_VALUES = 6  # shown for one conflict


@dataclass(frozen=True)
class MovedVotes:
    votes: pl.DataFrame  # VOTES, on kept rows only
    moved: int
    conflicts: pl.DataFrame  # `id` of a kept row whose copies disagree, and `reason`
    unmatched: pl.Series  # voted ids that no collected record has


def own_votes(collected: pl.LazyFrame, decisions: Decisions) -> pl.DataFrame:
    """The collected votes, bar those on an id's repeat in another official split."""
    votes = collected.collect()
    if votes["official_split"].count():
        stays_in = decisions.kept().select("id", stays_in="official_split").drop_nulls().collect()
        votes = votes.join(stays_in, on="id", how="left", maintain_order="left")
        votes = votes.filter((pl.col("official_split") == pl.col("stays_in")).fill_null(True))
    return votes.select(*VOTES)


def labels_by_people(votes: pl.DataFrame, twins: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    """The twins' comparable votes. Those of unstated origin may be human, so they count."""
    if twins.is_empty():
        return votes.clear()
    comparable = canonical_votes(votes, recipe.tasks).filter(pl.col("kind") != "llm")
    return comparable.join(twins.select("id"), on="id", how="semi")


def move_votes(
    votes: pl.DataFrame, copies: pl.DataFrame, decisions: Decisions, recipe: Recipe
) -> MovedVotes:
    """`copies` maps each removed copy's `id` to its `kept_id`."""
    placed = votes.join(copies, on="id", how="left", maintain_order="left")
    placed = placed.with_columns(id=pl.coalesce("kept_id", "id"))
    staying = decisions.kept_ids(placed["id"]).to_frame()
    placed = placed.join(staying, on="id", how="semi", maintain_order="left")
    moved = placed["kept_id"].count()
    comparable = canonical_votes(votes, recipe.tasks) if moved else votes.clear()
    conflicts = _conflicts(comparable, copies).join(staying, on="id", how="semi")
    return MovedVotes(
        placed.select(*VOTES), moved, conflicts.sort("id"), decisions.unknown_ids(votes["id"])
    )


def _conflicts(votes: pl.DataFrame, copies: pl.DataFrame) -> pl.DataFrame:
    """Kept rows whose copies carry different labels from the same kind of voter."""
    votes = votes.join(copies, on="id", how="left").with_columns(
        id=pl.coalesce("kept_id", "id"), copy="id"
    )
    votes = votes.filter(pl.col("id").is_in(copies["kept_id"].implode()))
    question = ["id", "task", "kind"]
    by_copy = votes.unique([*question, "copy", "value"]).group_by(*question, "copy")
    sets = by_copy.agg(pl.col("value").hash().bitwise_xor()).group_by(question)
    disputed = sets.agg(pl.col("value").n_unique()).filter(pl.col("value") > 1)
    counts = votes.join(disputed, on=question, how="semi").group_by("id", "task", "value").len()
    counts = counts.sort("task", "len", "value", descending=[False, True, False])
    tally = pl.format("“{}” ×{}", "value", "len").head(_MOST_VALUES).str.join(", ")
    tasks = counts.group_by("id", "task", maintain_order=True).agg(tally=tally)
    return tasks.group_by("id").agg(reason=pl.format("{}: {}", "task", "tally").str.join("; "))
