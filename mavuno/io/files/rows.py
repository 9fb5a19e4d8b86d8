"""What every reader yields, and the limits that they share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from mavuno.errors import InputError

BLOCK = 4 << 20  # bytes or characters read at a time
MOST_CELL_BYTES = 1_000_000
MOST_LINE_BYTES = 32 << 20
MOST_NESTING = 64
MOST_CELLS = 64_000_000  # held at once, empty ones included

LONG_CELL = f"a value is longer than the limit of {MOST_CELL_BYTES:,} bytes"


class EmptySheet(InputError):
    """A sheet holds no table, which a caller that reads every sheet may pass over."""


class Broken(NamedTuple):
    """A row that could not be read. The reason never quotes it."""

    line: int
    reason: str


@dataclass(frozen=True)
class Rows:
    """Consecutive rows of one file."""

    cells: pl.DataFrame
    lines: pl.Series  # where each row starts: its line, or its row in a sheet
    broken: list[Broken] = field(default_factory=list)
    wording: Mapping[str, str] = field(default_factory=dict)  # the question behind a header
    left_out: Mapping[str, pl.Series] = field(
        default_factory=dict
    )  # lines that are no data, by why

    def filter(self, kept: pl.Series) -> "Rows":
        return replace(self, cells=self.cells.filter(kept), lines=self.lines.filter(kept))

    def without(self, faulty: pl.Series, reason: str) -> "Rows":
        """Move the marked rows among the broken ones."""
        faulty = faulty.fill_null(False)
        if not faulty.any():
            return self
        broken = self.broken + [Broken(line, reason) for line in self.lines.filter(faulty)]
        return replace(self.filter(~faulty), broken=sorted(broken))

    def leaving_out(self, marked: pl.Series, why: str) -> "Rows":
        """Drop the marked rows, to be reported as "N rows ..." with `why`."""
        if not marked.any():
            return self
        left_out = {**self.left_out, why: self.lines.filter(marked)}
        return replace(self.filter(~marked), left_out=left_out)

    def damaged_lines(self, unread: Collection[str] = ()) -> pl.Series:
        """Where a character could not be decoded, outside the `unread` columns."""
        read = [c for c in self.cells if c.dtype == pl.String and c.name.lower() not in unread]
        if not read:
            return self.lines.clear()
        marked = pl.any_horizontal(pl.all().str.contains("\ufffd", literal=True))
        return self.lines.filter(pl.DataFrame(read).select(marked).to_series())

    def within_limits(self) -> "Rows":
        lengths = pl.col(pl.String).str.len_bytes()
        if pl.String not in self.cells.dtypes:
            return self
        too_long = self.cells.select(pl.max_horizontal(lengths) > MOST_CELL_BYTES)
        return self.without(too_long.to_series(), LONG_CELL)


def check_area(rows: int, columns: int, path: Path) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{path} spans {rows:,} rows and {columns:,} columns, past the limit of {MOST_CELLS:,} "
            "cells. Delete any stray cells far from the table, or split the file."
        )


def trimmed(cells: pl.Expr) -> pl.Expr:
    """Text without the space around it, and null when that leaves nothing."""
    bare = cells.str.strip_chars()
    return pl.when(bare != "").then(bare).name.keep()


def line_series(lines: Sequence[int] | np.ndarray) -> pl.Series:
    return pl.Series("line", lines, dtype=pl.Int64)
