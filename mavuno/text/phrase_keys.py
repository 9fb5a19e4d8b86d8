"""Finds any of millions of short phrases in texts, in time that grows only with the texts.

A phrase is known by a hash of its first words, so case and punctuation do not matter, and a list
of private values can be kept without the values. The hashes take a secret, without which
nobody can try names or phone numbers against them.
"""

from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import polars as pl

from mavuno.text.columns import rewrite_beyond_ascii

WORD = r"[^\W_0-9]+|[0-9]+"
MOST_WORDS = 8  # a longer phrase is known by this many

_MARKS = r"[\W--[:ascii:]]+"
_MOST_TABLE_BITS = 26
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Words(NamedTuple):
    texts: pl.Series  # in lower case
    positions: np.ndarray  # the text that each word is in
    edges: np.ndarray  # its first byte there, and the one after its last
    hashes: np.ndarray


def _words(texts: pl.Series, secret: bytes) -> _Words:
    from mavuno.text.splitting import hashed_words  # Numba is slow to import

    plain = rewrite_beyond_ascii(texts.str.to_lowercase(), lambda t: t.str.replace_all(_MARKS, " "))
    seeds = np.frombuffer(blake2b(b"phrases", key=secret).digest(), np.uint64)
    return _Words(plain, *hashed_words(plain, seeds))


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
    if phrases.is_empty():
        return pl.DataFrame(schema={"first": pl.UInt64, "key": pl.UInt64})
    _, positions, _, hashes = _words(phrases, secret)
    firsts = np.flatnonzero(np.diff(positions, prepend=-1))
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


def find_keys(
    texts: pl.Series, firsts: np.ndarray, keys: np.ndarray, secret: bytes
) -> pl.DataFrame:
    """The `position`, `key` and `phrase` of each match. `firsts` and `keys` are sorted."""
    found = [pl.DataFrame(schema={"position": pl.UInt32, "key": pl.UInt64, "phrase": pl.String})]
    if not len(keys):
        return found[0]
    plain, positions, edges, hashes = _words(texts, secret)
    is_key, possible = _membership(keys), np.flatnonzero(_membership(firsts)(hashes))
    for length, starts, run in _runs(positions, hashes, possible):
        known = is_key(run)
        rows, start = positions[starts[known]].view(np.uint32), edges[starts[known], 0]
        size = edges[starts[known] + length - 1, 1] - start
        text = pl.lit(plain.gather(rows).cast(pl.Binary))
        typed = pl.select(text.bin.slice(pl.lit(start), pl.lit(size))).to_series()
        phrase = typed.cast(pl.String).str.extract_all(WORD).list.join(" ")
        found.append(pl.DataFrame({"position": rows, "key": run[known], "phrase": phrase}))
    return pl.concat(found)
