"""The one judgement of a file: its shape, its platform, its header and its fields."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.annotations import proven_tasks, with_responses
from mavuno.io.files.dates import DateOrder
from mavuno.io.files.dumps import head_records, is_dump
from mavuno.io.files.headers import header_key
from mavuno.io.files.json_values import later_keys, stream_json_table
from mavuno.io.files.nesting import WRAPPING_KEYS, posts_in
from mavuno.io.files.post_tables import KNOWN_HEADERS, fields_of, names_x, shape_of
from mavuno.io.files.rows import Rows
from mavuno.io.files.streams import checked_for_damage, format_of, opening_text
from mavuno.io.files.tables import stream_rows
from mavuno.io.platforms import PLATFORMS, Platform, Shape
from mavuno.io.platforms.table import ARGILLA, SHAPES, X_DUMP
from mavuno.recipe.sources import Source, is_archive

NO_PLATFORM = "none"
_PARTS_OF_TEXT = ("text", "title", "reply", "retweeted_text")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file where it does not say so itself."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    sheet: str | None = None
    dates: DateOrder | None = None
    extras: Sequence[str] = ()  # further headers or keys; those that the file has come with EXTRA
    platform: str | None = None
    encoding: str | None = None

    @classmethod
    def of(
        cls, source: Source, sheet: str | None = None, extras: Sequence[str] = ()
    ) -> "ReadOptions":
        return cls(source.columns, sheet, source.dates, extras, source.platform, source.encoding)


@dataclass(frozen=True)
class Judgement:
    """What a file proves about itself. Nothing in it is a guess."""

    path: Path
    reading: ReadOptions
    declared: Shape | None  # None for a plain table, which may be a survey
    platform: Platform | None  # where this is None, a row's link or id may still prove one
    headers: list[str]
    parsed: Sequence[Rows] = ()  # the first batches, if they are at hand
    is_parsed_whole: bool = False

    @property
    def shape(self) -> str | None:
        return self.declared.name if self.declared else None

    @cached_property
    def parts(self) -> dict[str, tuple[str, ...]]:
        """The headers behind each field, and behind each part of the text, such as a title."""
        return fields_of(self.headers, self.declared, self.reading.columns, self.path)

    @property
    def fields(self) -> dict[str, tuple[str, ...]]:
        """The headers behind each field. It has no `text` if none is recognised."""
        fields = {name: found for name, found in self.parts.items() if name not in _PARTS_OF_TEXT}
        texts = tuple(header for name in _PARTS_OF_TEXT for header in self.parts.get(name, ()))
        return {"text": texts} | fields if texts else fields

    @cached_property
    def _votes(self) -> tuple[dict[str, dict[str, Any]], list[str]]:
        used = {header for found in self.parts.values() for header in found}
        free = [header for header in self.headers if header not in used]
        return proven_tasks(self.declared, free, (rows.cells for rows in stream_cells(self)))

    @property
    def tasks(self) -> dict[str, dict[str, Any]]:
        """The recipe's tasks for the votes of an annotation tool, or for counts of votes."""
        return self._votes[0]

    @property
    def vote_headers(self) -> list[str]:
        """The columns that `tasks` account for, and those of spans, which make no task."""
        return self._votes[1]


def platform_called(name: str) -> Platform | None:
    key = header_key(name)
    named = (p for p in PLATFORMS.values() if key in map(header_key, (p.name, *p.also_called)))
    return next(named, None)


def _platform(reading: ReadOptions, shape: Shape | None, headers: list[str]) -> Platform | None:
    if not reading.platform:
        # Other platforms have reposts too, so there the rows speak first.
        proven = SHAPES.get(shape) if shape else None
        return proven or (
            PLATFORMS["x"] if names_x(h for h in headers if "repost" not in h.lower()) else None
        )
    if (stated := platform_called(reading.platform)) or reading.platform == NO_PLATFORM:
        return stated
    hint = did_you_mean(reading.platform, [*PLATFORMS, NO_PLATFORM])
    raise InputError(f"{reading.platform!r} is not a platform. {hint}")


def own_format(path: Path, encoding: str | None = None) -> Shape | None:
    """The shape of a file that is no table, such as a chat."""
    if format_of(path) != "delimited":
        return None
    start = opening_text(path, encoding)
    return next((s for s in SHAPES if s.opening and re.search(s.opening, start)), None)


def holds_dump(path: Path) -> bool:
    return format_of(path) == "json" and (is_archive(path) or any(map(is_dump, head_records(path))))


def _unpacked(records: list[dict[str, Any]], reading: ReadOptions) -> list[list[Any]] | None:
    if all(WRAPPING_KEYS.isdisjoint(keys) for keys in set(map(tuple, records))):
        return None
    text = reading.columns.get("text")
    named = [text, text.partition(".")[0]] if text else []
    return [list(posts_in(record, named)) for record in records]


def _batches(path: Path, reading: ReadOptions, own: Shape | None) -> Iterator[Rows]:
    if own and own.read:
        return checked_for_damage(own.read(path, reading.encoding), path, reading.encoding)
    if format_of(path) == "json":
        return stream_json_table(path, reading.encoding, lambda found: _unpacked(found, reading))
    known = [*KNOWN_HEADERS, *filter(None, reading.columns.values()), *reading.extras]
    return stream_rows(path, reading.sheet, known, reading.encoding)


def _completed(rows: Rows, shape: Shape | None, headers: list[str]) -> Rows:
    """A JSON key that the file has elsewhere is only absent from this batch."""
    if rows.cells.width and (absent := [h for h in headers if h not in rows.cells.columns]):
        rows = replace(
            rows, cells=rows.cells.with_columns(pl.lit(None, pl.String).alias(h) for h in absent)
        )
    tidy = with_responses if shape is ARGILLA else shape and shape.tidy
    return tidy(rows) if tidy and rows.cells.width else rows


def open_judged(path: Path, reading: ReadOptions) -> tuple[Judgement, Iterator[Rows]]:
    """The judgement and the rows that it was made on, so that nothing is read twice."""
    shape = own_format(path, reading.encoding)
    batches = _batches(path, reading, shape)
    head = []
    for rows in batches:
        head.append(rows)
        if rows.cells.width:
            break
    headers = head[-1].cells.columns if head else []
    if format_of(path) == "json":
        later = later_keys(path, reading.encoding, lambda found: _unpacked(found, reading))
        headers = list(dict.fromkeys([*headers, *later]))
        shape = X_DUMP if holds_dump(path) else None
    shape = shape or shape_of(headers)
    if head and shape and shape.tidy:
        headers = _completed(head[-1], shape, headers).cells.columns
    judgement = Judgement(path, reading, shape, _platform(reading, shape, headers), headers)
    return judgement, (_completed(rows, shape, headers) for rows in chain(head, batches))


def judge(path: Path, reading: ReadOptions | None = None) -> Judgement:
    return open_judged(path, reading or ReadOptions())[0]


def stream_cells(judgement: Judgement) -> Iterator[Rows]:
    """Every column of the file as text, whatever its format."""
    yield from judgement.parsed
    if not judgement.is_parsed_whole:
        own = own_format(judgement.path, judgement.reading.encoding)
        batches = _batches(judgement.path, judgement.reading, own)
        for rows in islice(batches, len(judgement.parsed), None):
            yield _completed(rows, judgement.declared, judgement.headers)
