"""Finds any of millions of short phrases in texts, in time that grows only with the texts.

A phrase is known by a hash of its first words, so case and punctuation do not matter, and a list
of private values can be kept without the values. The hashes take a secret, without which
nobody can try names or phone numbers against them.
"""

from collections.abc import Iterator
from functools import partial
from hashlib import blake2b

import numpy as np
import polars as pl

WORD = r"[^\W_0-9]+|[0-9]+"
MOST_WORDS = 8  # a longer phrase is known by this many

_MIX = np.uint64(0x9E3779B97F4A7C15)


def _words(texts: pl.Series, secret: bytes) -> tuple[pl.DataFrame, np.ndarray]:
    """Each `word` with the `position` of its text, and its hash, which no version changes."""
    found = texts.str.to_lowercase().str.extract_all(WORD).to_frame("word")
    words = found.with_row_index("position").explode("word").drop_nulls()
    distinct = words["word"].unique()
    keyed = partial(blake2b, digest_size=8, key=secret)
    digests = b"".join(keyed(w).digest() for w in distinct.cast(pl.Binary))
    hashes = pl.DataFrame({"word": distinct, "hash": np.frombuffer(digests, "<u8")})
    words = words.join(hashes, on="word", how="left", maintain_order="left")
    return words, words["hash"].to_numpy()


def _runs(
    positions: np.ndarray, hashes: np.ndarray, starts: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each length, the starts that have that many words left in their text, and their keys."""
    keys = np.zeros(len(starts), np.uint64)
    for length in range(1, MOST_WORDS + 1):
        ends = starts + length - 1
        inside = (ends < len(hashes)) & (positions.take(ends, mode="clip") == positions[starts])
        starts, keys = starts[inside], keys[inside] * _MIX + hashes[ends[inside]]
        yield length, starts, keys


def phrase_keys(phrases: pl.Series, secret: bytes) -> pl.DataFrame:
    """The `key` of each phrase that has a word, and the key of its `first` word."""
    words, hashes = _words(phrases, secret)
    positions = words["position"].to_numpy()
    firsts = words["position"].is_first_distinct().arg_true().to_numpy().astype(np.int64)
    keys = np.zeros(len(phrases), np.uint64)
    for _, starts, found in _runs(positions, hashes, firsts):
        keys[positions[starts]] = found
    return pl.DataFrame({"first": hashes[firsts], "key": keys[positions[firsts]]})


def _among(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
    # In order, the searches stay in the processor's cache however many keys are known.
    order, found = np.argsort(wanted), np.empty(len(wanted), bool)
    found[order] = known.take(np.searchsorted(known, wanted[order]), mode="clip") == wanted[order]
    return found


def find_phrases(
    texts: pl.Series, firsts: np.ndarray, keys: np.ndarray, secret: bytes
) -> pl.DataFrame:
    """The `position`, `key` and `phrase` of each match. `firsts` and `keys` are sorted."""
    found = [pl.DataFrame(schema={"position": pl.UInt32, "key": pl.UInt64, "phrase": pl.String})]
    if not len(keys):
        return found[0]
    words, hashes = _words(texts, secret)
    positions = words["position"].to_numpy()
    for length, starts, run in _runs(positions, hashes, np.flatnonzero(_among(hashes, firsts))):
        known = _among(run, keys)
        parts = [words["word"].gather(starts[known] + step) for step in range(length)]
        matches = pl.DataFrame({"position": positions[starts[known]], "key": run[known]})
        found.append(matches.with_columns(phrase=pl.concat_str(parts, separator=" ")))
    return pl.concat(found)
