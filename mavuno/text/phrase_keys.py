"""Finds any of millions of short phrases in texts, in time that grows only with the texts.

A phrase is known by a hash of its first words, so case and punctuation do not matter, and a list
of private values can be kept without the values. The hashes take a secret, without which
nobody can try names or phone numbers against them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from hashlib import blake2b

import numpy as np
import polars as pl

WORD = r"[^\W_0-9]+|[0-9]+"
MOST_WORDS = 8  # a longer phrase is known by this many

_MOST_TABLE_BITS = 26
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


def _membership(known: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A test of hashes against sorted ones. A table of their first bits rules most out at once."""
    shift = np.uint64(64 - min(len(known).bit_length() + 5, _MOST_TABLE_BITS))
    table = np.zeros(1 << 64 - int(shift), bool)
    table[(known >> shift).view(np.int64)] = True

    def among(wanted: np.ndarray) -> np.ndarray:
        found = table[(wanted >> shift).view(np.int64)]
        likely = wanted[found]
        found[found] = known.take(np.searchsorted(known, likely), mode="clip") == likely
        return found

    return among


def find_phrases(
    texts: pl.Series, firsts: np.ndarray, keys: np.ndarray, secret: bytes
) -> pl.DataFrame:
    """The `position`, `key` and `phrase` of each match. `firsts` and `keys` are sorted."""
    found = [pl.DataFrame(schema={"position": pl.UInt32, "key": pl.UInt64, "phrase": pl.String})]
    if not len(keys):
        return found[0]
    from mavuno.text import splitting  # Numba is slow to import

    # Words are found and hashed once for each distinct piece between spaces.
    pieces, distinct, _ = splitting.split(texts)
    words, hashes = _words(distinct, secret)
    opening = np.searchsorted(words["position"].to_numpy(), np.arange(len(distinct) + 1))
    numbers = np.arange(len(words))
    rows, ids, _ = splitting.expand(pieces, opening, numbers, np.zeros_like(numbers))
    positions, is_key = rows.view(np.uint32), _membership(keys)
    possible = np.flatnonzero(_membership(firsts)(hashes)[ids])
    for length, starts, run in _runs(positions, hashes[ids], possible):
        known = is_key(run)
        parts = [words["word"].gather(ids[starts[known] + step]) for step in range(length)]
        matches = pl.DataFrame({"position": positions[starts[known]], "key": run[known]})
        found.append(matches.with_columns(phrase=pl.concat_str(parts, separator=" ")))
    return pl.concat(found)
