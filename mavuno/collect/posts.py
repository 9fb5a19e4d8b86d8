"""Turns a source of posts into batches of records and votes."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import polars as pl

from mavuno.collect.answers import as_flag
from mavuno.collect.column_votes import joined_votes, task_columns, votes_on
from mavuno.collect.source_log import RecordBatch, SourceLog
from mavuno.io.files.headers import require_column
from mavuno.io.files.judge import ReadOptions
from mavuno.io.files.numbers import without_code
from mavuno.io.files.post_values import EXTRA
from mavuno.io.files.posts import More, stream_files
from mavuno.io.files.rows import Rows
from mavuno.io.platforms import PLATFORMS
from mavuno.recipe.sources import Source
from mavuno.runtime.schemas import ATTRIBUTE, TAXONOMY
from mavuno.tasks import Task


def described_columns(source: Source) -> dict[str, str]:
    """The record columns that a source's own settings add, with their headers."""
    attributes = {ATTRIBUTE + name: header for name, header in source.attributes.items() if header}
    return attributes | {TAXONOMY + name: header for name, header in source.flags.items()}


def _without_stand_ins(posts: pl.DataFrame) -> pl.DataFrame:
    """`A Google user` and `[deleted]` are many people, who must not count as one."""
    names = [
        name for key in posts["platform"].drop_nulls().unique() for name in PLATFORMS[key].nobody
    ]
    return posts.with_columns(pl.col("author").replace(names, None)) if names else posts


def file_rows(
    source_log: SourceLog, tasks: Mapping[str, Task], downloads: Path, more: More | None = None
) -> Iterator[Rows]:
    source = source_log.source
    described = list(described_columns(source).values())
    extras = list(dict.fromkeys([*task_columns(tasks), *described]))
    reading = ReadOptions.of(source, extras=extras)
    for rows in stream_files(source_log.open_logs(downloads), reading, more):
        yield Rows(_without_stand_ins(rows.cells), rows.lines)
    for header in described:
        require_column([*source_log.headers, *source_log.columns], header, source.name)


def post_batches(
    stream: Iterable[Rows], source_log: SourceLog, tasks: Mapping[str, Task]
) -> Iterator[RecordBatch]:
    """Until the rows are identified, an `id` only ties a vote to a row of its batch."""
    source = source_log.source
    for rows in stream:
        posts = rows.cells.with_columns(id=pl.int_range(pl.len()).cast(pl.String))
        source_log.columns |= {c.removeprefix(EXTRA) for c in posts.columns if c.startswith(EXTRA)}
        if source.official_split:
            posts = posts.with_columns(official_split=pl.lit(source.official_split))
        cells = pl.DataFrame(
            [c.alias(c.name.removeprefix(EXTRA)) for c in posts if c.name.startswith(EXTRA)]
        )
        described = {
            name: (as_flag if name.startswith(TAXONOMY) else without_code)(cells[header])
            for name, header in described_columns(source).items()
            if header in cells.columns
        }
        votes = [
            frame
            for name, task in tasks.items()
            if not task.question
            for frame in votes_on(name, task, posts, cells, source.name)
        ]
        yield RecordBatch(posts.with_columns(**described), joined_votes(votes))
