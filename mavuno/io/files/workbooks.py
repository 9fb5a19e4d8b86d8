"""Sheets of Excel and OpenDocument workbooks."""

import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from zipfile import BadZipFile

import fastexcel
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.far_cells import STRAY, without_far_cells
from mavuno.io.files.headers import HEAD_ROWS, find_column, find_header, header_of, known_count
from mavuno.io.files.layout import Layout
from mavuno.io.files.rows import Broken, EmptySheet, Rows, line_series, trimmed
from mavuno.io.files.streams import open_bytes
from mavuno.text.columns import where

_FAR = "it has a stray cell far from the table"
_MOST_LAST_BLANK_ROWS = 10_000  # a sheet may claim a million rows that it never used


@contextmanager
def _opened(path: Path) -> Iterator[fastexcel.ExcelReader]:
    with open_bytes(path) as file:
        content = file.read()
    try:
        yield fastexcel.read_excel(without_far_cells(content, path))
    except (fastexcel.FastExcelError, BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{path} is not a workbook that can be read. If it is a zip archive, unpack it; if it "
            "has a password, is damaged or has a stray cell far from its table, mend that and save "
            "it as .xlsx."
        ) from error


def workbook_sheets(path: Path) -> list[str]:
    with _opened(path) as book:
        return book.sheet_names


def _cells(book: fastexcel.ExcelReader, name: str, rows: int | None = None) -> pl.DataFrame:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
    cells = pl.all().cast(pl.String).str.replace_all(r"(\r|_x000D_)\n?", "\n")
    return sheet.to_polars().select(cells.replace("", None))


def _with_last_blank_rows(cells: pl.DataFrame, path: Path, name: str) -> pl.DataFrame:
    """Add the empty rows that end an .xlsx sheet, unless they are only there to be formatted."""
    from openpyxl import load_workbook

    with open_bytes(path) as file:
        content = BytesIO(file.read())
    try:
        sheet = load_workbook(content, read_only=True)[name]
    except (BadZipFile, KeyError, OSError, TypeError, ValueError):  # another kind of workbook
        return cells
    last = min(sheet.max_row or 0, cells.height + _MOST_LAST_BLANK_ROWS)
    rows = (
        sheet.iter_rows(cells.height + 1, last, max_col=cells.width) if last > cells.height else []
    )
    blank = takewhile(lambda row: not any(getattr(c, "has_style", False) for c in row), rows)
    return pl.concat([cells, cells.clear(sum(1 for _ in blank))])


def _with_exponents(book: fastexcel.ExcelReader, name: str, grid: pl.DataFrame) -> pl.DataFrame:
    """Write numbers too long for a cell with an exponent, so none passes for an exact id."""
    long = grid.select(pl.all().str.contains("^[0-9]{16,}$"))
    if not any(column.any() for column in long):
        return grid
    # Read as booleans, a number has a value and a text has none.
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    columns = zip(grid, long, sheet, strict=True)
    return pl.DataFrame(
        [where(cells, big & typed.is_not_null(), _exponents) for cells, big, typed in columns]
    )


def _exponents(cells: pl.Series) -> pl.Series:
    return pl.Series([f"{float(cell):.16e}" for cell in cells])


def _choose(book: fastexcel.ExcelReader, known: Collection[str], path: Path) -> str:
    """The sheet with the most wanted columns, else the first that holds anything."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]

    def fit(name: str) -> int:
        head = _cells(book, name, HEAD_ROWS).select(trimmed(pl.all())).rows()
        index = find_header(head, known)
        return -1 if index is None else known_count(head[index], known)

    fits = {name: fit(name) for name in book.sheet_names}
    best = max(fits, key=fits.__getitem__)
    alike = [name for name, count in fits.items() if count > max(fits[best], 0) / 2]
    if len(alike) > 1:
        raise InputError(
            f"{path} has several sheets that could be the data: {', '.join(alike)}. "
            "Name one with `sheet`; a recipe's source may list several, to join them."
        )
    return best


def stream_sheet(
    path: Path, sheet: str | None, known: Collection[str], verbatim: bool
) -> Iterator[Rows]:
    with _opened(path) as book:
        name = _choose(book, known, path) if sheet is None else find_column(book.sheet_names, sheet)
        if name is None:
            hint = did_you_mean(str(sheet), book.sheet_names)
            raise InputError(f"{path} has no sheet {sheet!r}. {hint}")
        cells = _with_exponents(book, name, _cells(book, name))
    strays = []
    if cells.height and (note := cells[-1, 0] or "").startswith(STRAY):
        cells, strays = cells[:-1], list(map(int, note.removeprefix(STRAY).split()))
    elif verbatim and cells.height:
        cells = _with_last_blank_rows(cells, path, name)
    grid = cells.select(trimmed(pl.all()))
    if not (found := header_of(grid.head(HEAD_ROWS).rows(), known)):
        raise EmptySheet(f"{path}: the sheet {name!r} holds no table.")
    header, start = found
    lines = line_series(range(start + 1, grid.height + 1))
    faults = pl.repeat(None, len(lines), dtype=pl.String, eager=True).set(lines.is_in(strays), _FAR)
    untrimmed = cells[start:] if verbatim else None
    *parts, last = Layout(header, path, known).rows(grid[start:], lines, faults, untrimmed)
    yield from parts
    outside = [Broken(line, _FAR) for line in strays if not start < line <= grid.height]
    yield replace(last, broken=last.broken + outside)
