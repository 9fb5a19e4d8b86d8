"""What every reader yields, and the limits that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from mavuno.errors import InputError

BLOCK = 4 << 20  # bytes or characters read at a time
MOST_CELL_BYTES = 1_000_000
MOST_LINE_BYTES = 32 << 20
MOST_NESTING = 64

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

    def without(self, faulty: pl.Series, reason: str) -> "Rows":
        """Move the marked rows among the broken ones."""
        faulty = faulty.fill_null(False)
        if not faulty.any():
            return self
        broken = self.broken + [Broken(line, reason) for line in self.lines.filter(faulty)]
        return Rows(self.cells.filter(~faulty), self.lines.filter(~faulty), sorted(broken))

    def within_limits(self) -> "Rows":
        lengths = pl.col(pl.String).str.len_bytes()
        if pl.String not in self.cells.dtypes:
            return self
        too_long = self.cells.select(pl.max_horizontal(lengths) > MOST_CELL_BYTES)
        return self.without(too_long.to_series(), LONG_CELL)


def trimmed(cells: pl.Expr) -> pl.Expr:
    """Text without the space around it, and null when that leaves nothing."""
    bare = cells.str.strip_chars()
    return pl.when(bare != "").then(bare).name.keep()


def where(
    cells: pl.Series, chosen: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Change the chosen cells. Unlike `when`, it does no work on the others."""
    places = chosen.arg_true()
    return cells.clone().scatter(places, change(cells.gather(places))) if len(places) else cells


def line_series(lines: Sequence[int] | np.ndarray) -> pl.Series:
    return pl.Series("line", lines, dtype=pl.Int64)
