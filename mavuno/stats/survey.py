"""Design-based means and shares by group, corrected for a machine's errors.

Variances are by Taylor linearisation, with clusters drawn with replacement within strata (Lumley
2010). The correction is the difference estimator of a two-phase sample (Särndal et al. 1992), with
the machine's weight tuned as in PPI++ (Angelopoulos, Duchi and Zrnic 2023).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, stdtrit

from mavuno.stats.bootstrap import Floats, Integers, Mask, ratio
from mavuno.stats.permutation import combine, first_rows


@dataclass(frozen=True)
class SurveyDesign:
    """Each row's cluster and group, as dense codes, and each cluster's stratum.

    `strata` lists every cluster of the sample, also those in which no row is.
    """

    clusters: Integers
    strata: Integers
    groups: Integers


@dataclass(frozen=True)
class Coding:
    """What is known of each row's value.

    `truth` is NaN unless a human gave it. The `sampled` rows were drawn at random to stand for
    those that have none, and any other row with a truth stands for itself alone.
    """

    weights: Floats  # 0 leaves a row out
    truth: Floats
    sampled: Mask
    machine: Floats  # a guess for every row, however poor; zeros if there is none

    @cached_property
    def doubted(self) -> Mask:
        """The sample, and the rows that it stands for."""
        return self.sampled | np.isnan(self.truth)

    @classmethod
    def complete(cls, weights: Floats, values: Floats) -> "Coding":
        """Values that need no correction. Rows without one are left out."""
        nothing = np.zeros(len(values))
        return cls(weights * ~np.isnan(values), np.nan_to_num(values), nothing > 0, nothing)


@dataclass(frozen=True)
class GroupMeans:
    """Arrays with an entry for each group. What cannot be estimated is NaN."""

    value: Floats
    standard_error: Floats
    low: Floats
    high: Floats
    coded: Floats  # the rows whose own value it rests on


def _sums(codes: Integers, values: Floats | Mask, size: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, values, size), np.float64)


class MeanEstimator:
    """Estimates any number of variables under one design."""

    def __init__(self, design: SurveyDesign) -> None:
        self._design, self._size = design, int(design.groups.max()) + 1
        self._part = combine(design.groups, design.clusters)  # a cluster's rows of one group
        row = first_rows(self._part)
        self._part_group, stratum = design.groups[row], design.strata[design.clusters[row]]
        self._layer = combine(self._part_group, stratum)  # a stratum's rows of one group
        part = first_rows(self._layer)
        self._layer_group = self._part_group[part]
        self._clusters = np.bincount(design.strata)[stratum[part]]

    def _total(self, coding: Coding, values: Floats | Mask) -> Floats:
        return _sums(self._design.groups, coding.weights * values, self._size)

    def _doubted_share(self, coding: Coding) -> Floats:
        whole = self._total(coding, np.ones(len(coding.truth)))
        return ratio(self._total(coding, coding.doubted), whole)

    def _count(self, rows: Mask) -> tuple[Floats, Floats]:
        """The clusters that hold these rows of each group, and the degrees of freedom."""
        parts = _sums(self._part, rows) > 0
        clusters = _sums(self._part_group, parts, self._size)
        strata = _sums(self._layer_group, _sums(self._layer, parts) > 0, self._size)
        return clusters, np.where(clusters > 1, np.maximum(clusters - strata, 1), np.nan)

    def _covariance(self, first: Floats, second: Floats) -> Floats:
        """Of two totals. A stratum's only cluster is set against the whole sample's mean."""
        a, b = (_sums(self._part, rows) for rows in (first, second))
        products, sum_a, sum_b = (_sums(self._layer, x) for x in (a * b, a, b))
        n = self._clusters
        centred = (products - sum_a * sum_b / n) * n / np.maximum(n - 1, 1)
        return _sums(self._layer_group, np.where(n > 1, centred, products), self._size)

    def _linearised(self, own: Floats, residuals: Floats, coding: Coding) -> tuple[Floats, Floats]:
        """The mean of `own`, with the sample's mean residual added to each row that is in doubt,
        and each row's part in the error of that mean."""
        weights, group, sampled = coding.weights, self._design.groups, coding.sampled
        whole, sample = self._total(coding, np.ones(len(own))), self._total(coding, sampled)
        share = self._doubted_share(coding)
        residuals = np.where(sampled, residuals, 0)
        shift = np.where(share > 0, ratio(self._total(coding, residuals), sample), 0)[group]
        values = own + np.where(coding.doubted, shift, 0)
        mean = ratio(self._total(coding, values), whole)
        second_phase = np.where(sampled, (residuals - shift) * ratio(share, sample)[group], 0)
        errors = weights * (ratio(values - mean[group], whole[group]) + second_phase)
        return mean, np.nan_to_num(errors)

    def _estimated(self, coding: Coding, trust: float) -> tuple[Floats, Floats]:
        guess = trust * coding.machine
        own = np.where(coding.doubted, guess, coding.truth)
        return self._linearised(own, coding.truth - guess, coding)

    def trust(self, coding: Coding) -> float:
        """The weight of the machine's guesses, from 0 to 1, that makes the variance least."""
        alone, helped = (self._estimated(coding, trust)[1] for trust in (0, 1))
        change = helped - alone
        noise = self._covariance(change, change).sum()
        gain = -self._covariance(alone, change).sum()
        return float(np.clip(gain / noise, 0, 1)) if noise > 1e-18 else 0.0

    def _most_gain(self, coding: Coding, variance: Floats) -> Floats:
        """How many rows one sampled row can be worth. Without this limit, a sample that happens
        to hold none of a rare class would seem very sure of it."""
        alone = self._estimated(coding, 0)[1]
        helped = np.fmax(ratio(self._covariance(alone, alone), variance), 1)
        return ratio(helped, self._doubted_share(coding) ** 2)

    def means(self, coding: Coding, trust: float = 0.0, *, shares: bool) -> GroupMeans:
        """With 95% intervals: Korn and Graubard's (1998) for `shares`, or else Student's."""
        value, errors = self._estimated(coding, trust)
        variance = np.maximum(self._covariance(errors, errors), 0)
        weighed, group = coding.weights > 0, self._design.groups
        guessed = self._total(coding, np.isnan(coding.truth)) > 0
        informative = weighed & (coding.sampled | ~guessed[group])
        clusters, degrees = self._count(informative)
        rows = _sums(group, informative, self._size)
        if not shares:
            reach = stdtrit(degrees, 0.975) * np.sqrt(variance)
            return GroupMeans(value, np.sqrt(variance), value - reach, value + reach, rows)
        # A small sample may hold none of the machine's rarer mistakes, so one is assumed.
        variance += np.where(guessed, trust**2 / np.maximum(rows, 1) ** 2, 0)
        value = value.clip(0, 1)
        spread = value * (1 - value)
        size = np.where((spread > 1e-12) & (variance > 1e-18), ratio(spread, variance), clusters)
        if guessed.any():
            size = np.where(guessed, np.fmin(size, rows * self._most_gain(coding, variance)), size)
        size *= (stdtrit(rows - 1, 0.975) / stdtrit(degrees, 0.975)) ** 2
        return GroupMeans(value, np.sqrt(variance), *_clopper_pearson(value, size), rows)


def _clopper_pearson(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    hits, misses = np.maximum(size * share, 1e-9), np.maximum(size * (1 - share), 1e-9)
    return betaincinv(hits, misses + 1, 0.025), betaincinv(hits + 1, misses, 0.975)
