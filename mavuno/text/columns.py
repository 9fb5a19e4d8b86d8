"""Costly work on only those rows of a text column that need it."""

from collections.abc import Callable

import polars as pl

Rewrite = Callable[[pl.Series], pl.Series]


def where(cells: pl.Series, chosen: pl.Series, change: Rewrite) -> pl.Series:
    """Change the chosen cells. Unlike `when`, it does no work on the others."""
    places = chosen.arg_true()
    return cells.clone().scatter(places, change(cells.gather(places))) if len(places) else cells


def rewrite_matching(texts: pl.Series, trigger: str, rewrite: Rewrite) -> pl.Series:
    """A copy of the column, with the rows that contain the regex `trigger` rewritten."""
    return where(texts, texts.str.contains(trigger), rewrite)


def rewrite_beyond_ascii(texts: pl.Series, rewrite: Rewrite) -> pl.Series:
    return where(texts, texts.str.len_bytes() > texts.str.len_chars(), rewrite)


def each(function: Callable[[str], str]) -> Rewrite:
    """A rewrite that calls a Python function on every row."""
    return lambda texts: pl.Series([function(text) for text in texts.to_list()], dtype=pl.String)
