"""Matches that only the maintainer can settle: the question, and the file of answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.collect.identity.matching import Matching
from mavuno.errors import CheckFailed, InputError
from mavuno.io.files.ids import hashed_ids
from mavuno.io.matches import FORGOTTEN, NEW, read_matches
from mavuno.runtime.identity.registry import IN_SURVEY, among
from mavuno.runtime.spreadsheets import write_csv

_SHOWN = 5


@dataclass(frozen=True)
class Stakes:
    """The keys of records on which something hangs. A wrong guess about others costs nothing."""

    cited: pl.Series  # by a ruling or by a vote in a file
    stored: pl.Series  # released, assigned to annotators or answered by an LLM


def settle(
    matching: Matching,
    stakes: Stakes,
    answers: Path,
    questions: Path,
    places: Callable[[pl.Series], pl.DataFrame],
) -> pl.Series:
    """Apply the answers or stop. Returns the keys of records whose id is free for its new text."""
    doubts = _described(matching)
    matters = among("key", stakes.cited) | among("key", stakes.stored) | pl.col("id").is_null()
    # Where most ids name other texts, the file was replaced and its numbering began again.
    may_be_rewritten = (
        pl.col("ids_hold") | among("key", stakes.cited) | pl.col("is_forgotten_answer")
    )
    asked = doubts.filter(matters, pl.col("is_near") | may_be_rewritten)
    asked = asked.join(read_matches(answers), on="name", how="left", maintain_order="left")
    if (unanswered := asked.filter(pl.col("same_as").is_null())).height:
        raise _question(unanswered.sort("row", maintain_order=True), answers, questions, places)
    is_meant = pl.col("same_as") == pl.col("id").fill_null(FORGOTTEN)
    if (odd := asked.filter(~(is_meant | (pl.col("same_as") == NEW)).any().over("row"))).height:
        choices = odd.filter(row=odd["row"][0])["id"].fill_null(FORGOTTEN)
        raise InputError(
            f"{answers}: the row {odd['name'][0]} can only be {' or '.join([*choices, NEW])}."
        )
    matching.accept(asked.filter(same_as=NEW).select("row", entry=pl.lit(None, pl.UInt32)))
    meant = asked.filter(is_meant).unique("row", keep="first", maintain_order=True)
    matching.accept(meant.filter(pl.col("key").is_first_distinct() | pl.col("id").is_null()))
    # The id of a forgotten respondent has gone to someone else.
    passed_on = among("person", asked.filter("is_forgotten_answer", same_as=NEW)["person"])
    matching.entries = matching.entries.with_columns(
        pl.when(~passed_on).then(pl.col("writer", "given"))
    )
    return doubts.filter("has_same_id", ~matters, ~IN_SURVEY)["key"]


def _described(matching: Matching) -> pl.DataFrame:
    rows = matching.rows
    own = rows.select("source", "exact", "given", "post")[matching.doubts["row"]]
    marks = own["exact"] ^ own["given"].fill_null(own["post"]).fill_null(0)
    known = matching.entries.select("key", "entry", "id", "person", "panel").unique(
        "key", keep="first"
    )
    matched = rows.select("source", found=matching.found.is_not_null())
    holding = matched.group_by("source").agg(pl.col("found").sum())
    asked = own.filter(matching.doubts["has_same_id"]).group_by("source").len()
    holding = holding.join(asked, on="source").filter(pl.col("found") >= pl.col("len"))
    doubts = matching.doubts.with_columns(
        name=hashed_ids(marks, pl.zeros(len(marks), pl.UInt32, eager=True)),
        ids_hold=own["source"].is_in(holding["source"].implode()),
    )
    doubts = doubts.join(known, on="key", maintain_order="left")
    return doubts.with_columns(is_forgotten_answer=IN_SURVEY & pl.col("id").is_null())


def _question(
    doubts: pl.DataFrame,
    answers: Path,
    questions: Path,
    places: Callable[[pl.Series], pl.DataFrame],
) -> CheckFailed:
    choices = pl.col("id").fill_null(FORGOTTEN).unique(maintain_order=True).str.join(" or ")
    asked = doubts.group_by("row", maintain_order=True).agg(
        pl.col("name").first(), could_be=choices
    )
    table = asked.select(row="name", same_as=pl.lit(None, pl.String), could_be="could_be")
    table = table.hstack(places(asked["row"]))
    write_csv(table, questions)
    lines = [
        f"{row['file']}, line {row['line']} (row {row['row']}) could be {row['could_be']}"
        for row in table.head(_SHOWN).iter_rows(named=True)
    ]
    return CheckFailed(
        "\n  ".join(
            [f"Rows that may be edits of known records, or new ones: {table.height:,}.", *lines]
        )
        + f"\n{questions} lists them all. Fill in `same_as` with the record that each row is, or "
        f"with `{NEW}`, and save the columns `row` and `same_as` in {answers}."
    )
