"""The lists of a report: the rows that a page shows, and the complete CSV file beside it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.review.report import Report
from mavuno.runtime.blocks import RowList, Table, cell_text
from mavuno.runtime.listings import listing_path, spread
from mavuno.runtime.spreadsheets import write_csv
from mavuno.text.redaction import redact_patterns

# With these limits the page does not grow with the data. A text is shown whole or not at all.
MOST_ROWS = 2000
_MOST_BYTES = 700_000
_FIRST = ("id", "file", "line", "text")
_DUPLICATE = tuple(f"duplicate_{name}" for name in _FIRST)


@dataclass(frozen=True)
class Sample:
    rows: list[dict[str, Any]]
    total: int
    facts: list[str]  # the list's own columns
    has_records: bool


def sample(report: Report, stage: str, name: str, most: int = MOST_ROWS) -> Sample:
    listed = report.records.listing(stage, name)
    shown = listed.head(most)
    if listed.height > most and "reason" in listed.columns:
        shown = spread(listed, "reason", most)
    has_records = "row" in listed.columns
    is_record = shown["row"].is_not_null() if has_records else pl.lit(False)
    shown = _readable(report, shown)
    facts = [c for c in shown.columns if not has_records or c not in (*_FIRST, *_DUPLICATE)]
    shown = shown.with_columns(is_record=is_record)
    size = pl.sum_horizontal(pl.all().cast(pl.String).str.len_bytes())
    shown = shown.filter(size.cum_sum() - size < _MOST_BYTES)
    return Sample(shown.to_dicts(), listed.height, facts, has_records)


def complete(report: Report, stage: str, name: str) -> pl.DataFrame:
    return _readable(report, report.records.listing(stage, name))


def _readable(report: Report, listed: pl.DataFrame) -> pl.DataFrame:
    rows = report.records.described(listed).drop("row", "duplicate_row", strict=False)
    rows = rows.with_columns(pl.col(pl.List(pl.String)).list.join(", "))
    if rows.schema.get("value") == pl.String:  # a raw cell, such as a profile's location
        values = rows["value"].drop_nulls().unique()
        rows = rows.with_columns(pl.col("value").replace(values, redact_patterns(values)["text"]))
    first = [column for column in _FIRST if column in rows.columns]
    return rows.select(*first, pl.exclude(first))


def file_name(stage: str, listing: str) -> str:
    return f"{stage}-{listing}.csv"


def table_file(stage: str, section: str, place: int, table: Table) -> str | None:
    """The CSV file of a table that lists things. A table of a few figures has none."""
    if table.listing:
        return file_name(stage, table.listing)
    if not table.searchable and table.id_column is None and table.word_column is None:
        return None
    return file_name(stage, "-".join([*re.findall("[a-z0-9]+", section.lower()), str(place)]))


@dataclass(frozen=True)
class ListFile:
    name: str
    source: Path  # the file that it is made from
    rows: Callable[[], pl.DataFrame]


def list_files(report: Report) -> Iterator[ListFile]:
    for chapter in report.chapters:
        stage, names = chapter.stage, [f.listing for f in chapter.summary.findings]
        for section in chapter.sections:
            for place, block in enumerate(section.blocks, start=1):
                if isinstance(block, RowList | Table) and block.listing:
                    names.append(block.listing)
                elif isinstance(block, Table) and (
                    file := table_file(stage, section.title, place, block)
                ):
                    yield ListFile(file, chapter.folder, partial(_frame, block))
        for name in dict.fromkeys(filter(None, names)):
            rows = partial(complete, report, stage, name)
            yield ListFile(file_name(stage, name), listing_path(chapter.folder, name), rows)


def _frame(table: Table) -> pl.DataFrame:
    cells = [
        [str(cell) if type(cell) in (int, float) else cell and cell_text(cell) for cell in row]
        for row in table.rows
    ]
    names = [
        f"{name} {at}" if name in table.columns[:at] else name
        for at, name in enumerate(table.columns)
    ]
    return pl.DataFrame(cells, dict.fromkeys(names, pl.String), orient="row", strict=False)


def write_lists(report: Report, folder: Path) -> None:
    """Bring the folder up to date. A list whose stage has not run again is not written again."""
    files = list(list_files(report))
    for stale in set(folder.glob("*.csv")) - {folder / file.name for file in files}:
        stale.unlink()
    for file in files:
        path = folder / file.name
        if not path.exists() or path.stat().st_mtime_ns <= file.source.stat().st_mtime_ns:
            write_csv(file.rows(), path)
