"""The cluster bootstrap (Field and Welsh 2007), as one matrix product over per-person sums.

"Draws" are arrays whose first row is the observed figure and whose other rows are resamples.
"""

from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mavuno.stats.estimate import Estimate

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# Past this many people, they are assigned at random to this many units, which are resampled whole.
# Units are as independent as people, so intervals keep their width, while cost stops growing.
MOST_UNITS = 4096
_TAILS = np.array([[0.025], [0.975]])


@lru_cache(maxsize=2)
def _weights(units: int, resamples: int, seed: int) -> Floats:
    rng = np.random.default_rng([seed, 1])
    weights = np.ones((resamples + 1, units))
    for draw in weights[1:]:
        draw[:] = np.bincount(rng.integers(units, size=units), minlength=units)
    return weights


class Bootstrap:
    """Resamples of the people behind some rows. Figures drawn from one instance are paired."""

    def __init__(self, people: Integers, resamples: int = 1000, seed: int = 0) -> None:
        distinct, person = np.unique(people, return_inverse=True)
        self.units = min(len(distinct), MOST_UNITS)
        self.unit = np.random.default_rng(seed).permutation(len(distinct))[person] % MOST_UNITS
        self.weights = _weights(self.units, resamples, seed)

    def of_rows(self, chosen: Mask) -> "Bootstrap":
        """The same resamples, for figures that rest on only some of the rows."""
        part = copy(self)
        part.unit = self.unit[chosen]
        return part

    def by_unit(self, keys: Integers, size: int, values: Floats | Mask | None = None) -> Floats:
        """Each unit's count of rows, or sum of `values`, under each key: (units, size)."""
        totals = np.bincount(self.unit * size + keys, values, minlength=self.units * size)
        return totals.reshape(self.units, size).astype(np.float64)

    def tally(self, keys: Integers, size: int, *columns: Floats | Mask) -> Floats:
        """Draws of the count of rows, then of each column's sum, by key: (sums, draws, size)."""
        sums = np.hstack([self.by_unit(keys, size, column) for column in (None, *columns)])
        return (self.weights @ sums).reshape(len(self.weights), -1, size).transpose(1, 0, 2)

    def means(self, *columns: Floats | Mask) -> Floats:
        """Draws of each column's mean, one array after another: (columns, draws)."""
        totals = self.tally(np.zeros_like(self.unit), 1, *columns)[:, :, 0]
        return totals[1:] / totals[0]


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """A quotient that is NaN for 0/0 and infinite for x/0, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(numerator, denominator)


def estimates(draws: Floats, undefined: str = "undefined") -> list[Estimate]:
    """The percentile interval of each column. Resamples in which it is undefined are skipped."""
    lows = highs = np.full(draws.shape[1], np.nan)
    if len(draws) > 1:
        ordered = np.sort(draws[1:].T, axis=1)  # NaN sorts last
        defined = np.count_nonzero(~np.isnan(ordered), axis=1)
        ranks = np.rint(_TAILS * np.maximum(defined - 1, 0)).astype(int)
        lows, highs = np.take_along_axis(ordered, ranks.T, axis=1).T
    columns = zip(_rounded(draws[0]), _rounded(lows), _rounded(highs), strict=True)
    return [
        Estimate(None, reason=undefined)
        if value is None
        else (Estimate(value) if low == high else Estimate(value, low, high))
        for value, low, high in columns
    ]


def estimate(draws: Floats, undefined: str = "undefined") -> Estimate:
    return estimates(draws[:, None], undefined)[0]


def _rounded(values: Floats) -> list[float | None]:
    # Rounding hides the last bits, which depend on how many threads made the matrix product.
    kept = np.where(np.isfinite(values), np.round(values, 12) + 0.0, np.nan).tolist()
    return [None if value != value else value for value in kept]
