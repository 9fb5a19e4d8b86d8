"""The loops that cut texts into words, over the bytes of a whole column."""

import numpy as np
import polars as pl
import pyarrow as pa

from mavuno.text.kernels import Bytes, Offsets, kernel, utf8

_SPACE = ord(" ")
_IS_LETTER = np.array([chr(byte).isalpha() and byte < 128 for byte in range(256)])
_IS_STOP = np.array([chr(byte) in ",.!?;" for byte in range(256)])
_WORD_KIND = np.array([b > 127 or 2 * chr(b).isdigit() or chr(b).isalpha() for b in range(256)])
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def split(texts: pl.Series) -> tuple[np.ndarray, pl.Series, np.ndarray]:
    """Cuts at spaces, and cuts the stops off a plain word.

    Returns each piece's row, first byte and place among the distinct pieces; those; and which of
    them are sure to be one token.
    """
    data, offsets = utf8(texts)
    pieces = np.empty((len(data), 4), np.int32)  # pages that are never written cost nothing
    pieces = pieces[: _cut(data, offsets, pieces)]
    joined, ends, whole = _number(data, offsets, pieces)
    buffers = pa.py_buffer(ends), pa.py_buffer(joined)
    return pieces, pl.Series(pa.LargeStringArray.from_buffers(len(whole), *buffers)), whole


@kernel
def _cut(data: Bytes, offsets: Offsets, pieces: np.ndarray) -> int:
    """Writes each piece's row, first byte, size, and whether it is one token. Counts them."""
    count = 0
    for row in range(len(offsets) - 1):
        at, stop, stops_end = offsets[row], offsets[row + 1], 0
        while at < stop:
            end, is_whole = at + 1, True
            if data[at] != _SPACE:
                if at >= stops_end:
                    end = at
                    while end < stop and _IS_LETTER[data[end]]:
                        end += 1
                    stops_end = end
                    while stops_end < stop and _IS_STOP[data[stops_end]]:
                        stops_end += 1
                    is_whole = end > at and (stops_end == stop or data[stops_end] == _SPACE)
                    while not is_whole and end < stop and data[end] != _SPACE:
                        end += 1
                pieces[count, 0], pieces[count, 1] = row, at - offsets[row]
                pieces[count, 2], pieces[count, 3] = end - at, is_whole
                count += 1
            at = end
    return count


@kernel
def _number(data: Bytes, offsets: Offsets, pieces: np.ndarray) -> tuple[Bytes, Offsets, np.ndarray]:
    """Replaces each piece's size by its place among the distinct ones, which it returns."""
    most = len(pieces) + 1
    joined, ends = np.empty(len(data), np.uint8), np.empty(most, np.int64)
    hashes, whole = np.empty(most, np.uint64), np.empty(most, np.bool_)
    table, seen, ends[0] = np.zeros(1 << int(np.log2(most) + 1.2), np.int32), 0, 0
    for piece in range(len(pieces)):
        at, size, digest = (
            offsets[pieces[piece, 0]] + pieces[piece, 1],
            pieces[piece, 2],
            _FNV_START,
        )
        for place in range(at, at + size):
            digest = (digest ^ data[place]) * _FNV_PRIME
        slot = np.int64((digest ^ digest << np.uint64(29)) >> np.uint64(32)) & (len(table) - 1)
        while table[slot] and hashes[table[slot] - 1] != digest:
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            hashes[seen], whole[seen], ends[seen + 1] = digest, pieces[piece, 3], ends[seen] + size
            for place in range(size):
                joined[ends[seen] + place] = data[at + place]
            table[slot] = seen = seen + 1
        pieces[piece, 2] = table[slot] - 1
    return joined[: ends[seen]], ends[: seen + 1], whole[:seen]


@kernel
def expand(
    pieces: np.ndarray, firsts: Offsets, form_ids: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each token's row, form and first byte. A distinct piece's forms start at its `firsts`."""
    total = 0
    for number in pieces[:, 2]:
        total += firsts[number + 1] - firsts[number]
    rows, ids, offsets = (
        np.empty(total, np.int32),
        np.empty(total, np.intp),
        np.empty(total, np.int32),
    )
    token = 0
    for piece in range(len(pieces)):
        at, number = pieces[piece, 1], pieces[piece, 2]
        for place in range(firsts[number], firsts[number + 1]):
            rows[token], ids[token], offsets[token] = pieces[piece, 0], form_ids[place], at
            token, at = token + 1, at + sizes[form_ids[place]]
    return rows, ids, offsets


def hashed_words(texts: pl.Series, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each run of letters or of digits: its row, its bytes there, and a hash that takes the seeds.

    Every character outside ASCII counts as a letter.
    """
    data, offsets = utf8(texts)
    rows, edges = np.empty(len(data) + 1, np.int32), np.empty((len(data) + 1, 2), np.int32)
    hashes = np.empty(len(data) + 1, np.uint64)
    count = _hash_words(data, offsets, seeds, rows, edges, hashes)
    return rows[:count], edges[:count], hashes[:count]


@kernel
def _hash_words(
    data: Bytes,
    offsets: Offsets,
    seeds: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    hashes: np.ndarray,
) -> int:
    """Every byte writes its word so far, which is faster than asking whether the word has ended."""
    count, seed = np.uint64(0), seeds[0]
    for row in range(len(offsets) - 1):
        text, first, before, start, digest = (
            data[offsets[row] : offsets[row + 1]],
            count,
            0,
            0,
            seed,
        )
        for at in range(len(text)):
            kind = _WORD_KIND[text[at]]
            is_new = kind != before
            count += np.uint64(is_new & (before > 0))
            start, digest, before = at if is_new else start, seed if is_new else digest, kind
            digest = (digest ^ text[at]) * _FNV_PRIME
            edges[count, 0], edges[count, 1], hashes[count] = start, at + 1, digest
        count += np.uint64(before > 0)
        rows[first:count] = row
    for word in range(count):
        for key in seeds[1:4]:
            mixed = (hashes[word] ^ key) * np.uint64(0x9E3779B97F4A7C15)
            hashes[word] = mixed ^ mixed >> np.uint64(32)
    return int(count)
