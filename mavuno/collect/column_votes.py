"""Votes that are columns of a source."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches

import polars as pl

from mavuno.collect.answers import as_flag
from mavuno.collect.source_log import SourceLog
from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.annotations import cast_votes, counted_votes
from mavuno.io.files.headers import find_column, header_key, shown
from mavuno.io.files.numbers import parse_numbers
from mavuno.io.files.post_values import ANNOTATOR
from mavuno.runtime.schemas import VOTES
from mavuno.runtime.tables import conform
from mavuno.tasks import Task, Voter
from mavuno.text.column_headers import header_words

# One id may stand in two official splits or for two texts, so a vote says which row cast it.
COLLECTED_VOTES = VOTES | {"official_split": pl.String, "row": pl.UInt32}
_NAMES_VOTER = re.compile(r"(?:annotator|coder|rater|worker) ?(?:id|name)? ?[0-9]+(?: id| name)?")


def _columns(task: Task) -> list[str]:
    naming = (voter.annotator_column for voter in task.annotators.values())
    return [*task.source_columns, *(column for column in naming if column)]


def task_columns(tasks: Mapping[str, Task]) -> list[str]:
    return list(dict.fromkeys(name for task in tasks.values() for name in _columns(task)))


def annotator_column(votes: str, headers: Iterable[str]) -> str | None:
    """The header that may say who cast a column's votes, as `annotator_2` does for `label_2`."""

    def number(header: str) -> list[str]:
        return re.findall("[0-9]+", header)[-1:]

    naming = (header for header in headers if _NAMES_VOTER.fullmatch(header_words(header)))
    return next((header for header in naming if number(header) == number(votes)), None)


def as_votes(
    records: pl.DataFrame, task: str, annotator: str, kind: str, values: pl.Series
) -> pl.DataFrame:
    frame = records.select("id", "official_split", value=values.cast(pl.String)).drop_nulls("value")
    named = frame.with_columns(task=pl.lit(task), annotator=pl.lit(annotator), kind=pl.lit(kind))
    return conform(named, COLLECTED_VOTES)


def _by_row(records: pl.DataFrame, task: str, kind: str, cast: pl.DataFrame) -> pl.DataFrame:
    """Votes from each `row`'s `annotator` and `value`."""
    votes = records["id", "official_split"][cast["row"]].hstack(cast)
    return conform(votes.with_columns(task=pl.lit(task), kind=pl.lit(kind)), COLLECTED_VOTES)


def _label_sets(cells: pl.DataFrame, labels: Sequence[str], source: str) -> pl.Series:
    """JSON arrays from 0/1 columns. A row with every one blank has no vote."""
    marks = []
    for label in (label for label in labels if label in cells.columns):
        flags = as_flag(cells[label])
        if (cells[label].is_not_null() & ~flags.is_in([0, 1]).fill_null(False)).any():
            raise InputError(
                f"{source}: the column {label!r} holds more than 0 and 1 (or no and yes), so it "
                "cannot be one of a task's `columns`. Correct the cells, or use `column`."
            )
        marks.append(flags.alias(label))
    flagged = pl.DataFrame(marks)
    names = [pl.when(pl.lit(m) == 1).then(pl.lit(json.dumps(m.name))) for m in marks]
    listed = "[" + pl.concat_str(names, separator=", ", ignore_nulls=True) + "]"
    voted = pl.any_horizontal(pl.all().is_not_null())
    return flagged.select(pl.when(voted).then(listed)).to_series()


