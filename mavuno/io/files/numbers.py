"""Numbers as people and spreadsheets write them."""

import polars as pl

_GROUPED = r"^[+-]?[1-9][0-9]{0,2}(%s[0-9]{3})+"
_CODE_THEN_LABEL = r"^([+-]?[0-9]+)\s*[-–—=:).]\s*(\p{L}.*)$"
_MULTIPLES = {"k": 1e3, "m": 1e6}


def without_code(cells: pl.Series) -> pl.Series:
    """`2 - Female` is Female."""
    return cells.str.replace(_CODE_THEN_LABEL, "$2")


def _plain(cells: pl.Series) -> pl.Series:
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def parse_numbers(cells: pl.Series) -> pl.Series:
    """Floats, null where a cell holds none. `7 - Very healthy` is 7, `20%` is 20, `0,5` is 0.5.

    In `1,200` the comma groups thousands, unless the column shows a decimal comma elsewhere.
    """
    numbers = _plain(cells)
    if numbers.null_count() == cells.null_count():
        return numbers
    distinct = cells.drop_nulls().unique()
    bare = (
        distinct.str.normalize("NFKC")
        .str.replace("−", "-", literal=True)
        .str.replace(_CODE_THEN_LABEL, "$1")
        .str.replace(r"^\p{L}[^()0-9]*\(([+-]?[0-9]+)\)$", "$1")
        .str.replace(r"\s*%$|\s*\(\p{L}[^()]*\)$", "")
        .str.replace_all(r"([0-9])[ '’]([0-9]{3})\b", "$1$2")
    )
    comma_groups = bare.str.contains(_GROUPED % "," + r"(\.[0-9]+)?$")
    decimal_comma = bare.str.contains(r"^[+-]?[0-9.]*,[0-9]+([eE][+-]?[0-9]+)?$")
    if (decimal_comma & ~comma_groups).any():
        comma_groups &= ~decimal_comma
    as_decimal = bare.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    bare = as_decimal.zip_with(decimal_comma & ~comma_groups, bare)
    bare = bare.str.replace_all(",", "", literal=True).zip_with(comma_groups, bare)
    return cells.replace_strict(distinct, _plain(bare), default=None, return_dtype=pl.Float64)


def parse_counts(cells: pl.Series) -> pl.Series:
    """Whole numbers, so `1.200` is 1200; X's own `1.2K` is 1200 too."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Int64)
    counts = cells.cast(pl.Int64, strict=False)
    if counts.null_count() == cells.null_count():
        return counts
    cells = cells.str.to_lowercase()
    ungrouped = cells.str.replace_all("[.,]", "")
    cells = ungrouped.zip_with(cells.str.contains(_GROUPED % "[.,]" + "$").fill_null(False), cells)
    multiple = cells.str.tail(1).replace_strict(_MULTIPLES, default=1.0)
    numbers = parse_numbers(cells.str.replace(r"\s*[km]$", "")) * multiple
    return numbers.round().cast(pl.Int64, strict=False)
