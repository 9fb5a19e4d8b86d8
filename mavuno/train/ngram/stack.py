"""The second model: held-out ridge scores into probabilities, with thresholds that suit F1."""

from typing import Literal

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from mavuno.stats.metrics import class_f1

Link = Literal["softmax", "logistic", "identity"]

_BORROWING_PENALTY = 3.0  # on what an output takes from other classes' and tasks' scores
_SLOPE_PENALTY = 0.2  # towards the usual slope, which matters only for a few dozen rows
_USUAL_SLOPE = {"softmax": 5.0, "logistic": 5.0, "identity": 1.0}
_PRIOR_POWERS = np.linspace(0, 1, 11)


def linked(link: Link, linear: np.ndarray) -> np.ndarray:
    if link == "identity":
        return linear
    return softmax(linear, axis=1) if link == "softmax" else expit(linear)


def fit_stack(link: Link, scores: np.ndarray, own: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A generalised linear model, as a matrix whose last row is the intercept.

    `own[reading, output]` is the column of `scores` that was fitted for that output. Each
    reading gets one slope for all outputs, so a class with three rows is calibrated too.
    """
    readings, outputs = own.shape
    design = np.column_stack([scores, np.ones(len(scores))]).astype(np.float64)
    usual = np.zeros((design.shape[1], outputs))
    known, target = ~np.isnan(target), np.nan_to_num(target)
    smoothed = (target.sum(axis=0) + 0.5) / (known.sum(axis=0) + 1)
    usual[-1] = {"softmax": np.log, "logistic": logit, "identity": np.zeros_like}[link](smoothed)
    usual[own, np.arange(outputs)] = _USUAL_SLOPE[link] / readings
    penalties = np.full(usual.shape, _BORROWING_PENALTY * (25 if link == "identity" else 1))
    penalties[-1] = _SLOPE_PENALTY

    def matrix(changes: np.ndarray) -> np.ndarray:
        found = usual + changes[readings:].reshape(usual.shape)
        found[own, np.arange(outputs)] += changes[:readings, None]
        return found

    def objective(changes: np.ndarray) -> tuple[float, np.ndarray]:
        linear = design @ matrix(changes)
        slope = design.T @ (known * (linked(link, linear) - target))
        gradient = np.r_[slope[own, np.arange(outputs)].sum(axis=1), slope.ravel()]
        pull = np.r_[np.full(readings, _SLOPE_PENALTY), penalties.ravel()] * changes
        return (known * _losses(link, linear, target)).sum() + pull @ changes / 2, gradient + pull

    # A slope of zero or less would turn noise in a small sample into an inverted model.
    bounds = [(-0.95 * _USUAL_SLOPE[link] / readings, None)] * readings + [
        (None, None)
    ] * usual.size
    start = np.zeros(readings + usual.size)
    options = {"maxiter": 100, "ftol": 1e-7}
    return matrix(minimize(objective, start, jac=True, bounds=bounds, options=options).x)


def _losses(link: Link, linear: np.ndarray, target: np.ndarray) -> np.ndarray:
    if link == "identity":
        return (linear - target) ** 2 / 2
    if link == "logistic":
        return np.logaddexp(0, linear) - target * linear
    return -target * log_softmax(linear, axis=1)


def tuned_shift(link: Link, probabilities: np.ndarray) -> np.ndarray:
    """What to add to the intercepts so that the argmax, or 0.5, gives a good F1.

    F1 is taken as expected under the probabilities, which is steadier than under the labels.
    """
    if link == "logistic":
        ranked = -np.sort(-probabilities, axis=0)
        taken = np.arange(1, len(ranked) + 1)[:, None]
        best_f1 = (2 * ranked.cumsum(axis=0) / (taken + ranked.sum(axis=0))).max(axis=0)
        # The best threshold is half the best F1 (Lipton, Elkan and Naryanaswamy 2014).
        return -logit(best_f1 / 2)
    rarity = -np.log(probabilities.mean(axis=0))

    def macro_f1_and_accuracy(power: float) -> float:
        winners = (probabilities * np.exp(power * rarity)).argmax(axis=1)
        chosen = winners[:, None] == np.arange(len(rarity))
        return class_f1(probabilities, chosen).mean() + probabilities[chosen].mean()

    return max(_PRIOR_POWERS, key=macro_f1_and_accuracy) * rarity
