"""The one way a user's table enters Mavuno: every cell is text, trimmed, and null when blank."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import header_key
from mavuno.io.files.json_values import stream_json_table
from mavuno.io.files.layout import second_table
from mavuno.io.files.rows import Rows
from mavuno.io.files.streams import checked_for_damage, format_of
from mavuno.io.files.typed_tables import stream_labelled, stream_parquet


def sheet_names(path: Path) -> list[str]:
    """A workbook's sheets. Any other file has none."""
    if format_of(path) != "workbook":
        return []
    from mavuno.io.files.workbooks import workbook_sheets

    return workbook_sheets(path)


def stream_rows(
    path: Path,
    sheet: str | None = None,
    known: Iterable[str] = (),
    encoding: str | None = None,
    *,
    unread: Collection[str] = (),
    verbatim: bool = False,
) -> Iterator[Rows]:
    """Batches of rows, each with the broken rows that lay among them.

    `known` lists headers that the caller expects, which helps to find the sheet and the header.
    A wrong encoding may damage the `unread` columns, which are named in small letters.
    `verbatim` keeps a CSV file's or a sheet's blank rows, and the space around its cells.
    """
    keys = {header_key(name) for name in known}
    kind = format_of(path)
    if kind == "workbook":
        from mavuno.io.files.workbooks import stream_sheet

        return stream_sheet(path, sheet, keys, verbatim)
    if kind == "delimited":
        from mavuno.io.files.delimited import stream_delimited

        batches = stream_delimited(path, keys, encoding, verbatim)
        return checked_for_damage(batches, path, encoding, unread)
    if kind in ("spss", "stata"):
        return stream_labelled(path, kind, encoding)
    return stream_json_table(path, encoding) if kind == "json" else stream_parquet(path)


def joined(batches: Iterable[Rows]) -> Rows:
    parts = list(batches)
    reasons = dict.fromkeys(why for part in parts for why in part.left_out)
    return Rows(
        pl.concat([part.cells for part in parts], how="diagonal"),
        pl.concat([part.lines for part in parts]),
        [row for part in parts for row in part.broken],
        parts[0].wording,
        {why: pl.concat(p.left_out[why] for p in parts if why in p.left_out) for why in reasons},
    )


def read_rows(
    path: Path,
    sheet: str | None = None,
    known: Iterable[str] = (),
    encoding: str | None = None,
    *,
    unread: Collection[str] = (),
    verbatim: bool = False,
) -> Rows:
    """The whole table with each row's line, refusing it if any row is broken."""
    rows = joined(stream_rows(path, sheet, known, encoding, unread=unread, verbatim=verbatim))
    if rows.broken:
        line, reason = rows.broken[0]
        others = f" {len(rows.broken) - 1:,} more rows are broken." if rows.broken[1:] else ""
        raise InputError(f"{path}, line {line}: {reason}. Fix or remove the row.{others}")
    for lines in rows.left_out.values():
        raise second_table(path, lines[0])
    unnamed = [
        column.name
        for position, column in enumerate(rows.cells, start=1)
        if column.name == f"column {position}" and column.null_count() == len(column)
    ]
    cells = rows.cells[[name for name in rows.cells.columns if name not in unnamed]]
    return Rows(cells, rows.lines)


def read_table(path: Path, sheet: str | None = None, known: Iterable[str] = ()) -> pl.DataFrame:
    """A CSV, TSV, workbook, SPSS, Parquet or JSON table, gzipped or not."""
    return read_rows(Path(path), sheet, known).cells
