"""Streams any dump or table of posts as typed batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.archives import POSTS_FILE, Archive
from mavuno.io.files.dates import DateOrder, DateReader
from mavuno.io.files.dump_shapes import FIELDS
from mavuno.io.files.dumps import dump_rows, head_records, is_dump
from mavuno.io.files.headers import find_column, shown
from mavuno.io.files.ids import IdPlanner, exact_or_null, settle_ids
from mavuno.io.files.json_values import Values, stream_values
from mavuno.io.files.log import FileLog
from mavuno.io.files.numbers import parse_counts, parse_numbers
from mavuno.io.files.post_tables import KNOWN_HEADERS, names_x, recognise
from mavuno.io.files.rows import Rows, trimmed
from mavuno.io.files.streams import format_of, read_ahead
from mavuno.io.files.tables import stream_rows
from mavuno.recipe.sources import default_name, is_archive
from mavuno.runtime.fingerprints import files_under
from mavuno.runtime.schemas import RECORDS
from mavuno.runtime.tables import conform

EXTRA = "extra:"  # the prefix of a column that the caller asked for by its header
POST_SCHEMA = {
    name: dtype for name, dtype in RECORDS.items() if name not in ("row", "source", "question")
}

_COUNTS = ("like_count", "retweet_count", "reply_count", "quote_count")
_ENTITIES = {
    "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&#x27;": "'",
    "&apos;": "'",
}  # fmt: skip
_SPLITS = {"dev": "validation", "val": "validation", "valid": "validation", "training": "train"}
_SPLITS |= {"testing": "test"} | {name: name for name in ("train", "validation", "test")}
_DATA_SUFFIXES = {
    ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".parquet", ".json", ".jsonl", ".ndjson",
}  # fmt: skip


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file where it does not say so itself."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    sheet: str | None = None
    dates: DateOrder | None = None
    extras: Sequence[str] = ()  # further headers or keys; those that the file has come with EXTRA


def data_files(pattern: Path) -> list[Path]:
    """The files that a name, glob or folder stands for. A folder gives only its data files."""
    files = [file for file in files_under(pattern) if not file.name.startswith("~$")]
    if pattern.is_dir():
        posts = [file for file in files if POSTS_FILE.fullmatch(file.name)]
        suffixes = [Path(file.name.lower().removesuffix(".gz")).suffix for file in files]
        files = posts or [f for f, s in zip(files, suffixes, strict=True) if s in _DATA_SUFFIXES]
    if not files:
        raise InputError(f"There is no file at {pattern}. Check the path and its spelling.")
    return files


def holds_dump(path: Path) -> bool:
    return format_of(path) == "json" and (is_archive(path) or any(map(is_dump, head_records(path))))


def _table_rows(path: Path, reading: ReadOptions, log: FileLog) -> Iterator[Rows]:
    """A table's batches, with fields for headers and `from_x` beside them."""
    known = [*KNOWN_HEADERS, *filter(None, reading.columns.values()), *reading.extras]
    seen = pl.DataFrame()
    for rows in stream_rows(path, reading.sheet, known):
        # A JSON key that was there before is only absent from this batch.
        cells = pl.concat([seen, rows.cells], how="diagonal") if seen.width else rows.cells
        seen, log.headers = cells.clear(), cells.columns
        if not cells.width:
            yield rows
            continue
        fields = recognise(cells.columns, reading.columns, path)
        if "text" not in fields:
            raise InputError(
                f"{path} has no column that is recognised as the text. Name it with "
                f"`columns: {{text: HEADER}}`. Its headers: {', '.join(shown(cells.columns))}."
            )
        if cells.height == 1 and (cells[fields["text"]].item() or "").startswith('[{"'):
            raise InputError(
                f"{path} holds its posts inside {fields['text']!r}. Save that list alone, as "
                "a JSON array or as JSON Lines."
            )
        extras = {EXTRA + name: find_column(cells.columns, name) for name in reading.extras}
        frame = pl.DataFrame({name: cells[h] for name, h in (fields | extras).items() if h})
        frame = frame.with_columns(from_x=names_x(cells.columns))
        yield Rows(frame, rows.lines, rows.broken)


def _with_time(posts: pl.DataFrame) -> pl.Series:
    """The date column, joined to a separate time column where it has no time of its own."""
    day, time = pl.col("created_at"), pl.col("time")
    clock = time.str.extract(r"([0-9]{1,2}:[0-9]{2}.*)")  # a workbook's time comes with a date
    dated = day.str.strip_suffix(" 00:00:00")
    joined = pl.when(~dated.str.contains(":", literal=True)).then(dated + " " + clock)
    return posts.select(pl.coalesce(joined, day)).to_series()


