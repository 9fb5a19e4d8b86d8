"""Hashes of texts. Splits and stored ledgers rest on them, so no version may change them."""

from hashlib import blake2b
from typing import Literal

import numpy as np
import polars as pl

_AT_ONCE = 200_000


def stable_hashes(texts: pl.Series, byte_order: Literal["<", ">"] = "<") -> np.ndarray:
    """A 64-bit number for each text, which is the same on every machine."""
    digests = bytearray()
    for start in range(0, len(texts), _AT_ONCE):
        encoded = texts.slice(start, _AT_ONCE).cast(pl.Binary).to_list()
        digests += b"".join([blake2b(value, digest_size=8).digest() for value in encoded])
    return np.frombuffer(digests, f"{byte_order}u8").astype(np.uint64, copy=False)
