"""Turns the grid under a header into rows, whatever else people leave in a sheet."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.errors import InputError
from mavuno.files.headers import Row, column_names, header_key, known_count
from mavuno.files.rows import Broken, Rows

_TOTAL = re.compile(r"(grand )?totals?:?|jumla:?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+0-9.,% ]+")


class Layout:
    """A table's header, applied to each batch of the grid below it."""

    def __init__(self, header: Row, path: Path, known: Collection[str]) -> None:
        self.names = column_names(header, path)
        self._path, self._known = path, set(known)
        self._keys = [header_key(cell) if cell else None for cell in header]
        self._order = self.names  # the columns as the current one of the stacked tables has them
        self._at_top = True

    def rows(self, grid: pl.DataFrame, lines: pl.Series, faults: pl.Series) -> Iterator[Rows]:
        """`faults` holds the reason why a row is broken, or null."""
        filled = grid.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
        data = ((filled > 0) | faults.is_not_null()).to_numpy(writable=True)
        start = self._extra_header_rows(grid) if self._at_top else 0
        self._at_top = self._at_top and grid.is_empty()
        for index in self._later_headers(grid, filled):
            data[_title_start(filled, index) : index + 1] = False
            if (order := self._reordered(grid.row(index), lines[index])) != self._order:
                yield self._part(grid, lines, faults, start + np.flatnonzero(data[start:index]))
                self._order, start = order, index
        yield self._part(grid, lines, faults, start + np.flatnonzero(data[start:]))

    def _part(
        self, grid: pl.DataFrame, lines: pl.Series, faults: pl.Series, chosen: np.ndarray
    ) -> Rows:
        faulty = faults.is_not_null().to_numpy()[chosen]
        bad, good = chosen[faulty], chosen[~faulty]
        broken = list(map(Broken, lines.gather(bad), faults.gather(bad)))
        cells = grid[good] if len(good) < grid.height else grid.clone()
        cells.columns = self._order
        rows = Rows(cells[self.names], lines.gather(good), broken).within_limits()
        if rows.cells.height > 1 and _is_total(rows.cells.row(-1)):
            return rows.without(rows.lines == rows.lines[-1], "it is a row of totals")
        return rows

    def _extra_header_rows(self, grid: pl.DataFrame) -> int:
        """Qualtrics puts the questions' text under the header, and in CSV their ids as well."""
        for index, row in enumerate(grid.head(2).rows()):
            if any(cell and cell.startswith('{"ImportId"') for cell in row):
                return index + 1
        if grid.height and {"responseid", "recordeddate"} <= set(self._keys):
            response = grid.item(0, self._keys.index("responseid")) or ""
            return 0 if re.search(r"\d|^R_", response) else 1
        return 0

    def _later_headers(self, grid: pl.DataFrame, filled: pl.Series) -> Iterator[int]:
        keys = {key for key in self._keys if key}
        spellings = [s for name in self.names for s in (name, name.lower(), name.upper())]
        spellings += ["\ufeff" + self.names[0]]  # files joined with `cat`
        named = grid[:, :3].select(pl.any_horizontal(pl.all().is_in(spellings))).to_series()
        after_gap = (filled.shift(1) == 0) | ((filled.shift(1) == 1) & (filled.shift(2) == 0))
        gaps_are_rare = after_gap.sum() <= max(6, grid.height // 20)
        for index in ((named | (after_gap & gaps_are_rare)) & (filled > 0)).arg_true():
            row = grid.row(index)
            if known_count(row, keys) == len(keys):
                yield index
            elif filled[index] > 1 and not any(cell and _NUMBER.fullmatch(cell) for cell in row):
                mostly_headers = known_count(row, keys) >= 0.8 * filled[index]
                if mostly_headers or (after_gap[index] and self._starts_table(grid, index, keys)):
                    yield index

    def _starts_table(self, grid: pl.DataFrame, index: int, keys: set[str]) -> bool:
        """Whether a row of words below a gap names columns, or stands where numbers stood."""
        row, above = grid.row(index), grid[max(0, index - 20) : index]
        if known_count(row, keys | self._known) >= 2 or known_count(row[:1], keys):
            return True
        numbers = above.select(pl.all().str.contains("^[0-9]").sum()).row(0)
        return any(
            cell and len(cell) > 1 and 2 <= count >= column.count() - 1 and not cell[0].isdigit()
            for cell, count, column in zip(row, numbers, above, strict=True)
        ) and not any(cell and cell[0].isdigit() for cell in row)

    def _reordered(self, row: Row, line: int) -> list[str]:
        keys = [header_key(cell) if cell else None for cell in row]
        if keys == self._keys:
            return self.names
        if len(set(keys)) == len(keys) and set(keys) == set(self._keys):
            return [self.names[self._keys.index(key)] for key in keys]
        raise InputError(
            f"{self._path}, line {line}: a second table with other columns starts here. "
            "Move it to a file or sheet of its own."
        )


def _title_start(filled: pl.Series, header: int) -> int:
    """Single cells between an empty row and a later header are that table's title."""
    start = header
    while start > max(0, header - 3) and filled[start - 1] <= 1 < filled[header]:
        start -= 1
    return next((index for index in range(start, header) if not filled[index]), header)


def _is_total(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    labelled = len(cells) > 1 and _TOTAL.fullmatch(cells[0])
    return bool(labelled) and None in row and all(map(_NUMBER.fullmatch, cells[1:]))
