"""Votes follow their text: from a removed copy to the row that stays."""

from dataclasses import dataclass

import polars as pl

from mavuno.curate.decisions import Decisions
from mavuno.recipe import Recipe
from mavuno.runtime.schemas import VOTES
from mavuno.votes.files import read_vote_files

_MOST_VALUES = 6  # shown for one conflict


@dataclass(frozen=True)
class MovedVotes:
    votes: pl.DataFrame  # VOTES, on kept rows only
    comparable: pl.DataFrame  # their `task` and canonical `value`
    moved: int
    conflicts: pl.DataFrame  # `id` of a kept row whose copies disagree, and `reason`
    unmatched: pl.Series  # voted ids that no collected record has


def own_votes(collected: pl.DataFrame, decisions: Decisions, recipe: Recipe) -> pl.DataFrame:
    """The votes, bar those that a repeated id would carry into another split or onto a test row."""
    if not collected["official_split"].count():
        return collected.select(*VOTES)
    stays_in = decisions.kept().select("id", stays_in="official_split").drop_nulls().collect()
    votes = collected.join(stays_in, on="id", how="left", maintain_order="left")
    split, question = pl.col("official_split"), ["id", "task"]
    votes = votes.filter((split == pl.col("stays_in")).fill_null(True))
    relabels = split.is_null() & (split == "test").any().over(question)
    if not recipe.curate.protect_test or (barred := votes.filter(relabels)).is_empty():
        return votes.select(*VOTES)
    # Vote files have no split either, but they name their rows on purpose.
    filed = read_vote_files(recipe).join(barred, on=question, how="semi", maintain_order="left")
    return pl.concat([votes.filter(~relabels).select(*VOTES), filed.select(*VOTES)])


def move_votes(
    votes: pl.DataFrame, comparable: pl.DataFrame, copies: pl.DataFrame, decisions: Decisions
) -> MovedVotes:
    """`comparable` is the votes in canonical form. `copies` maps a removed `id` to a `kept_id`."""
    voted = pl.concat([votes["id"], copies["kept_id"]]) if votes.height else votes["id"]
    staying = decisions.kept_ids(voted).to_frame()

    def placed(table: pl.DataFrame) -> pl.DataFrame:
        table = table.join(copies, on="id", how="left", maintain_order="left")
        table = table.with_columns(id=pl.coalesce("kept_id", "id"), copy="id")
        return table.join(staying, on="id", how="semi", maintain_order="left")

    typed, comparable = placed(votes), placed(comparable)
    return MovedVotes(
        votes=typed.select(*VOTES),
        comparable=comparable.select("task", "value"),
        moved=typed["kept_id"].count(),
        conflicts=_conflicts(comparable).sort("id"),
        unmatched=decisions.unknown_ids(votes["id"]),
    )


def _conflicts(votes: pl.DataFrame) -> pl.DataFrame:
    """Kept rows whose copies carry different labels from the same kind of voter."""
    votes = votes.filter(pl.col("id").is_in(votes["kept_id"].drop_nulls().implode()))
    question = ["id", "task", "kind"]
    by_copy = votes.unique([*question, "copy", "value"]).group_by(*question, "copy")
    sets = by_copy.agg(pl.col("value").hash().bitwise_xor()).group_by(question)
    disputed = sets.agg(pl.col("value").n_unique()).filter(pl.col("value") > 1)
    counts = votes.join(disputed, on=question, how="semi").group_by("id", "task", "value").len()
    counts = counts.sort("task", "len", "value", descending=[False, True, False])
    tally = pl.format("“{}” ×{}", "value", "len").head(_MOST_VALUES).str.join(", ")
    tasks = counts.group_by("id", "task", maintain_order=True).agg(tally=tally)
    return tasks.group_by("id").agg(reason=pl.format("{}: {}", "task", "tally").str.join("; "))
