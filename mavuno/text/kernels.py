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
    texts = texts.fill_null("")
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(texts.str.len_bytes().to_numpy(), out=offsets[1:])
    return np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8), offsets
