"""Join signatures into groups of duplicates, in time and memory linear in their number."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mavuno.errors import InputError
from mavuno.text.duplicates.sketches import BAND_COLUMNS, SKETCH_COLUMNS, Rows, Sketches, overlap
from mavuno.text.kernels import kernel

THRESHOLD = 0.8
_LOWEST_THRESHOLD = 0.6  # below it, the bands miss too many pairs
_NEIGHBOURS = 8  # comparisons per text and bucket, so that a campaign is not quadratic
_CONTAINED = 0.85  # a retweet is cut in the middle of a word, so it is not wholly contained
_BANDS_AT_ONCE = 2  # each takes a core, and memory in proportion to the texts


def group(
    signatures: pl.DataFrame | pl.LazyFrame,
    threshold: float = THRESHOLD,
    among: NDArray[np.bool_] | None = None,
) -> Rows:
    """For each row, the lowest position among its exact and near duplicates, or its own.

    Duplicates of duplicates share a group, whatever the order of the rows. A LazyFrame
    is read one column at a time. Rows that are not `among` those to compare stay alone.
    """
    if not _LOWEST_THRESHOLD <= threshold <= 1:
        raise InputError(
            f"The similarity threshold is {threshold}. Choose one from {_LOWEST_THRESHOLD} to 1."
        )
    texts = _DistinctTexts(signatures.lazy(), among)
    sketches = texts.sketches()
    labels: Rows = np.arange(len(texts.rows), dtype=np.int32)
    bands = [texts.column(BAND_COLUMNS[-1])]
    with ThreadPoolExecutor(_BANDS_AT_ONCE) as pool:
        for first in range(0, len(BAND_COLUMNS), _BANDS_AT_ONCE):
            bands = [bands[-1], *map(texts.column, BAND_COLUMNS[first : first + _BANDS_AT_ONCE])]
            search = partial(_duplicates_in_buckets, labels, sketches, threshold)
            labels = joined(labels, *np.hstack(list(pool.map(search, bands[1:], bands))))
    labels = joined(labels, *_cut_retweets(texts, sketches))
    return texts.lowest_positions(labels)


class _DistinctTexts:
    """One row per `text_hash`, in the order of the hashes."""

    def __init__(self, signatures: pl.LazyFrame, among: NDArray[np.bool_] | None) -> None:
        self._signatures = signatures
        hashes = signatures.select("text_hash").collect().to_series()
        self._count = len(hashes)
        hashes = hashes if among is None else hashes.set(pl.Series(~among), None)
        with_words = hashes.is_not_null().arg_true().to_numpy()
        values = hashes.drop_nulls().to_numpy()
        order = np.argsort(values)
        self._copies = with_words[order]
        self._starts = np.flatnonzero(first_of_runs(values[order])).astype(np.int32)
        self.rows = np.minimum.reduceat(self._copies, self._starts)

    def column(self, name: str) -> NDArray[np.integer]:
        return self._read(name)[self.rows]

    def sketches(self) -> Sketches:
        """Read a few rows at a time, since all at once they would be held twice."""
        places = np.full(self._count, len(self.rows))  # copies go to a spare row
        places[self.rows] = np.arange(len(self.rows))
        sketches, start = np.empty((len(self.rows) + 1, len(SKETCH_COLUMNS)), np.uint64), 0
        for batch in self._signatures.select(SKETCH_COLUMNS).collect_batches():
            sketches[places[start : start + batch.height]] = batch.to_numpy(order="c")
            start += batch.height
        return sketches[:-1]

    def for_all_copies(self, name: str) -> NDArray[np.bool_]:
        return np.logical_and.reduceat(self._read(name)[self._copies], self._starts)

    def lowest_positions(self, labels: Rows) -> Rows:
        lowest = np.full(len(labels), self._count, self.rows.dtype)
        np.minimum.at(lowest, labels, self.rows)
        positions = np.arange(self._count)
        copies = np.diff(self._starts, append=len(self._copies))
        positions[self._copies] = np.repeat(lowest[labels], copies)
        return positions

    def _read(self, name: str) -> NDArray[np.integer]:
        return self._signatures.select(name).collect().to_series().to_numpy()


def _duplicates_in_buckets(
    labels: Rows, sketches: Sketches, threshold: float, band: Rows, tie_breaker: Rows
) -> Rows:
    """Two rows of positions: the similar pairs that are not yet in one group."""
    found = [np.empty((2, 0), np.int32)]
    for left, right in _bucket_mates(band, tie_breaker):
        apart = labels[left] != labels[right]
        left, right = left[apart], right[apart]
        close = overlap(sketches, left, right)[0] >= threshold
        found.append(np.stack([left[close], right[close]]))
    return np.hstack(found)


def _bucket_mates(buckets: Rows, tie_breaker: Rows) -> Iterator[tuple[Rows, Rows]]:
    """Pairs in one bucket: all of them in a small one, each row's next few in a large one."""
    keys = buckets.astype(np.uint64) << np.uint64(32) | np.arange(len(buckets), dtype=np.uint32)
    keys.sort()
    first = first_of_runs(keys >> np.uint64(32))
    rows = keys[~(first & np.roll(first, -1))].astype(np.uint32).view(np.int32)
    # Rows that also agree on a second band are the likeliest duplicates, so they sit side by side.
    both = buckets[rows].astype(np.uint64) << np.uint64(32) | tie_breaker[rows]
    rows = rows[np.argsort(both, kind="stable")]
    ordered = buckets[rows]
    for distance in range(1, _NEIGHBOURS + 1):
        same = ordered[:-distance] == ordered[distance:]
        yield rows[:-distance][same], rows[distance:][same]


