"""How far to trust each annotator, learnt from where annotators overlap.

The model is Dawid and Skene's (1979): each annotator has a confusion matrix. So that it stays
sound on few votes, each matrix is shrunk towards what the annotator's overall accuracy predicts,
and only items with several votes teach it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mavuno.stats.bootstrap import Floats

Codes = NDArray[np.int64]

_ROUNDS = 25
_ROUNDS_FOR_PAIRS = 10  # two votes cannot say which is wrong: more rounds only feed on guesses
_ACCURACY_PRIOR = 4.0  # votes' worth of belief that an annotator is as accurate as the others
_CONFUSION_PRIOR = 10.0  # votes' worth of belief, for each class, that errors are the usual ones
_WEIGHT_PRIOR = 5.0  # how firmly the weights of LLMs are held together


@dataclass(frozen=True)
class Ballots:
    """Votes as codes. An annotator's weights on one item sum to one."""

    item: Codes
    annotator: Codes
    label: Codes
    weight: Floats
    items: int
    annotators: int
    labels: int

    def where(self, keep: NDArray[np.bool_]) -> "Ballots":
        columns = (self.item[keep], self.annotator[keep], self.label[keep], self.weight[keep])
        return Ballots(*columns, self.items, self.annotators, self.labels)

    @cached_property
    def counts(self) -> Floats:
        """Votes by item and label."""
        cells = np.bincount(
            self.item * self.labels + self.label, self.weight, self.items * self.labels
        )
        return cells.reshape(self.items, self.labels).astype(float)

    @cached_property
    def voters(self) -> Floats:
        return self.counts.sum(axis=1).round()

    def evidence(self, confusion: Floats) -> Floats:
        """Each vote's log likelihood under each true label."""
        return (
            np.log(confusion).transpose(0, 2, 1)[self.annotator, self.label] * self.weight[:, None]
        )

    def by_item(self, values: Floats) -> Floats:
        return _sum_by(self.item, values, self.items)


def _sum_by(codes: Codes, values: Floats, size: int) -> Floats:
    return np.column_stack([np.bincount(codes, column, size) for column in values.T]).astype(float)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _confusions(ballots: Ballots, truth: Floats) -> Floats:
    """P(vote | true label) by annotator, from each vote's distribution over the true label."""
    k = ballots.labels
    cell = ballots.annotator * k + ballots.label
    seen = _sum_by(cell, truth * ballots.weight[:, None], ballots.annotators * k)
    seen = seen.reshape(ballots.annotators, k, k).transpose(0, 2, 1)
    right = np.eye(k)
    pooled = seen.sum(axis=0) + 2 * right + 1 / k
    pooled /= pooled.sum(axis=1, keepdims=True)
    by_class = seen.sum(axis=2)
    usual = (by_class @ pooled.diagonal() + pooled.diagonal().mean()) / (by_class.sum(axis=1) + 1)
    accuracy = (seen.trace(axis1=1, axis2=2) + _ACCURACY_PRIOR * usual) / (
        by_class.sum(axis=1) + _ACCURACY_PRIOR
    )
    odds_ratio = accuracy / (1 - accuracy) * (1 - usual) / usual
    expected = pooled * (1 + right * (odds_ratio[:, None, None] - 1))
    expected /= expected.sum(axis=2, keepdims=True)
    shrunk = seen + _CONFUSION_PRIOR * expected
    return shrunk / shrunk.sum(axis=2, keepdims=True)


def _log_prior(posterior: Floats) -> Floats:
    counts = posterior.sum(axis=0) + 1
    return np.log(counts / counts.sum())


def peer_scores(ballots: Ballots) -> Floats:
    """Log odds by item and label, with skill learnt from the voters' agreement with each other."""
    overlap = ballots.voters > 1
    shared = ballots.where(overlap[ballots.item])
    posterior = shared.counts / np.maximum(shared.voters, 1)[:, None]
    for _ in range(_ROUNDS if np.median(shared.voters[overlap]) > 2 else _ROUNDS_FOR_PAIRS):
        confusion = _confusions(shared, posterior[shared.item])
        prior = _log_prior(posterior[overlap])
        posterior = softmax(shared.by_item(shared.evidence(confusion)) + prior)
    return ballots.by_item(ballots.evidence(confusion)) + prior


def anchored_scores(ballots: Ballots, truth: Floats) -> Floats:
    """Log odds by item and label, with skill learnt from items whose `truth` row is not zero.

    LLMs share their mistakes, so their votes are not independent evidence. Each one's weight is
    fitted to predict the truth together with the others.
    """
    from scipy.optimize import minimize

    anchored = (truth.sum(axis=1) > 0) & (ballots.voters > 0)
    known = ballots.where(anchored[ballots.item])
    confusion = _confusions(known, truth[known.item])
    prior = _log_prior(truth[anchored])
    evidence, target = known.evidence(confusion), truth[anchored]
    position = (np.cumsum(anchored) - 1)[known.item]
    usual = 1 / np.sqrt(known.voters[anchored].mean())

    def loss(weights: Floats) -> tuple[float, Floats]:
        weighted = evidence * weights[known.annotator, None]
        predicted = softmax(_sum_by(position, weighted, len(target)) + prior)
        slopes = ((predicted - target)[position] * evidence).sum(axis=1)
        value = -(target * np.log(predicted + 1e-300)).sum()
        gradient = np.bincount(known.annotator, slopes, ballots.annotators)
        off = weights - usual
        return value + _WEIGHT_PRIOR * off @ off, gradient + 2 * _WEIGHT_PRIOR * off

    start = np.full(ballots.annotators, usual)
    weights = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x
    return ballots.by_item(ballots.evidence(confusion) * weights[ballots.annotator, None]) + prior
