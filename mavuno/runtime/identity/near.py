"""Pairs of nearly equal texts between two tables, from their sketches, in linear time."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from mavuno.runtime.identity.marks import SKETCH, SKETCH_BITS

_ALL_PAIRS = 2_000_000  # up to so many, every pair is compared
_BANDS = 24
_BAND_BYTES = 4
_PER_BUCKET = 4  # so that a campaign of like texts is not quadratic
_AT_ONCE = 250_000


def similarity(left: pl.DataFrame, right: pl.DataFrame, pairs: pl.DataFrame) -> pl.Series:
    """For the positions `left` and `right`, an estimate of the share of letter triples in common.

    It is the Jaccard similarity, with each set's size by linear counting (Whang et al., 1990).
    """
    one, other = (
        side.select(*SKETCH, "letters")[pairs[name]].fill_null(0).to_numpy().astype(np.uint64)
        for name, side in (("left", left), ("right", right))
    )

    def size(sketches: np.ndarray) -> np.ndarray:
        bits = np.bitwise_count(sketches[:, :-1]).sum(axis=1)
        return -np.log(1 - bits / (SKETCH_BITS + 1))

    either = np.maximum(size(one | other), 1e-9)
    shorter, longer = np.minimum(one[:, -1], other[:, -1]), np.maximum(one[:, -1], other[:, -1])
    jaccard = (size(one) + size(other) - either) / either
    return pl.Series("similarity", np.minimum(jaccard, shorter / np.maximum(longer, 1)))


def near_pairs(left: pl.DataFrame, right: pl.DataFrame, least: float) -> pl.DataFrame:
    """The positions `left` and `right`, and `similarity`, of pairs that are at least so similar."""
    found = [pl.DataFrame(schema={"left": pl.UInt32, "right": pl.UInt32, "similarity": pl.Float64})]
    for candidates in _candidates(left, right) if left.height and right.height else ():
        one, other = left["letters"][candidates["left"]], right["letters"][candidates["right"]]
        alike_in_length = (one * (least - 1e-9) <= other) & (other * (least - 1e-9) <= one)
        for pairs in candidates.filter(alike_in_length).iter_slices(_AT_ONCE):
            scored = pairs.with_columns(similarity(left, right, pairs))
            found.append(scored.filter(pl.col("similarity") >= least))
        found = [pl.concat(found).unique(["left", "right"])]
    return found[0].sort("left", "right")


def _candidates(left: pl.DataFrame, right: pl.DataFrame) -> Iterator[pl.DataFrame]:
    if left.height * right.height <= _ALL_PAIRS:
        positions = left.select(left=pl.int_range(pl.len(), dtype=pl.UInt32))
        yield positions.join(
            right.select(right=pl.int_range(pl.len(), dtype=pl.UInt32)), how="cross"
        )
        return
    # An edit flips few bits, so some of these samples of the sketch are the same after it.
    sketches = [
        np.ascontiguousarray(side.select(SKETCH).fill_null(0).to_numpy()).view(np.uint8)
        for side in (left, right)
    ]
    for band in range(_BANDS):
        turn, start = divmod(band * _BAND_BYTES, SKETCH_BITS // 8)
        sample = (start + np.arange(_BAND_BYTES)) * (1, 3, 9)[turn] % (SKETCH_BITS // 8)
        one, other = (
            pl.DataFrame({"band": np.ascontiguousarray(sketch[:, sample]).view("<u4").ravel()})
            .with_row_index(name)
            .filter(pl.col("band") != 0)
            for name, sketch in zip(("left", "right"), sketches, strict=True)
        )
        crowded = other.filter(pl.col("band").is_duplicated())
        extra = crowded.filter(pl.int_range(pl.len()).over("band") >= _PER_BUCKET)
        yield one.join(other.join(extra, on="right", how="anti"), on="band").drop("band")
