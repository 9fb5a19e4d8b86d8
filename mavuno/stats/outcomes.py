"""The four cells of a confusion matrix, and every rate that follows from them."""

from dataclasses import dataclass

import numpy as np

from mavuno.stats.bootstrap import Floats, Integers, Mask, ratio


def outcome_codes(truth: Mask, predicted: Mask) -> Integers:
    """0 for a true negative, 1 a false positive, 2 a false negative, 3 a true positive."""
    return 2 * truth.astype(np.int8) + predicted


def f1_of(hits: Floats, positives: Floats, predicted: Floats) -> Floats:
    return ratio(2 * hits, positives + predicted)


@dataclass(frozen=True)
class Outcomes:
    """Counts shaped (4, draws, columns), in the order of `outcome_codes`.

    A column is a class or a group. A rate with nothing to divide by is NaN.
    """

    counts: Floats

    def pooled(self, members: Mask) -> "Outcomes":
        """New columns, each the sum of the columns that a row of `members` marks."""
        return Outcomes(self.counts @ members.T.astype(np.float64))

    @property
    def positives(self) -> Floats:
        return self.counts[2] + self.counts[3]

    @property
    def negatives(self) -> Floats:
        return self.counts[0] + self.counts[1]

    @property
    def predicted(self) -> Floats:
        return self.counts[1] + self.counts[3]

    @property
    def rows(self) -> Floats:
        return self.positives + self.negatives

    @property
    def precision(self) -> Floats:
        return ratio(self.counts[3], self.predicted)

    @property
    def recall(self) -> Floats:
        """The true-positive rate."""
        return ratio(self.counts[3], self.positives)

    @property
    def false_positive_rate(self) -> Floats:
        return ratio(self.counts[1], self.negatives)

    @property
    def f1(self) -> Floats:
        return f1_of(self.counts[3], self.positives, self.predicted)

    @property
    def positive_rate(self) -> Floats:
        return ratio(self.predicted, self.rows)

    @property
    def base_rate(self) -> Floats:
        return ratio(self.positives, self.rows)
