"""Performance figures as bootstrap draws, with scikit-learn's definitions.

Classes are columns: `truth` and `predicted` are boolean and `scores` real, all (rows, classes).
A score is NaN where nobody judged the row for that class, and the row then counts only for others.
"""

from collections.abc import Iterator

import numpy as np

from mavuno.stats.bootstrap import Bootstrap, Floats, Integers, Mask, ratio
from mavuno.stats.outcomes import Outcomes, f1_of, outcome_codes
from mavuno.stats.ranking import Ranking

CALIBRATION_BINS = 10


def class_outcomes(truth: Mask, predicted: Mask, bootstrap: Bootstrap) -> Outcomes:
    """One class against the rest, for each class."""
    codes = outcome_codes(truth, predicted)
    return Outcomes(np.stack([bootstrap.tally(column, 4)[0].T for column in codes.T], axis=-1))


def macro_average(rates: Floats, present: Mask | None = None) -> Floats:
    """The mean over the last axis, where the rate is defined.

    Given the classes that are `present`, it is over those, and an undefined rate counts as 0.
    """
    present = ~np.isnan(rates) if present is None else present
    return ratio(np.nan_to_num(rates).sum(axis=-1), present.sum(axis=-1))


def averaged(outcomes: Outcomes) -> dict[str, Floats]:
    """Macro and support-weighted precision, recall and F1."""
    support, present = outcomes.positives, ~np.isnan(outcomes.f1)
    draws = {}
    for name in ("precision", "recall", "f1"):
        rates = np.nan_to_num(getattr(outcomes, name))
        draws[f"macro_{name}"] = macro_average(rates, present)
        draws[f"weighted_{name}"] = ratio((rates * support).sum(axis=1), support.sum(axis=1))
    return draws


def accuracy(truth: Mask, predicted: Mask, bootstrap: Bootstrap) -> Floats:
    """The share of rows with every class right."""
    return bootstrap.means((truth == predicted).all(axis=1))[0]


def _judged(
    truth: Mask, scores: Floats, bootstrap: Bootstrap
) -> Iterator[tuple[Mask, Floats, Bootstrap]]:
    """Each class, on the rows that have a score for it."""
    for own, given in zip(truth.T, scores.T, strict=True):
        known = ~np.isnan(given)
        yield own[known], given[known], bootstrap.of_rows(known)


def class_aucs(truth: Mask, scores: Floats, bootstrap: Bootstrap) -> Floats:
    """Each class's AUC against the rest. It is NaN unless there are rows on both sides."""
    return np.column_stack([Ranking(*own).auc() for own in _judged(truth, scores, bootstrap)])


def regression(truth: Floats, predicted: Floats, bootstrap: Bootstrap) -> dict[str, Floats]:
    """MSE, RMSE and Pearson's r, which is NaN when either side is constant."""
    x, y = _centred(truth), _centred(predicted)
    mse, mx, my, xx, yy, xy = bootstrap.means((truth - predicted) ** 2, x, y, x * x, y * y, x * y)
    spread = np.sqrt(np.maximum((xx - mx**2) * (yy - my**2), 0))
    return {"r": np.clip(ratio(xy - mx * my, spread), -1, 1), "rmse": np.sqrt(mse), "mse": mse}


def _centred(values: Floats) -> Floats:
    return values - values.mean() if np.ptp(values) else np.zeros_like(values)


def brier(truth: Mask, probabilities: Floats, bootstrap: Bootstrap) -> Floats:
    """The mean squared error of the probabilities, over rows and classes."""
    return bootstrap.means(np.nanmean((probabilities - truth) ** 2, axis=1))[0]


def _bins(probabilities: Floats) -> Integers:
    return np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


def calibration_error(happened: Mask, probabilities: Floats, bootstrap: Bootstrap) -> Floats:
    """Expected calibration error over equal-width bins (Naeini et al. 2015), columns pooled."""
    tallies = [
        own.tally(_bins(stated), CALIBRATION_BINS, stated - outcome)
        for outcome, stated, own in _judged(happened, probabilities, bootstrap)
    ]
    counts, gaps = np.sum(tallies, axis=0)
    return np.abs(gaps).sum(axis=1) / counts.sum(axis=1)


def reliability(happened: Mask, probabilities: Floats) -> list[tuple[float, float, int]]:
    """For each bin in use: the mean probability, the share that happened, and the count."""
    known = ~np.isnan(probabilities)
    bins = _bins(probabilities[known])
    stated, seen, counts = (
        np.bincount(bins, weights) for weights in (probabilities[known], happened[known], None)
    )
    return [
        (float(stated[i] / counts[i]), float(seen[i] / counts[i]), int(counts[i]))
        for i in np.flatnonzero(counts)
    ]


def confusion(truth: Mask, predicted: Mask) -> Integers:
    """How many rows have the row's class as a label and the column's as a prediction."""
    return np.array([predicted[column].sum(axis=0) for column in truth.T])


def class_f1(truth: Floats, chosen: Mask) -> Floats:
    """Each column's F1, NaN for a class neither true nor chosen. Truth may be probabilities."""
    hits, positives, picks = (truth * chosen).sum(axis=0), truth.sum(axis=0), chosen.sum(axis=0)
    return f1_of(hits, positives, picks)


def auc(truth: Mask, scores: Floats) -> float:
    """NaN unless there are rows on both sides."""
    return float(Ranking(truth, scores, Bootstrap(np.zeros(len(truth), int), 0, 0)).auc()[0])
