"""Streams any dump, chat or table of posts as typed batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.annotations import LABEL_HEADERS
from mavuno.io.files.archives import POSTS_FILE, Archive
from mavuno.io.files.dumps import dump_rows, head_records
from mavuno.io.files.headers import find_column, first_column, shown
from mavuno.io.files.ids import first_ids, id_claims
from mavuno.io.files.json_values import Values, stream_values
from mavuno.io.files.judge import (
    Judgement,
    ReadOptions,
    holds_dump,
    open_judged,
    own_format,
    stream_cells,
)
from mavuno.io.files.log import FileLog
from mavuno.io.files.post_values import EXTRA, POST_SCHEMA, TEXT_CELL, WholeFile, typed
from mavuno.io.files.rows import Rows, trimmed
from mavuno.io.files.small_files import Joined, Part, runs
from mavuno.io.files.streams import read_ahead
from mavuno.io.platforms import PLATFORMS
from mavuno.io.platforms.table import X_DUMP
from mavuno.recipe.sources import default_name, is_archive
from mavuno.runtime.fingerprints import files_under
from mavuno.runtime.tables import conform

More = Callable[[Judgement], Sequence[str]]  # further extras, chosen once the file is judged

_DATA_SUFFIXES = {
    ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".dta", ".parquet", ".json", ".jsonl",
    ".ndjson",
}  # fmt: skip
_CHAT_SUFFIXES = {".txt", ".xml", ".zip"}
# Columns that are no field, but may show the platform or hold spans.
_SIGNS = {
    "context": "video_url video_link tiktok_url facebook_url post_link page_url comment_url "
    "profile_url input_url app_url",
    "called": "platform source_platform source",
    "label": " ".join(LABEL_HEADERS),
}
_MOST_BATCHES_HELD = 24  # about 100 MB of a file; a larger one is parsed again
_NO_PARENT = ["0", "root", "null", "None"]


def _is_data(file: Path) -> bool:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix in _CHAT_SUFFIXES:
        with suppress(InputError):
            return own_format(file) is not None
    return suffix in _DATA_SUFFIXES


def data_files(pattern: Path) -> list[Path]:
    """The files that a name, glob or folder stands for. A folder gives only its data files."""
    files = [file for file in files_under(pattern) if not file.name.startswith("~$")]
    if pattern.is_dir():
        files = [f for f in files if POSTS_FILE.fullmatch(f.name)] or list(filter(_is_data, files))
    if not files:
        raise InputError(f"There is no file at {pattern}. Check the path and its spelling.")
    return files


def _with_replies(rows: Rows) -> Rows:
    """A row for each comment and each reply. A comment is repeated beside each of its replies."""
    cells, text = rows.cells.with_columns(rows.lines.alias("line")), pl.col("text")
    repeated = (text.is_null() | text.eq_missing(text.shift())) & pl.col("reply").is_not_null()
    replies = cells.select("line", text="reply").drop_nulls()
    posts = pl.concat([cells.filter(~repeated), replies], how="diagonal")
    posts = posts.sort("line", maintain_order=True)
    return replace(rows, cells=posts.drop("line", "reply"), lines=posts["line"])


def _as_fields(rows: Rows, judgement: Judgement, extras: Sequence[str]) -> Rows:
    """A batch with fields for headers."""
    cells = rows.cells
    if not cells.width:
        return rows
    wanted = {EXTRA + name: find_column(cells.columns, name) for name in extras}
    wanted |= {sign: first_column(cells.columns, names.split()) for sign, names in _SIGNS.items()}
    columns = {name: cells[header] for name, header in wanted.items() if header}
    for name, headers in judgement.parts.items():
        present = [cells[header] for header in headers]
        if name == "parent_id":
            present = [column.replace(_NO_PARENT, None) for column in present]
        columns[name] = pl.select(pl.coalesce(present)).to_series() if present[1:] else present[0]
    rows = replace(rows, cells=pl.DataFrame(columns))
    if "reply" in columns:
        return _with_replies(rows)
    if judgement.declared and {"text", "id"} <= columns.keys() and "title" not in columns:
        stubs = columns["text"].is_null() & columns["id"].is_null()
        return rows.leaving_out(stubs, "had no post, and did not count")
    return rows


def _finished(batches: Iterator[Rows], file: WholeFile, log: FileLog) -> Iterator[Rows]:
    log.dates = file.dates
    for rows in read_ahead(batches):
        log.count(rows)
        if rows.cells.width:
            yield Rows(typed(rows, file, log), rows.lines)
    log.refuse_if_mostly_broken()


def stream_dump(values: Iterable[Values], reading: ReadOptions, log: FileLog) -> Iterator[Rows]:
    """Posts from JSON that is already known to be X's, such as stored API pages."""
    keys = {EXTRA + name: name for name in reading.extras}
    keys |= {name: key for name, key in reading.columns.items() if key}
    unwanted = [name for name, key in reading.columns.items() if key is None]

    def tidied(rows: Rows) -> Rows:
        cells = rows.cells.with_columns(trimmed(pl.col(pl.String))).drop(unwanted, strict=False)
        unused = [c.name for c in cells if c.name.startswith(EXTRA) and not c.is_not_null().any()]
        return Rows(cells.drop(unused), rows.lines, rows.broken)

    judgement = Judgement(log.path, reading, X_DUMP, PLATFORMS["x"], [])
    return _finished(map(tidied, dump_rows(values, keys)), WholeFile(judgement, None), log)