def votes_on(
    name: str, task: Task, records: pl.DataFrame, cells: pl.DataFrame, source: str
) -> Iterator[pl.DataFrame]:
    """A task's votes in `cells`, whose headers are spelt as in the recipe."""
    voters = task.annotators
    if task.column:
        voters = {task.column: Voter(column=task.column, by=task.by), **voters}
    for annotator, voter in voters.items():
        if (column := voter.column) in cells.columns:
            cast = cast_votes(cells[column], task, f"{source}: the column {column!r}")
            if task.type == "continuous":  # what is no number stays, for `label` to report
                numbers = parse_numbers(cast["value"]).cast(pl.String)
                cast = cast.with_columns(value=numbers.fill_null(cast["value"]))
            if ANNOTATOR in records.columns and column == task.column:
                cast = cast.with_columns(cast[ANNOTATOR].fill_null(records[ANNOTATOR][cast["row"]]))
            if voter.annotator_column and voter.annotator_column in cells.columns:
                # pandas writes 69.0 in a column that has a blank, and 69 in the others.
                named = cells[voter.annotator_column].str.replace(r"^([0-9]+)\.0$", "$1")
                cast = cast.with_columns(cast[ANNOTATOR].fill_null(named[cast["row"]]))
            yield _by_row(records, name, voter.by, cast.fill_null(annotator))
    if task.counts and set(task.counts) <= set(cells.columns):
        cast = counted_votes(cells[task.counts], records["text"], source)
        yield _by_row(records, name, task.by, cast)
    if set(task.columns) & set(cells.columns):
        yield as_votes(records, name, source, task.by, _label_sets(cells, task.columns, source))


def joined_votes(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=COLLECTED_VOTES), *frames])


def _check_each_file(task: str, column: str, source_log: SourceLog) -> None:
    """A file may have no labels, but one that has them under another header would lose them."""
    layouts = {tuple(log.headers): log for log in reversed(source_log.logs)}
    having = [headers for headers in layouts if find_column(headers, column)]
    known = {header_key(header) for headers in having for header in headers}
    for headers, log in layouts.items():
        others = [header for header in shown(headers) if header_key(header) not in known]
        if not having or headers in having or not others:
            continue
        alike = get_close_matches(header_key(column), map(header_key, others))
        if alike or len(headers) in map(len, having):
            raise InputError(
                f"tasks.{task}: {log.place} has no column {column!r}, which the other files of "
                f"{source_log.source.name} have, and has {', '.join(map(repr, others))} instead. "
                "Rename the header or, if the file has no labels, make it a source of its own."
            )
        source_log.warn(f"{log.place} has no column {column!r}, so it gave no votes on {task}.")


def _check_who_voted(name: str, task: Task, unused: Sequence[str]) -> None:
    """Taken for one voter, `label_1` would pool the skill of everyone who filled it."""
    for key, voter in task.annotators.items():
        if voter.annotator_column is None and (found := annotator_column(voter.column, unused)):
            raise InputError(
                f"tasks.{name}.annotators.{key}: does the column {found!r} say who cast each vote "
                f"in {voter.column!r}? If so, add `annotator_column: {found}`. If one person cast "
                "them all, add `annotator_column: false`."
            )


def check_task_columns(tasks: Mapping[str, Task], source_logs: Sequence[SourceLog]) -> None:
    """Every column that a task names must be in some source, and 0/1 columns come together."""

    def has(source_log: SourceLog, column: str) -> bool:
        return column in source_log.columns or find_column(source_log.headers, column) is not None

    headers = [header for source_log in source_logs for header in source_log.headers]
    votes = {header_key(column) for task in tasks.values() for column in task.source_columns}
    for name, task in tasks.items():
        _check_who_voted(name, task, [h for h in headers if header_key(h) not in votes])
        for column in _columns(task):
            if not any(has(source_log, column) for source_log in source_logs):
                hint = did_you_mean(column, shown(headers, near=column))
                raise InputError(f"tasks.{name}: no source has a column {column!r}. {hint}")
        together = task.columns or task.counts
        for source_log in source_logs:
            for column in task.source_columns:
                _check_each_file(name, column, source_log)
            lacking = [column for column in together if not has(source_log, column)]
            if 0 < len(lacking) < len(together):
                raise InputError(
                    f"tasks.{name}: {source_log.source.name} has some of its columns but not "
                    f"{lacking[0]!r}, which would count as never chosen. Add the column."
                )
