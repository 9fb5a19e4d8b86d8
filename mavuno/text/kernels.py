"""Loops that Numba compiles once and keeps on disk, and the buffers of text that they read."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable)

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]


def kernel(function: F) -> F:
    """Compile a function of arrays and numbers. It lets other threads run meanwhile.

    Numba notices edits to the function's own file only, so keep a kernel with those it calls.
    """
    return cast(F, njit(cache=True, nogil=True, error_model="numpy")(function))


def utf8(texts: pl.Series) -> tuple[Bytes, Offsets]:
    """The texts end to end, and where each starts; one more offset ends the last. Null is empty."""
    array = texts.fill_null("").to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = array.buffers()
    return np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64, len(texts) + 1)