def _dump_posts(
    path: Path, reading: ReadOptions, log: FileLog, more: More | None
) -> Iterator[Rows]:
    log.headers = list(dict.fromkeys(key for record in head_records(path) for key in record))
    if more:
        added = more(
            Judgement(path, replace(reading, columns={}), X_DUMP, PLATFORMS["x"], log.headers)
        )
        reading = replace(reading, extras=[*reading.extras, *added])
    archive = Archive(path) if is_archive(path) else None
    for rows in stream_dump(stream_values(path, reading.encoding), reading, log):
        yield Rows(archive.complete(rows.cells), rows.lines) if archive else rows


def stream_judged(
    judgement: Judgement, batches: Iterable[Rows], log: FileLog, more: More | None = None
) -> Iterator[Rows]:
    """Posts from the cells of a table, a chat or nested JSON."""
    log.headers = judgement.headers
    if judgement.headers and "text" not in judgement.fields:
        raise InputError(
            f"{judgement.path} has no column that is recognised as the text. Name it with "
            f"`columns: {{text: HEADER}}`. Its headers: {', '.join(shown(judgement.headers))}."
        )
    # Where the rows must show the platform, all are looked at before the first is typed.
    batches, most = iter(batches), 2 if judgement.platform else _MOST_BATCHES_HELD
    head = list(islice(batches, most))
    judgement = replace(judgement, parsed=head, is_parsed_whole=len(head) < most)
    extras = [*judgement.reading.extras, *(more(judgement) if more else ())]

    def again() -> Iterator[Rows]:
        filled = (rows for rows in stream_cells(judgement) if rows.cells.width)
        return (_as_fields(rows, judgement, ()) for rows in filled)

    fields = (_as_fields(rows, judgement, extras) for rows in chain(head, batches))
    return _finished(fields, WholeFile(judgement, again if head[1:] else None), log)


def stream_posts(
    path: Path,
    reading: ReadOptions | None = None,
    log: FileLog | None = None,
    more: More | None = None,
) -> Iterator[Rows]:
    """One file's posts, with `platform_id` or `given_id` but no `id` yet. Faults go to `log`."""
    reading, log = reading or ReadOptions(), log or FileLog(path)
    if "text" not in reading.columns and reading.platform in (None, "x") and holds_dump(path):
        yield from _dump_posts(path, reading, log, more)
    else:
        yield from stream_judged(*open_judged(path, reading), log, more)


def _run_posts(parts: Sequence[Part], reading: ReadOptions, more: More | None) -> Iterator[Rows]:
    """Joined files' posts. Whatever must be judged file by file halves the run."""
    if len(parts) == 1:
        log = parts[0].log
        yield from stream_posts(
            log.path, replace(reading, sheet=log.sheet or reading.sheet), log, more
        )
        return
    with TemporaryDirectory() as folder, suppress(InputError):
        joined = Joined(parts, Path(folder))
        batches = list(stream_posts(joined.log.path, reading, joined.log, more))
        if not joined.log.broken and not (joined.log.dates and joined.log.dates.has_proved_order):
            joined.share_log()
            placed = [joined.placed(rows.cells) for rows in batches]
            yield from (Rows(posts, posts["line"]) for posts in placed)
            return
    for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :]):
        yield from _run_posts(half, reading, more)


def stream_files(
    logs: Sequence[FileLog], reading: ReadOptions, more: More | None = None
) -> Iterator[Rows]:
    """The posts of each log's file or sheet, in order. A batch may span several small files."""
    for parts in runs(logs, reading.columns.get("text")):
        yield from _run_posts(parts, reading, more)


def read_post_frame(
    pattern: Path, reading: ReadOptions | None = None, logs: list[FileLog] | None = None
) -> pl.DataFrame:
    """Every post in the matching files, with the ids that a first `collect` gives them."""
    own_logs = FileLog.of_files(data_files(pattern))
    batches = [conform(pl.DataFrame(), POST_SCHEMA | {"given_id": pl.String}).drop("id")]
    batches += [rows.cells for rows in stream_files(own_logs, reading or ReadOptions())]
    if logs is not None:
        logs += own_logs
    posts = pl.concat(batches, how="diagonal")
    ids = first_ids(id_claims(posts, default_name(pattern.name)))
    posts = posts.with_columns(id=ids).drop("given_id", TEXT_CELL, strict=False)
    return posts.select("id", "text", pl.exclude("id", "text"))
