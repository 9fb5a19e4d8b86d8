"""Group fairness for one class of one model, with an interval or a reason for every figure."""

from dataclasses import dataclass

import numpy as np

from mavuno.stats.bootstrap import Bootstrap, Floats, Integers, Mask, estimate, estimates, ratio
from mavuno.stats.estimate import TOO_SMALL, Estimate
from mavuno.stats.outcomes import Outcomes, outcome_codes
from mavuno.stats.ranking import Ranking

_NO_POSITIVES = "a group has no positive rows"
_NEVER_PREDICTED = "no one in the privileged group is predicted positive"


@dataclass(frozen=True)
class Groups:
    """Rows divided into levels, and the sets of levels to compare. Masks have a column a level."""

    codes: Integers  # each row's level
    population: Mask  # the levels that count: not the one for missing values
    subgroups: Mask  # (subgroups, levels): those that the fairness violation ranges over
    privileged: Mask  # (pairs, levels)
    protected: Mask  # (pairs, levels)


@dataclass(frozen=True)
class Gaps:
    """One pair of groups."""

    delta_xauc: Estimate
    disparate_impact: Estimate
    adjusted_disparate_impact: Estimate
    fairness_violation: Estimate  # over these two groups
    true_positive_gap: Estimate  # the privileged group's rate minus the protected group's
    false_positive_gap: Estimate


def disparate_impact(privileged: Outcomes, protected: Outcomes) -> Floats:
    """The protected group's rate of positive predictions over the privileged group's."""
    return ratio(protected.positive_rate, privileged.positive_rate)


def adjusted_disparate_impact(privileged: Outcomes, protected: Outcomes) -> Floats:
    """Disparate impact over the same ratio of true base rates: 1 for a perfect model."""
    base_rates = ratio(protected.base_rate, privileged.base_rate)
    adjusted = ratio(disparate_impact(privileged, protected), base_rates)
    return np.where(np.isfinite(base_rates) & (base_rates > 0), adjusted, np.nan)


def fairness_violation(subgroup_rates: Floats, overall_rate: Floats) -> Floats:
    """The largest gap between a subgroup's true-positive rate (the first axis) and the overall."""
    return np.abs(subgroup_rates - overall_rate).max(axis=0)


class GroupOutcomes:
    """One class's outcomes by level.

    A figure that rests on fewer than `fewest` people with (or without) the class is withheld.
    """

    def __init__(
        self, truth: Mask, predicted: Mask, groups: Groups, bootstrap: Bootstrap, fewest: int = 0
    ) -> None:
        levels = len(groups.population)
        keys = outcome_codes(truth, predicted).astype(np.intp) * levels + groups.codes
        by_unit = bootstrap.by_unit(keys, 4 * levels)
        draws = (bootstrap.weights @ by_unit).reshape(-1, 4, levels)
        self.by_level = Outcomes(draws.transpose(1, 0, 2))
        self._by_unit = Outcomes(by_unit.reshape(-1, 4, levels).transpose(1, 0, 2))
        self._overall = self.by_level.pooled(groups.population[None])
        self._groups, self._fewest = groups, fewest

    def violation(self) -> Estimate:
        enough = self._enough(self._by_unit.positives, self._groups.subgroups)
        if not enough.any():
            return Estimate(None, reason=TOO_SMALL)
        rates = self.by_level.pooled(self._groups.subgroups[enough]).recall
        return estimate(fairness_violation(rates.T, self._overall.recall[:, 0]), _NO_POSITIVES)

    def gaps(self, ranking: Ranking) -> list[Gaps]:
        """The figures for each pair of groups."""
        sides = self._groups.privileged, self._groups.protected
        first, second = (self.by_level.pooled(side) for side in sides)
        positives, negatives = (
            self._enough(counts, sides[0]) & self._enough(counts, sides[1])
            for counts in (self._by_unit.positives, self._by_unit.negatives)
        )
        delta_xauc = ranking.delta_xauc(self._groups.codes, *sides)
        adjusted = adjusted_disparate_impact(first, second)
        recalls = np.stack([first.recall, second.recall])
        false_positives = first.false_positive_rate - second.false_positive_rate
        columns = [
            _unless_few(delta_xauc, positives & negatives, f"{_NO_POSITIVES} or no negative ones"),
            estimates(disparate_impact(first, second), _NEVER_PREDICTED),
            _unless_few(adjusted, positives, f"{_NO_POSITIVES}, or {_NEVER_PREDICTED}"),
            _unless_few(
                fairness_violation(recalls, self._overall.recall), positives, _NO_POSITIVES
            ),
            _unless_few(recalls[0] - recalls[1], positives, _NO_POSITIVES),
            _unless_few(false_positives, negatives, "a group has no negative rows"),
        ]
        return [Gaps(*figures) for figures in zip(*columns, strict=True)]

    def rates(self, name: str) -> list[tuple[float, float] | None]:
        """An observed rate, such as `recall`, of both groups of each pair."""
        observed = Outcomes(self.by_level.counts[:, :1])
        sides = self._groups.privileged, self._groups.protected
        first, second = (getattr(observed.pooled(side), name)[0].round(12) for side in sides)
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return [None if np.isnan(pair).any() else pair for pair in pairs]

    def _enough(self, by_unit: Floats, members: Mask) -> Mask:
        return np.count_nonzero(by_unit @ members.T.astype(np.float64), axis=0) >= self._fewest


def _unless_few(draws: Floats, enough: Mask, undefined: str) -> list[Estimate]:
    withheld = Estimate(None, reason=TOO_SMALL)
    figures = zip(estimates(draws, undefined), enough, strict=True)
    return [figure if shown else withheld for figure, shown in figures]
