"""Rows whose label a model that never saw them confidently disputes."""

import numpy as np

from mavuno.stats.bootstrap import Floats, Integers, Mask, ratio

_OUTLYING_DEVIATIONS = 3


def disputed_classes(truth: Mask, probabilities: Floats) -> tuple[Integers, Floats]:
    """Confident learning (Northcutt et al. 2021), for one-hot labels shaped (rows, classes).

    A row is disputed when its likeliest class is not its label, and is at least as likely as that
    class is on average for its own rows. Returns those rows and their margins.
    """
    thresholds = ratio((probabilities * truth).sum(axis=0), truth.sum(axis=0))
    best, likeliest = probabilities.max(axis=1), probabilities.argmax(axis=1)
    margins = best - probabilities[truth]
    rows = np.flatnonzero((margins > 0) & (best >= thresholds[likeliest]))
    return rows, margins[rows]


def disputed_labels(truth: Mask, probabilities: Floats) -> tuple[Integers, Floats]:
    """The same for several labels a row, each as yes or no. A row takes its widest margin."""
    widest = np.zeros(len(truth))
    for given, stated in zip(truth.T, probabilities.T, strict=True):
        known = np.flatnonzero(~np.isnan(stated))
        places, margins = disputed_classes(
            np.column_stack([~given, given])[known], np.column_stack([1 - stated, stated])[known]
        )
        rows = known[places]
        widest[rows] = np.maximum(widest[rows], margins)
    rows = np.flatnonzero(widest)
    return rows, widest[rows]


def disputed_scores(truth: Floats, predicted: Floats) -> tuple[Integers, Floats]:
    """Rows whose residual is over three standard deviations from the mean one, and by how much."""
    residuals = truth - predicted
    distances = np.abs(residuals - residuals.mean())
    rows = np.flatnonzero(distances > _OUTLYING_DEVIATIONS * max(residuals.std(), 1e-9))
    return rows, distances[rows]
