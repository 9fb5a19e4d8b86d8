"""AUC and cross-group AUC from one sort.

Their resamples reweight each row's placement value (DeLong et al. 1988; Obuchowski 1997 for
clustered rows), which is the first-order term of recomputing them and needs no second sort.
"""

import numpy as np

from mavuno.stats.bootstrap import Bootstrap, Floats, Integers, Mask


class _Side:
    """The positives or the negatives, in score order, placed among the other side."""

    def __init__(self, rows: Integers, others: Integers, scores: Floats, unit: Integers) -> None:
        self.rows, self.unit = rows, unit[rows]
        own, rivals = scores[rows], scores[others]
        self.below = np.searchsorted(rivals, own, side="left")
        self.not_above = np.searchsorted(rivals, own, side="right")

    def placements(self, chosen: Integers, rivals: Mask) -> Floats:
        """The share of the chosen rivals that each chosen row outscores, ties counting half."""
        passed = np.zeros(len(rivals) + 1, dtype=np.int32)
        np.cumsum(rivals, out=passed[1:], dtype=np.int32)
        outscored = passed.take(self.below.take(chosen)) + passed.take(self.not_above.take(chosen))
        return outscored / (2.0 * passed[-1])


class Ranking:
    """One model's scores for one class. Higher scores mean "positive"."""

    def __init__(self, truth: Mask, scores: Floats, bootstrap: Bootstrap) -> None:
        order = np.argsort(scores)
        positives, negatives = order[truth[order]], order[~truth[order]]
        self._positives = _Side(positives, negatives, scores, bootstrap.unit)
        self._negatives = _Side(negatives, positives, scores, bootstrap.unit)
        self._bootstrap = bootstrap

    def auc(self) -> Floats:
        """Draws of P(a positive outscores a negative), ties counting half."""
        value, influence = self._cross_auc(*self._everyone())
        return np.clip(value + self._bootstrap.weights @ influence, 0, 1)

    def delta_xauc(self, codes: Integers, privileged: Mask, protected: Mask) -> Floats:
        """Draws of ΔxAUC (Kallus and Zhou 2019), a column for each pair of groups.

        It is P(a privileged positive outscores a protected negative) minus P(a protected
        positive outscores a privileged negative). `codes` gives each row's level, and the masks,
        shaped (pairs, levels), say which levels make up each group.
        """
        of_positives, of_negatives = codes[self._positives.rows], codes[self._negatives.rows]
        values = np.empty(len(privileged))
        influences = np.empty((len(privileged), self._bootstrap.units))
        for pair, (first, second) in enumerate(zip(privileged, protected, strict=True)):
            ahead = self._cross_auc(first.take(of_positives), second.take(of_negatives))
            behind = self._cross_auc(second.take(of_positives), first.take(of_negatives))
            values[pair], influences[pair] = ahead[0] - behind[0], ahead[1] - behind[1]
        return np.clip(values + self._bootstrap.weights @ influences.T, -1, 1)

    def placements(self) -> Floats:
        """For each row, the share of the other side that it outscores."""
        positives, negatives = self._everyone()
        shares = np.zeros(len(positives) + len(negatives))
        if len(positives) and len(negatives):
            for side, rivals in ((self._positives, negatives), (self._negatives, positives)):
                shares[side.rows] = side.placements(np.arange(len(side.rows)), rivals)
        return shares

    def _everyone(self) -> tuple[Mask, Mask]:
        return np.ones(len(self._positives.rows), bool), np.ones(len(self._negatives.rows), bool)

    def _cross_auc(self, positives: Mask, negatives: Mask) -> tuple[float, Floats]:
        """The AUC of some positives against some negatives, and each unit's influence on it."""
        units = self._bootstrap.units
        high, low = np.flatnonzero(positives), np.flatnonzero(negatives)
        if not len(high) or not len(low):
            return np.nan, np.zeros(units)
        wins = self._positives.placements(high, negatives)
        upsets = self._negatives.placements(low, positives)
        value = float(wins.mean())
        gains = np.bincount(self._positives.unit.take(high), wins - value, units) / len(high)
        losses = np.bincount(self._negatives.unit.take(low), upsets - (1 - value), units) / len(low)
        return value, gains - losses
