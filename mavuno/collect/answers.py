"""Compares what people typed with what a recipe lists."""

from collections.abc import Iterable

import polars as pl

from mavuno.io.files.numbers import parse_numbers, without_code
from mavuno.text.cells import NO, YES
from mavuno.text.column_values import is_missing

_LONGEST_CODE = 60


def _folded(cells: pl.Series) -> pl.Series:
    spaced = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return spaced.str.replace_all("’", "'", literal=True).str.strip_chars(" .!")


def is_among(cells: pl.Series, answers: Iterable[str]) -> pl.Series:
    """Which cells give one of the answers, as the same words or as the same number."""
    listed = pl.Series(list(answers), dtype=pl.String)
    if listed.is_empty():
        return pl.repeat(False, len(cells), eager=True)
    distinct, words = cells.drop_nulls().unique(), _folded(listed).implode()
    numbers = parse_numbers(listed).drop_nulls().implode()
    found = _folded(distinct).is_in(words) | _folded(without_code(distinct)).is_in(words)
    found |= parse_numbers(distinct).is_in(numbers)
    return cells.is_in(distinct.filter(found).implode()).fill_null(False)


def without_refusals(cells: pl.Series, refusals: Iterable[str]) -> pl.Series:
    return cells.set(is_among(cells, refusals), None)


def without_missing(cells: pl.Series, refusals: Iterable[str]) -> pl.Series:
    """Open answers without refusals, and without codes for "no answer" such as NA or -99."""
    short = cells.filter(cells.str.len_bytes() <= _LONGEST_CODE).unique()
    codes = cells.is_in([value for value in short if is_missing(value)]).fill_null(False)
    return without_refusals(cells.set(codes, None), refusals)


def as_flag(cells: pl.Series) -> pl.Series:
    """A count, or 1 and 0 for yes and no. Anything else is null."""
    counts = parse_numbers(cells).cast(pl.Int32, strict=False)
    return counts.set(is_among(cells, (*YES, "x")), 1).set(is_among(cells, NO), 0)
