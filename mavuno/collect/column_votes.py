"""Votes that are columns of a source."""

import json
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from mavuno.collect.answers import as_flag
from mavuno.collect.source_log import SourceLog
from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.headers import find_column, shown
from mavuno.io.files.numbers import parse_numbers
from mavuno.runtime.schemas import VOTES
from mavuno.runtime.tables import conform
from mavuno.tasks import Task

# One id may stand in two official splits, so a vote carries the split of its own row.
COLLECTED_VOTES = VOTES | {"official_split": pl.String}


def task_columns(tasks: Mapping[str, Task]) -> list[str]:
    return list(dict.fromkeys(name for task in tasks.values() for name in task.source_columns))


def as_votes(
    records: pl.DataFrame, task: str, annotator: str, kind: str, values: pl.Series
) -> pl.DataFrame:
    frame = records.select("id", "official_split", value=values.cast(pl.String)).drop_nulls("value")
    named = frame.with_columns(task=pl.lit(task), annotator=pl.lit(annotator), kind=pl.lit(kind))
    return conform(named, COLLECTED_VOTES)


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
    voters = {annotator: (voter.column, voter.by) for annotator, voter in task.annotators.items()}
    if task.column:
        voters = {task.column: (task.column, task.by), **voters}
    for annotator, (column, kind) in voters.items():
        if column in cells.columns:
            values = cells[column]
            if task.type == "continuous":  # what is no number stays, for `label` to report
                values = parse_numbers(values).cast(pl.String).fill_null(values)
            yield as_votes(records, name, annotator, kind, values)
    if set(task.columns) & set(cells.columns):
        yield as_votes(records, name, source, task.by, _label_sets(cells, task.columns, source))


def joined_votes(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=COLLECTED_VOTES), *frames])


def check_task_columns(tasks: Mapping[str, Task], source_logs: Sequence[SourceLog]) -> None:
    """Every column that a task names must be in some source, and 0/1 columns come together."""

    def has(source_log: SourceLog, column: str) -> bool:
        return column in source_log.columns or find_column(source_log.headers, column) is not None

    headers = [header for source_log in source_logs for header in source_log.headers]
    for name, task in tasks.items():
        for column in task.source_columns:
            if not any(has(source_log, column) for source_log in source_logs):
                hint = did_you_mean(column, shown(headers, near=column))
                raise InputError(f"tasks.{name}: no source has a column {column!r}. {hint}")
        for source_log in source_logs:
            lacking = [column for column in task.columns if not has(source_log, column)]
            if 0 < len(lacking) < len(task.columns):
                raise InputError(
                    f"tasks.{name}: {source_log.source.name} has some of its columns but not "
                    f"{lacking[0]!r}, which would count as never chosen. Add the column."
                )
