"""A fixed-width signature for each text, from one hash of each 5-gram.

The sketch is a one-permutation MinHash (Li, Owen and Zhang, 2012) that keeps two bits per bin:
0 for an empty bin, else 1, 2 or 3 from its lowest hash. A post fills few of the bins, so its
sketch holds nearly every 5-gram and estimates similarity far better than a sample would.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mavuno.text.duplicates.shingles import comparable
from mavuno.text.hashes import stable_hashes
from mavuno.text.kernels import Bytes, Offsets, kernel, utf8

_WIDTH = 5
_BIN_BITS = 9
_EMPTY = 0xFFFFFFFF
_BAND_BITS = 4
_HASHES_PER_BAND = 4
_OPENING = 60  # characters that a cut-off retweet must share with its original
_CUT_RETWEET = r"(?s)^RT @.*(?:…|\.\.\.)\s*(?:<url>|https?://\S*)?\s*$"

SKETCH_COLUMNS = [f"sketch_{word}" for word in range(2 * (1 << _BIN_BITS) // 64)]
BAND_COLUMNS = [f"band_{band}" for band in range(1 << _BAND_BITS)]
SIGNATURE_COLUMNS = ["text_hash", "opening", "is_cut", *BAND_COLUMNS, *SKETCH_COLUMNS]

Sketches = NDArray[np.uint64]
Hashes = NDArray[np.uint32]
Rows = NDArray[np.integer]


def signatures(texts: pl.Series) -> pl.DataFrame:
    """One row of SIGNATURE_COLUMNS per text, 205 bytes wide, that depends on that text alone.

    `text_hash` is equal for exact duplicates, and null for a text with no words.
    """
    forms = comparable(texts)
    bands = np.empty((len(forms), len(BAND_COLUMNS)), np.uint32)
    sketches = np.zeros((len(forms), len(SKETCH_COLUMNS)), np.uint64)
    openings = np.empty(len(forms), np.uint32)
    _sign(*utf8(forms), bands, sketches, openings)
    hashes = stable_hashes(forms.fill_null(""), ">")
    return pl.DataFrame(
        {
            "text_hash": pl.Series(hashes).scatter(forms.is_null().arg_true(), None),
            "opening": openings,
            "is_cut": texts.cast(pl.String).str.contains(_CUT_RETWEET).fill_null(False),
            **dict(zip(BAND_COLUMNS, bands.T, strict=True)),
            **dict(zip(SKETCH_COLUMNS, sketches.T, strict=True)),
        }
    )


def similarity(left: pl.Series, right: pl.Series) -> NDArray[np.float64]:
    """The exact Jaccard similarity of each pair of texts. It is 0 where either has no words."""
    scores = np.zeros(len(left))
    for row, forms in enumerate(zip(comparable(left), comparable(right), strict=True)):
        if all(forms):
            ours, theirs = (
                {f[at : at + _WIDTH] for at in range(max(len(f) - _WIDTH, 0) + 1)} for f in forms
            )
            scores[row] = len(ours & theirs) / len(ours | theirs)
    return scores


@kernel
def _decode(text: Bytes, letters: Hashes) -> int:
    """Write the code points, and count them. Zeros pad a short text to one 5-gram."""
    count = 0
    for byte in text:
        if byte >> 6 == 2:
            letters[count - 1] = letters[count - 1] << 6 | byte & 0x3F
        else:
            letters[count] = byte if byte < 0x80 else byte & (0x1F if byte < 0xE0 else 0x0F)
            count += 1
    letters[count:_WIDTH] = 0
    return max(count, _WIDTH)


@kernel
def _hash(letters: Hashes, start: int, width: int) -> np.uint32:
    value = np.uint32(0)
    for at in range(width):
        value = np.uint32(value * np.uint32(0x9E3779B1) + letters[np.uint64(start + at)])
    # MurmurHash3's finaliser
    value = np.uint32((value ^ value >> np.uint32(16)) * np.uint32(0x85EBCA6B))
    value = np.uint32((value ^ value >> np.uint32(13)) * np.uint32(0xC2B2AE35))
    return np.uint32(value ^ value >> np.uint32(16))


@kernel
def _sign(text: Bytes, ends: Offsets, bands: Hashes, sketches: Sketches, openings: Hashes) -> None:
    """A band is the sum of the next few filled bins after one of evenly spaced points.

    Two texts agree on it with a chance of about their similarity to the fourth power.
    """
    half, one = sketches.shape[1] // 2, np.uint64(1)
    letters, grams = np.empty(len(text) + _WIDTH, np.uint32), np.empty(len(text) + 1, np.uint32)
    lowest, in_order = (
        np.full(1 << _BIN_BITS, _EMPTY, np.uint32),
        np.empty(1 << _BIN_BITS, np.uint32),
    )
    filled, points = np.zeros(half, np.uint64), np.zeros(bands.shape[1] + 1, np.int64)
    for row in range(len(openings)):
        length = _decode(text[ends[row] : ends[row + 1]], letters)
        openings[row] = _hash(letters, 0, min(length, _OPENING))
        for at in range(length - _WIDTH + 1):  # a loop of its own, so that it is vectorised
            grams[at] = _hash(letters, at, _WIDTH)
        for value in grams[: length - _WIDTH + 1]:
            slot = np.uint64(value >> 32 - _BIN_BITS)
            lowest[slot] = min(lowest[slot], value)
            filled[slot >> np.uint64(6)] |= one << (slot & np.uint64(63))
        count = points[:] = 0
        for word in range(half):
            left, low, high = filled[word], np.uint64(0), np.uint64(0)
            while left:
                bit = left & ~(left - one)
                slot = np.uint64(64 * word + _bits(bit - one))
                value = in_order[count] = lowest[slot]
                code = np.uint64((value & 0xFFFF) % 3 + 1)
                low, high = low | bit * (code & one), high | bit * (code >> one)
                points[(value >> 32 - _BAND_BITS) + 1] += 1
                lowest[slot], left, count = _EMPTY, left ^ bit, count + 1
            sketches[row, word], sketches[row, half + word], filled[word] = low, high, 0
        for band in range(bands.shape[1]):
            stop = min(points[band] + _HASHES_PER_BAND, count)
            bands[row, band] = 0
            for at in range(max(stop - _HASHES_PER_BAND, 0), stop):
                bands[row, band] += in_order[at]
            points[band + 1] += points[band]


@kernel
def overlap(sketches: Sketches, left: Rows, right: Rows) -> NDArray[np.float64]:
    """For pairs of rows: the Jaccard similarities, then the shares of `left` found in `right`."""
    scores, half = np.empty((2, len(left))), sketches.shape[1] // 2
    for pair in range(len(left)):
        one, other = sketches[left[pair]], sketches[right[pair]]
        both = either = own = unequal = 0
        for low in range(half):
            high = low + half
            ours, theirs = one[low] | one[high], other[low] | other[high]
            both += _bits(ours & theirs)
            either += _bits(ours | theirs)
            own += _bits(ours)
            unequal += _bits(ours & theirs & (one[low] ^ other[low] | one[high] ^ other[high]))
        # Different 5-grams in one bin get equal values a third of the time.
        shared = both - 1.5 * unequal
        scores[0, pair], scores[1, pair] = shared / either, shared / own
    return scores


@kernel
def _bits(word: np.uint64) -> int:
    count = 0
    while word:  # the compiler makes this one instruction
        word &= word - np.uint64(1)
        count += 1
    return count
