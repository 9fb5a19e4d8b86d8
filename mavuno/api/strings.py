"""The one way a notebook's texts enter the library."""

from collections.abc import Iterable

import pandas as pd
import polars as pl

from mavuno.errors import InputError


def as_strings(texts: Iterable[str | None]) -> pl.Series:
    """A string column from a list, array or Series. None and NaN become null."""
    if isinstance(texts, str | bytes | pd.DataFrame | pl.DataFrame):
        raise InputError(
            f"Expected a sequence of strings, not one {type(texts).__name__}. "
            "Pass a list, such as [text], or one column."
        )
    if isinstance(texts, pl.Series):
        return texts.cast(pl.String).rename("text")
    column = texts if isinstance(texts, pd.Series) else list(texts)
    try:
        return pl.Series("text", pd.array(column, dtype="string[pyarrow]").__arrow_array__())
    except UnicodeEncodeError as error:
        raise InputError(
            "A text holds half of a surrogate pair, usually an emoji that was cut in two. "
            "Repair it with text.encode('utf-8', 'replace').decode()."
        ) from error
