"""A filled batch's table: a column for each theme, skips, notes, and votes that went astray."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import find_column, first_column
from mavuno.io.files.rows import Rows
from mavuno.tasks import NotAValue, Task
from mavuno.text.cells import BLANKS, NO, NO_LABELS, SKIPPED, YES, folded, label_parts
from mavuno.votes.batch import CONTEXT, NOTE, SKIP, UNASKED, theme_header
from mavuno.votes.tables import VoteTable

Codebooks = Mapping[str, Sequence[str]]  # by task

_TICKS, _CROSSES = {*YES, "x", "✓", "✔", "√"}, {*NO, "-"}
_UNNAMED = re.compile(r"column [0-9]+|notes?|comments?", re.IGNORECASE)
_TO_READ = ("text", CONTEXT)
_FEWEST_OVER_TEXTS = 3


def batch_votes(table: VoteTable, tasks: Mapping[str, Task], listed: Codebooks) -> pl.DataFrame:
    """The votes with their codebooks and notes. `listed` is what the workbook offered."""
    codebooks = dict(listed)
    for name, task in tasks.items():
        if task.type == "multi" and (themes := _theme_columns(table.rows, name)):
            table = replace(table, rows=_with_ticks_joined(table, name, themes))
            codebooks[name] = list(themes.values())
    offered = {n: t.settled(n, labels=t.labels or codebooks.get(n, [])) for n, t in tasks.items()}
    headers = table.rows.cells.columns
    votes = table.votes()
    refuse_strays(table, votes, offered, headers)
    if note := find_column(headers, NOTE):
        votes = _with_notes(table, votes, note)
    skippable = [name for name, task in offered.items() if not task.spellings().get(SKIP)]
    skipped = (pl.col("value").str.to_lowercase() == SKIP) & pl.col("task").is_in(skippable)
    stated = {name: json.dumps(own) for name, own in codebooks.items() if offered[name].labels}
    return votes.with_columns(
        value=pl.when(skipped).then(pl.lit(SKIPPED)).otherwise("value"),
        codebook=pl.col("task").replace_strict(stated, default=None, return_dtype=pl.String),
    )


def _theme_columns(rows: Rows, task: str) -> dict[str, str]:
    """Each header with its label."""
    start = theme_header(task, "").casefold()
    return {h: h[len(start) :] for h in rows.cells.columns if h.casefold().startswith(start)}


def _with_ticks_joined(table: VoteTable, task: str, themes: Mapping[str, str]) -> Rows:
    """One list a row, from the ticks and from what was typed in the task's own column."""
    cells, values = table.rows.cells, []
    own = find_column(cells.columns, task) or task
    for line, row in zip(table.rows.lines, cells.iter_rows(named=True), strict=True):
        marks = {header: folded(row[header]) for header in themes if row[header] is not None}
        for header, mark in marks.items():
            if mark not in _TICKS | _CROSSES | {folded(themes[header])}:
                raise InputError(
                    f"{table.place}, row {line}: {header!r} takes an x, or is left blank. Remarks "
                    f"go in the column {NOTE!r}."
                )
        typed = None if marks and row.get(own) == UNASKED else row.get(own)
        ticked = [themes[h] for h in marks if marks[h] not in _CROSSES]
        if ticked:
            typed = json.dumps(ticked + label_parts(typed or ""))
        values.append(typed or (NO_LABELS if marks else None))
    _refuse_gaps(table, task, values)
    joined = cells.drop(themes).with_columns(pl.Series(own, values, pl.String))
    return replace(table.rows, cells=joined)


def _refuse_gaps(table: VoteTable, task: str, values: list[str | None]) -> None:
    """From someone who never says none, a blank may mean that. Losing it would inflate shares."""
    said = [folded(value or "") for value in values]
    note = find_column(table.rows.cells.columns, NOTE)
    last = max((row for row, value in enumerate(said) if value not in BLANKS), default=0)
    gaps = [r for r in range(last) if not said[r] and not (note and table.rows.cells[r, note])]
    if gaps and NO_LABELS not in said:
        raise InputError(
            f"{table.place}, row {table.rows.lines[gaps[0]]}: no label of {task} is marked here "
            f"({len(gaps):,} rows), and no row says {NO_LABELS}. In the column {task!r}, write "
            f"{NO_LABELS} where no label applies, or {UNASKED} where the row is not done yet."
        )


def _with_notes(table: VoteTable, votes: pl.DataFrame, column: str) -> pl.DataFrame:
    """A note on a row without any vote is a skip."""
    rows = table.rows
    notes = pl.DataFrame({"line": rows.lines, "note": rows.cells[column]}).drop_nulls()
    only = rows.filter(rows.lines.is_in(notes.join(votes, "line", "anti")["line"].implode()))
    skips = only.cells.with_columns(pl.lit(SKIPPED).alias(name) for name in table.vote_columns)
    if skips.height:
        votes = pl.concat([votes, replace(table, rows=replace(only, cells=skips)).votes()])
    return votes.join(notes, "line", "left", maintain_order="left")


def refuse_strays(
    table: VoteTable,
    votes: pl.DataFrame,
    tasks: Mapping[str, Task],
    suspects: Sequence[str] | None = None,
) -> None:
    """Stop at a row that has no vote on a task, but one of its answers in another column.

    Without `suspects`, only notes and unnamed columns are looked at: the others are the user's.
    """
    rows, used = table.rows, table.vote_columns
    suspects = (
        list(filter(_UNNAMED.fullmatch, rows.cells.columns)) if suspects is None else suspects
    )
    named = [name for name in tasks if find_column(used, name)] or votes["task"].unique().sort()
    for name in list(named) or list(tasks):
        blank = rows.filter(~rows.lines.is_in(votes.filter(task=name)["line"].implode()))
        for column in (column for column in suspects if column not in used):
            if len(lines := blank.lines.filter(_strays(table, blank, column, tasks[name]))):
                raise InputError(
                    f"{table.place}, row {lines[0]}: there is no vote on {name}, but the column "
                    f"{column[:40]!r} holds one. Move it to the task's column, or clear it."
                )


def _strays(table: VoteTable, blank: Rows, column: str, task: Task) -> pl.Series:
    cells = blank.cells[column]
    votes = [cell for cell in cells.drop_nulls().unique() if _is_vote(cell, task)]
    strays = cells.is_in(votes).fill_null(False)
    if column in table.key_columns:  # an id or a voter's name may be a number
        return strays & cells.cast(pl.Float64, strict=False).is_null()
    if first_column([column], _TO_READ):  # a few answers may themselves be "none" or "5"
        return strays & (strays.sum() >= max(_FEWEST_OVER_TEXTS, len(cells) / 2))
    return strays


def _is_vote(cell: str, task: Task) -> bool:
    with suppress(NotAValue):
        return task.read(cell) is not None
    return False
