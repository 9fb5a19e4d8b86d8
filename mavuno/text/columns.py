"""Costly work on only those rows of a text column that need it."""

from collections.abc import Callable

import polars as pl

Rewrite = Callable[[pl.Series], pl.Series]


def rewrite_matching(texts: pl.Series, trigger: str, rewrite: Rewrite) -> pl.Series:
    """A copy of the column, with the rows that contain the regex `trigger` rewritten."""
    rows = texts.str.contains(trigger).arg_true()
    if rows.is_empty():
        return texts
    return texts.clone().scatter(rows, rewrite(texts.gather(rows)))


def each(function: Callable[[str], str]) -> Rewrite:
    """A rewrite that calls a Python function on every row."""
    return lambda texts: pl.Series([function(text) for text in texts.to_list()], dtype=pl.String)
