"""Turns the grid under a header into rows, whatever else people leave in a sheet."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import Row, column_names, header_key, known_count
from mavuno.io.files.post_tables import KNOWN_HEADERS, TEXT_KEYS
from mavuno.io.files.rows import Broken, Rows

_TOTAL = re.compile(r"(grand )?totals?:?|jumla:?", re.IGNORECASE)
_LEFT_OUT = "left out, as a second table that holds no posts"
_POST_KEYS = frozenset(map(header_key, KNOWN_HEADERS))
_NEARBY = 20  # rows
_MOST_DOUBTED = 50
_LONGEST_HEADER = 40
_NUMBER = re.compile(r"[-+0-9.,% ]+")
_QUALTRICS_OWN = {
    *("startdate", "enddate", "progress", "finished", "recordeddate", "responseid"),
    *("durationinseconds", "responsetype", "ipaddress", "userlanguage"),
}


def second_table(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: a second table with other columns seems to start here. Move it to "
        "a file or sheet of its own. If the row is data, move it up among the other rows."
    )


class Layout:
    """A table's header, applied to each batch of the grid below it."""

    def __init__(self, header: Row, path: Path, known: Collection[str]) -> None:
        self.names = column_names(header, path)
        self._path, self._known = path, set(known)
        self._keys = [header_key(cell) if cell else None for cell in header]
        # The columns as the current one of the stacked tables has them; None if it is left out.
        self._order: list[str] | None = self.names
        self._at_top = True
        self._wording: dict[str, str] = {}

    def rows(
        self,
        grid: pl.DataFrame,
        lines: pl.Series,
        faults: pl.Series,
        untrimmed: pl.DataFrame | None = None,
    ) -> Iterator[Rows]:
        """`faults` holds the reason why a row is broken, or null.

        Given the grid `untrimmed`, the rows are taken from that, blank ones included.
        """
        cells, verbatim = (grid, False) if untrimmed is None else (untrimmed, True)
        filled = grid.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
        data = ((filled > 0) | faults.is_not_null() | verbatim).to_numpy(writable=True)
        start = self._extra_header_rows(grid) if self._at_top else 0
        if start and not _names_ids(grid.row(0)):
            self._wording = {
                n: text for n, text in zip(self.names, grid.row(0), strict=True) if text
            }
        self._at_top = self._at_top and grid.is_empty()
        for index in self._later_headers(grid, filled):
            order = self._reordered(grid.row(index), lines[index])
            data[_title_start(filled, index) : index + (order is not None)] = False
            if order != self._order:
                yield self._part(cells, lines, faults, start + np.flatnonzero(data[start:index]))
                self._order, start = order, index
        yield self._part(cells, lines, faults, start + np.flatnonzero(data[start:]))

    def _part(
        self, grid: pl.DataFrame, lines: pl.Series, faults: pl.Series, chosen: np.ndarray
    ) -> Rows:
        if self._order is None:
            nothing = pl.DataFrame(schema=dict.fromkeys(self.names, pl.String))
            return Rows(nothing, lines.clear(), left_out={_LEFT_OUT: lines.gather(chosen)})
        faulty = faults.is_not_null().to_numpy()[chosen]
        bad, good = chosen[faulty], chosen[~faulty]
        broken = list(map(Broken, lines.gather(bad), faults.gather(bad)))
        cells = grid[good] if len(good) < grid.height else grid.clone()
        cells.columns = self._order
        rows = Rows(cells[self.names], lines.gather(good), broken, self._wording).within_limits()
        if rows.cells.height > 1 and _is_total(rows.cells.row(-1)):
            return rows.without(rows.lines == rows.lines[-1], "it is a row of totals")
        return rows

    def _extra_header_rows(self, grid: pl.DataFrame) -> int:
        """Qualtrics puts the questions' text under the header, and in CSV their ids as well."""
        for index, row in enumerate(grid.head(2).rows()):
            if _names_ids(row):
                return index + 1
        if grid.is_empty():
            return 0
        # The text of its own columns is their name again, or in old exports what V1 to V10 are.
        own = {header_key(cell) for cell in grid.row(0) if cell} & _QUALTRICS_OWN
        if "recordeddate" in self._keys and "responseid" in self._keys:
            response = grid.item(0, self._keys.index("responseid")) or ""
            return 0 if re.search(r"\d|^R_", response) else 1
        return int(len(own) >= 2)

    def _later_headers(self, grid: pl.DataFrame, filled: pl.Series) -> Iterator[int]:
        keys = {key for key in self._keys if key}
        spellings = [s for name in self.names for s in (name, name.lower(), name.upper())]
        spellings += ["\ufeff" + self.names[0]]  # files joined with `cat`
        named = grid[:, :3].select(pl.any_horizontal(pl.all().is_in(spellings))).to_series()
        after_gap = (filled.shift(1) == 0) | ((filled.shift(1) == 1) & (filled.shift(2) == 0))
        gaps_are_rare = after_gap.sum() <= max(6, grid.height // 20)
        after_gap = (after_gap & gaps_are_rare).fill_null(False)
        novel = _novel_rows(grid)
        for index in ((named | after_gap | novel) & (filled > 0)).arg_true():
            row = grid.row(index)
            shared = known_count(row, keys)
            words = filled[index] > 1 and not any(cell and _NUMBER.fullmatch(cell) for cell in row)
            repeats = shared == len(keys) or (words and shared >= 0.8 * filled[index])
            gap = after_gap[index]
            if (
                repeats
                or (words and self._lists_no_posts(row))
                or (words and gap and self._starts_table(grid, index, keys))
                or (words and novel[index] and _content_changes(grid, filled, index, gap))
            ):
                yield index

    def _lists_no_posts(self, row: Row) -> bool:
        """Whether a row under a table of posts plainly heads one of something else, as of users."""
        known, shared = known_count(row, _POST_KEYS), known_count(row, {*filter(None, self._keys)})
        is_header = known >= 3 and known_count(row, _POST_KEYS - {*self._keys}) and shared
        return bool(is_header and TEXT_KEYS & {*self._keys} and not known_count(row, TEXT_KEYS))

    def _starts_table(self, grid: pl.DataFrame, index: int, keys: set[str]) -> bool:
        """Whether a row of words below a gap names columns, or stands where numbers stood."""
        row, above = grid.row(index), grid[max(0, index - _NEARBY) : index]
        if known_count(row, keys | self._known) >= 2 or known_count(row[:1], keys):
            return True
        numbers = above.select(pl.all().str.contains("^[0-9]").sum()).row(0)
        return any(
            cell and len(cell) > 1 and 2 <= count >= column.count() - 1 and not cell[0].isdigit()
            for cell, count, column in zip(row, numbers, above, strict=True)
        ) and not any(cell and cell[0].isdigit() for cell in row)

    def _reordered(self, row: Row, line: int) -> list[str] | None:
        keys = [header_key(cell) if cell else None for cell in row]
        if keys == self._keys:
            return self.names
        if len(set(keys)) == len(keys) and set(keys) == set(self._keys):
            return [self.names[self._keys.index(key)] for key in keys]
        if self._lists_no_posts(row):
            return None
        raise second_table(self._path, line)


def _names_ids(row: Row) -> bool:
    return any(cell and cell.startswith('{"ImportId"') for cell in row)


def _novel_rows(grid: pl.DataFrame) -> pl.Series:
    """Rows that could be a header: short words, each found nowhere else in its column."""
    novel = pl.repeat(False, grid.height, eager=True)
    short = pl.max_horizontal(pl.all().str.len_bytes()) <= _LONGEST_HEADER
    places = grid.select(short).to_series().arg_true()
    wordy = pl.all_horizontal(~pl.all().str.contains("^[0-9]").fill_null(False))
    places = places.filter(grid[places].select(wordy).to_series())
    if places.is_empty():
        return novel
    unseen = pl.all_horizontal(pl.all().is_null() | pl.all().is_unique())
    places = places.filter(grid.select(unseen).to_series().gather(places))
    return novel.scatter(places.head(_MOST_DOUBTED), True)


def _content_changes(grid: pl.DataFrame, filled: pl.Series, index: int, after_gap: bool) -> bool:
    """Whether some column holds one kind of thing above a row, and another below it."""
    rows = (filled > 1).arg_true()
    above = grid[rows.filter(rows < index).tail(_NEARBY)]
    below = grid[rows.filter(rows > index).head(_NEARBY)]
    pairs = list(zip(above, below, strict=True))
    if below.height and _texts_and_classes_end(pairs):
        return True
    if min(above.height, below.height) < (1 if after_gap else 3):
        return False
    if after_gap:
        return any(_differ(old, new) for old, new in pairs)
    # With no gap, a table that is only sorted differs as much, so numbers must start or stop.
    changes = [({"number"}, {"word"}), ({"word"}, {"number"})]
    return any((_kinds(old), _kinds(new)) in changes for old, new in pairs)


def _texts_and_classes_end(pairs: list[tuple[pl.Series, pl.Series]]) -> bool:
    """Whether one column's sentences stop just where another's few, repeated values do."""

    def sentences(cells: pl.Series) -> int:
        return sum(cell.count(" ") > 2 and not cell.istitle() for cell in cells.drop_nulls())

    texts_end = any(sentences(old) > len(old) / 2 and not sentences(new) for old, new in pairs)
    return texts_end and any(
        2 * old.n_unique() <= old.count() and new.count() and {*old.drop_nulls()}.isdisjoint(new)
        for old, new in pairs
    )


def _differ(old: pl.Series, new: pl.Series) -> bool:
    kinds, values = _kinds(old), {*old.drop_nulls()}
    other_kind = len(kinds) == 1 and kinds.isdisjoint(_kinds(new))
    return other_kind or (len(values) < old.count() and values.isdisjoint(new))


def _kinds(cells: pl.Series) -> set[str]:
    def kind(cell: str | None) -> str:
        if cell is None:
            return "empty"
        return (
            "number" if _NUMBER.fullmatch(cell) else "sentence" if cell.count(" ") > 2 else "word"
        )

    return set(map(kind, cells))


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
