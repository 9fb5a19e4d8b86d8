"""A stratified permutation test of many group gaps at once (Westfall and Young's max-T, 1993).

The null hypothesis is that, among people of one true class, group says nothing about the model's
output. A gap is the Cochran-Mantel-Haenszel sum: within each stratum, the group's total less what
its share of the people would give it. Differing base rates therefore cancel.
"""

from dataclasses import dataclass

import numpy as np

from mavuno.stats.bootstrap import Floats, Integers, Mask

# A stratum with twice this many people is shuffled once, then permuted in equal blocks. Each
# draw is still a uniformly random permutation, and its cost no longer depends on the people.
_FEWEST_BLOCKS = 1024
# Added to every variance. Without it, one false positive where 0.03 were expected scores 5.6, and
# such flukes would set a threshold that no real bias could pass.
_VARIANCE_FLOOR = 1.0
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Gap:
    """Draws of each pair's gap (the first is observed), and its variance under permutation."""

    totals: Floats
    variance: Floats
    weight: Floats  # the total over this is the difference between the two groups' means

    def __add__(self, other: "Gap") -> "Gap":
        totals, variance = self.totals + other.totals, self.variance + other.variance
        return Gap(totals, variance, self.weight + other.weight)

    def balanced_with(self, other: "Gap") -> "Gap":
        """A sum in which both differences in means count alike, however few people one rests on."""
        weight = self.weight + other.weight
        own, theirs = (2 * side.weight / np.maximum(weight, 1e-12) for side in (other, self))
        variance = own**2 * self.variance + theirs**2 * other.variance
        return Gap(own * self.totals + theirs * other.totals, variance, weight)

    @property
    def standardised(self) -> Floats:
        return self.totals / np.sqrt(self.variance + _VARIANCE_FLOOR)


def combine(*codes: Integers | Mask) -> Integers:
    """Dense codes for the distinct combinations of several non-negative codes."""
    joint, size = np.zeros(len(codes[0]), np.int64), 1
    for column in codes:
        width = int(column.max(initial=0)) + 1
        if size * width >= 2**62:
            joint, size = np.unique(joint, return_inverse=True)[1], len(joint)
        joint, size = joint * width + column, size * width
    return np.unique(joint, return_inverse=True)[1]


def first_rows(codes: Integers) -> Integers:
    """For dense codes, the first row that has each."""
    rows = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(rows, codes, np.arange(len(codes)))
    return rows


class _Stratum:
    """People who are exchangeable, and their permutations."""

    def __init__(
        self,
        members: Integers,
        cells: Integers,
        sides: tuple[Mask, Mask],
        permutations: int,
        rng: np.random.Generator,
    ) -> None:
        present, cell, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        by_size = np.argsort(sizes, kind="stable")  # the largest takes the incomplete last block
        self.members, self._cell = members, np.argsort(by_size)[cell]
        first, second = (side[:, present[by_size]].T.astype(np.float64) for side in sides)
        sizes = sizes[by_size]
        share = sizes @ first / np.maximum(sizes @ (first + second), 1)
        self._coefficients = first * (1 - share) - second * share
        self._spread = sizes @ self._coefficients**2
        self._shuffle = rng.permutation(len(members))
        self._block = max(1, len(members) // _FEWEST_BLOCKS)
        blocks = np.arange(len(members) // self._block, dtype=np.int16)
        self._orders = rng.permuted(np.tile(blocks, (permutations, 1)), axis=1)
        ends = np.minimum(np.cumsum(sizes)[:-1], len(blocks) * self._block - 1)
        self._cuts = np.divmod(ends, self._block)

    def gap(self, values: Floats) -> Gap:
        if not np.ptp(values):
            return Gap(np.zeros(1), np.zeros(1), self._spread)
        values = values - values.mean()
        observed = np.bincount(self._cell, values) @ self._coefficients
        blocks = self._orders.shape[1]
        shuffled = values[self._shuffle[: blocks * self._block]].reshape(blocks, -1)
        rest_of_block = np.cumsum(shuffled[:, ::-1], axis=1)[:, ::-1].copy()
        block, offset = self._cuts
        # Centred values sum to zero, so a gap is linear in the running total at each cell's end.
        steps = -np.diff(self._coefficients, axis=0)
        chunks = max(1, len(self._orders) * max(blocks, len(block)) // _CELLS_AT_ONCE)
        permuted = []
        for orders in np.array_split(self._orders, chunks):
            running = np.cumsum(rest_of_block[:, 0].take(orders), axis=1)
            permuted.append((running[:, block] - rest_of_block[orders[:, block], offset]) @ steps)
        totals = np.vstack([observed, *permuted])
        return Gap(totals, values.var(ddof=1) * self._spread, self._spread)


class Permutations:
    """Permutations of people within their true class, shared by all models and groups.

    `cells` are dense codes of the rows' attributes, and the masks, shaped (pairs, cells), mark
    each pair's two groups. Someone with many rows counts once: by the mean over their rows of one
    class and cell, chosen at random, and only against people with about as many such rows.
    """

    def __init__(
        self,
        classes: Integers,
        cells: Integers,
        people: Integers,
        sides: tuple[Mask, Mask],
        permutations: int,
        rng: np.random.Generator,
    ) -> None:
        self._part = combine(people, classes, cells)
        self._row = first_rows(self._part)
        shuffled = rng.permutation(len(self._row))
        chosen = np.sort(shuffled[np.unique(people[self._row[shuffled]], return_index=True)[1]])
        counts = np.bincount(self._part)
        size_band = np.log2(counts).astype(int)
        self._scale = np.sqrt(2.0**size_band) / counts
        stratum = combine(classes[self._row[chosen]], size_band[chosen])
        order = np.argsort(stratum, kind="stable")
        self._strata = [
            _Stratum(members, cells[self._row[members]], sides, permutations, rng)
            for members in np.split(chosen[order], np.cumsum(np.bincount(stratum))[:-1])
            if len(members) > 1
        ]
        self._shape = permutations + 1, len(sides[0])

    def gap(self, values: Floats | Mask, among: Mask | None = None) -> Gap:
        """Each pair's gap in `values`, over the true classes that `among` marks, or all."""
        by_part = np.bincount(self._part, values) * self._scale
        total = Gap(np.zeros(self._shape), *np.zeros((2, self._shape[1])))
        for stratum in self._strata:
            if among is None or among[self._row[stratum.members[0]]]:
                total += stratum.gap(by_part[stratum.members])
        return total


class MaximumTest:
    """Keeps each permutation's largest statistic, over every gap of an audit."""

    def __init__(self, permutations: int) -> None:
        self._largest = np.zeros(permutations)

    def add(self, gap: Gap, tested: Mask) -> Floats:
        """Count the tested pairs in, and return their observed statistics (NaN for the others)."""
        statistics = gap.standardised
        largest = np.abs(statistics[1:, tested]).max(axis=1, initial=0)
        self._largest = np.maximum(self._largest, largest)
        return np.where(tested, statistics[0], np.nan)

    def p_values(self, statistics: Floats) -> Floats:
        """The chance that a fair audit's worst gap is this large. Ask once every gap is in."""
        smaller = np.searchsorted(np.sort(self._largest), np.abs(statistics) - 1e-9)
        p_values = (1 + len(self._largest) - smaller) / (1 + len(self._largest))
        return np.where(np.isnan(statistics), np.nan, p_values)