def _cut_retweets(texts: _DistinctTexts, sketches: Sketches) -> tuple[Rows, Rows]:
    """Each retweet that ends in an ellipsis, with the closest whole text that opens like it."""
    is_cut = texts.for_all_copies("is_cut")
    table = pl.DataFrame({"opening": texts.column("opening")}).with_row_index("cut")
    cut = table.filter(is_cut)
    whole = table.filter(~is_cut).join(cut, on="opening", how="semi").sort("cut")
    pairs = cut.join(whole.group_by("opening").head(_NEIGHBOURS), on="opening", suffix="_from")
    jaccard, contained = overlap(
        sketches, *(pairs[end].to_numpy().astype(np.int32) for end in ("cut", "cut_from"))
    )
    best = (
        pairs.with_columns(contained=contained, jaccard=jaccard)
        .filter(pl.col("contained") >= _CONTAINED)
        .sort("contained", "jaccard", "cut_from", descending=True)
        .unique("cut", keep="first")
    )
    return best["cut"].to_numpy(), best["cut_from"].to_numpy()


def first_of_runs(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def joined(labels: Rows, left: Rows, right: Rows) -> Rows:
    """Group numbers, after merging the groups at each pair of positions."""
    if len(left) == 0:
        return labels
    ends = (labels[end].astype(np.int32) for end in (left, right))
    return _components(int(labels.max()) + 1, *ends)[labels]


@kernel
def _components(nodes: int, left: Rows, right: Rows) -> Rows:
    """Union-find. A node's parent is never above it, and components are numbered in order."""
    parents = np.arange(nodes, dtype=np.int32)
    for edge in range(len(left)):
        one, other = left[edge], right[edge]
        while parents[one] != parents[other]:  # Rem's algorithm, which shortens paths as it climbs
            if parents[one] < parents[other]:
                one, other = other, one
            above = parents[one]
            parents[one] = parents[other]
            one = above
    count = 0
    for node in range(nodes):
        is_root = parents[node] == node
        parents[node] = count if is_root else parents[parents[node]]
        count += is_root
    return parents
