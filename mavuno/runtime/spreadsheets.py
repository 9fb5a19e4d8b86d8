"""CSV files that people will open in a spreadsheet."""

import re
from pathlib import Path

import polars as pl

from mavuno.runtime.atomic import replacing

_FORMULA_START = r"(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$"


def guarded(text: str) -> str:
    """With the apostrophe that keeps a cell from running as a formula."""
    return f"'{text}" if re.match(f"'*{_FORMULA_START}", text) else text


def unguarded(cell: str) -> str:
    return re.sub(f"^'(?='*{_FORMULA_START})", "", cell)


def _as_text(cells: pl.Series) -> pl.Series:
    runs = cells.str.contains(f"^{_FORMULA_START}") & ~cells.str.contains(_NUMBER)
    return pl.select(pl.when(runs).then("'" + cells).otherwise(cells).alias(cells.name)).to_series()


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write UTF-8 CSV, with an apostrophe before any cell that would run as a formula."""
    safe = pl.DataFrame([_as_text(c) if c.dtype == pl.String else c for c in frame.get_columns()])
    safe.columns = _as_text(pl.Series(frame.columns)).to_list()
    with replacing(path) as aside:
        safe.write_csv(aside)