def _people_and_text() -> dict[str, pl.Expr]:
    author, text = pl.col("author"), pl.col("text").fill_null("")
    # pandas writes snscrape's user object as its repr, or as its address.
    written_out = author.str.extract(r"""(?:username['"]?[:=] ?['"]|\.com/)([A-Za-z0-9_]+)""")
    linked = pl.col("url").str.extract(r"(?:twitter|x)\.com/([A-Za-z0-9_]{2,})/status")
    retweeted = text.str.extract(r"^RT @([A-Za-z0-9_]+):")
    flagged = pl.col("is_retweet").cast(pl.String).str.to_lowercase().is_in(["true", "1", "yes"])
    return {
        "text": text.str.replace_many(_ENTITIES),
        "author": pl.coalesce(written_out, author.str.strip_prefix("@"), linked),
        "is_retweet": flagged.fill_null(False) | retweeted.is_not_null(),
        "referenced_author": pl.coalesce("referenced_author", retweeted),
    }


def _typed(rows: Rows, dates: DateReader, log: FileLog) -> pl.DataFrame:
    cells, in_table = rows.cells, "from_x" in rows.cells.columns
    absent = [name for name in (*FIELDS, "split") if name not in cells.columns]
    cells = cells.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    from_x = not in_table or bool(cells["from_x"].any())
    ids = settle_ids(cells["id"], cells["url"], from_x, in_table)
    lost = ids["ruined"] & ids["platform_id"].is_null()
    log.remark("had a rounded id, restored from the URL", rows.lines.filter(ids["ruined"] & ~lost))
    log.remark("had an id that a spreadsheet ruined, and got a new one", rows.lines.filter(lost))
    log.remark("had no text", rows.lines.filter(cells["text"].is_null()))
    when = _with_time(cells) if "time" in cells.columns else cells["created_at"]
    parsed = {
        "created_at": dates.read(when, rows.lines),
        "longitude": parse_numbers(cells["longitude"]),
        "latitude": parse_numbers(cells["latitude"]),
        "split": cells["split"].str.to_lowercase().replace_strict(_SPLITS, default=None),
    } | {name: parse_counts(cells[name]) for name in _COUNTS}
    for name, values in parsed.items():
        unread = rows.lines.filter(cells[name].is_not_null() & values.is_null())
        log.remark(f"had an unreadable {name}, left empty", unread)
    is_post = from_x or (ids["platform_id"].is_not_null() | ids["ruined"])
    posts = cells.with_columns(
        *ids.drop("ruined"),
        **parsed,
        **_people_and_text(),
        author_id=exact_or_null(cells["author_id"]),
        referenced_id=exact_or_null(cells["referenced_id"]),
        kind=pl.when(is_post).then(pl.lit("post")).otherwise(pl.lit("text")),
        platform=pl.when(is_post).then(pl.lit("x")),
        file=pl.lit(log.place),
        line=rows.lines,
    )
    extras = {name: pl.String for name in cells.columns if name.startswith(EXTRA)}
    schema = POST_SCHEMA | {"given_id": pl.String} | extras
    return conform(posts.rename({"split": "official_split"}), schema).drop("id")


def _finished(batches: Iterator[Rows], reading: ReadOptions, log: FileLog) -> Iterator[Rows]:
    dates = DateReader(log.path, reading.dates)
    for rows in read_ahead(batches):
        log.count(rows)
        if rows.cells.width:
            yield Rows(_typed(rows, dates, log), rows.lines)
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

    return _finished(map(tidied, dump_rows(values, keys)), reading, log)


def stream_posts(
    path: Path, reading: ReadOptions | None = None, log: FileLog | None = None
) -> Iterator[Rows]:
    """One file's posts, with `platform_id` or `given_id` but no `id` yet. Faults go to `log`."""
    reading, log = reading or ReadOptions(), log or FileLog(path)
    if "text" in reading.columns or not holds_dump(path):
        yield from _finished(_table_rows(path, reading, log), reading, log)
        return
    log.headers = list(dict.fromkeys(key for record in head_records(path) for key in record))
    archive = Archive(path) if is_archive(path) else None
    for rows in stream_dump(stream_values(path), reading, log):
        yield Rows(archive.complete(rows.cells), rows.lines) if archive else rows


def read_post_frame(
    pattern: Path, reading: ReadOptions | None = None, logs: list[FileLog] | None = None
) -> pl.DataFrame:
    """Every post in the matching files, with the ids that the collect stage would give them."""
    batches = [conform(pl.DataFrame(), POST_SCHEMA | {"given_id": pl.String}).drop("id")]
    for path in data_files(pattern):
        log = FileLog(path)
        batches += [rows.cells for rows in stream_posts(path, reading, log)]
        if logs is not None:
            logs.append(log)
    posts = pl.concat(batches, how="diagonal")
    plan = IdPlanner().plan(IdPlanner.narrow(posts, default_name(pattern.name)))
    posts = IdPlanner.with_ids(posts, plan).drop("given_id")
    return posts.select("id", "text", pl.exclude("id", "text"))
