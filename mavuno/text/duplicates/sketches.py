"""A fixed-width signature for each text, from one hash of each 5-gram.

The sketch is a one-permutation MinHash (Li, Owen and Zhang, 2012) that keeps two bits per bin:
0 for an empty bin, else 1, 2 or 3 from its lowest hash. A post fills few of the bins, so its
sketch holds nearly every 5-gram and estimates similarity far better than a sample would.
"""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import pairwise
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mavuno.text.duplicates.shingles import comparable, first_of_runs, shingles

_BIN_BITS = 9
_BAND_BITS = 4
_HASHES_PER_BAND = 4
_OPENING = 60  # characters that a cut-off retweet must share with its original
_CHUNK = 1 << 16  # characters hashed at once, so that the arrays stay in the processor's cache
_CUT_RETWEET = r"(?s)^RT @.*(?:…|\.\.\.)\s*(?:<url>|https?://\S*)?\s*$"

SKETCH_COLUMNS = [f"sketch_{word}" for word in range(2 * (1 << _BIN_BITS) // 64)]
BAND_COLUMNS = [f"band_{band}" for band in range(1 << _BAND_BITS)]
SIGNATURE_COLUMNS = ["text_hash", "opening", "is_cut", *BAND_COLUMNS, *SKETCH_COLUMNS]

Sketches = NDArray[np.uint64]


def signatures(texts: pl.Series) -> pl.DataFrame:
    """One row of SIGNATURE_COLUMNS per text, 205 bytes wide, that depends on that text alone.

    `text_hash` is equal for exact duplicates, and null for a text with no words.
    """
    forms = comparable(texts)
    filled = forms.fill_null("").rechunk()
    hashes = np.empty(len(forms), np.uint64)
    bands = np.empty((len(forms), len(BAND_COLUMNS)), np.uint32)
    sketches = np.empty((len(forms), len(SKETCH_COLUMNS)), np.uint64)
    openings = np.empty(len(forms), np.uint32)
    for rows in _chunks(filled.str.len_chars().to_numpy()):
        chunk = filled.gather(rows).to_list()
        keys = shingles(chunk)
        digests = [blake2b(form.encode(), digest_size=8).digest() for form in chunk]
        hashes[rows] = np.frombuffer(b"".join(digests), ">u8")
        openings[rows] = [crc32(form[:_OPENING].encode()) for form in chunk]
        bands[rows] = _bands(keys, len(chunk))
        sketches[rows] = _sketches(keys, len(chunk))
    return pl.DataFrame(
        {
            "text_hash": pl.Series(hashes).scatter(forms.is_null().arg_true(), None),
            "opening": openings,
            "is_cut": texts.cast(pl.String).str.contains(_CUT_RETWEET).fill_null(False),
            **dict(zip(BAND_COLUMNS, bands.T, strict=True)),
            **dict(zip(SKETCH_COLUMNS, sketches.T, strict=True)),
        }
    )


def _chunks(lengths: NDArray[np.integer]) -> Iterator[NDArray[np.integer]]:
    """Positions of texts whose lengths are within a factor of two, a cacheful at a time."""
    order = np.argsort(lengths)
    costs = lengths[order] + 32  # even an empty text has a sketch
    batches = np.cumsum(costs, dtype=np.int64) // _CHUNK + np.log2(costs).astype(np.int64)
    starts = np.flatnonzero(first_of_runs(batches))
    return (order[start:stop] for start, stop in pairwise([*starts, len(order)]))


def _bands(keys: NDArray[np.uint64], rows: int) -> NDArray[np.uint32]:
    """For evenly spaced points of the hash range, the sum of the next few hashes of each text.

    Two texts agree on a band with a chance of about their similarity to the fourth power. Unlike
    bands of bins, these are never empty for a short text.
    """
    shift = np.uint64(32 - _BAND_BITS)
    sizes = np.bincount((keys >> shift).view(np.int64), minlength=rows << _BAND_BITS)
    ends = np.cumsum(sizes).reshape(rows, -1)
    points = ends - sizes.reshape(rows, -1)
    stop = np.minimum(points + _HASHES_PER_BAND, ends[:, -1:])
    start = np.maximum(stop - _HASHES_PER_BAND, points[:, :1])
    totals = np.zeros(len(keys) + 1, np.uint32)
    np.cumsum(keys.astype(np.uint32), out=totals[1:])
    return totals[stop] - totals[start]


def _sketches(keys: NDArray[np.uint64], rows: int) -> Sketches:
    bins = (keys >> np.uint64(32 - _BIN_BITS)).view(np.int64)
    lowest = first_of_runs(bins)
    values = np.zeros((rows, 1 << _BIN_BITS), np.uint8)
    values.ravel()[bins[lowest]] = keys[lowest].astype(np.uint16) % 3 + 1
    planes = [np.packbits(values & bit, axis=1) for bit in (1, 2)]
    return np.hstack(planes).view("<u8")


def overlap(left: Sketches, right: Sketches) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each pair of rows: the Jaccard similarity, and the share of `left` found in `right`."""
    half = left.shape[1] // 2
    in_left = left[:, :half] | left[:, half:]
    in_right = right[:, :half] | right[:, half:]
    differences = left ^ right
    both = in_left & in_right
    unequal = _bits(both & (differences[:, :half] | differences[:, half:]))
    # Different 5-grams in one bin get equal values a third of the time.
    shared = _bits(both) - 1.5 * unequal
    return shared / _bits(in_left | in_right), shared / _bits(in_left)


def _bits(words: NDArray[np.integer | np.bool_]) -> NDArray[np.int64]:
    return np.bitwise_count(words).sum(axis=1, dtype=np.int64)
