"""Ridge regression for all outputs, inner folds and penalties in one conjugate gradient run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

PENALTIES = np.array([0.5, 1.5, 4.0, 12.0], np.float32)
_TOLERANCE = 0.02  # of the residual's length: a closer solution predicts no better
_MOST_STEPS = 60
_COLUMNS_AT_ONCE = 48  # bounds memory when a task has hundreds of classes


class Linear(Protocol):
    """A matrix of texts by features, known only by its products."""

    def weights(self, dual: np.ndarray) -> np.ndarray: ...

    def scores(self, weights: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray  # features by outputs
    held_out: np.ndarray  # each text's scores from the fit that left its fold out; else NaN


def solve_shifted(
    times: Callable[[np.ndarray], np.ndarray], right: np.ndarray, shifts: np.ndarray
) -> np.ndarray:
    """Solve (A + shift) x = right for each column and ascending shift, with one product a step.

    Shifted systems share their Krylov space (Jegerlehner 1996, hep-lat/9612014).
    """
    gaps = (shifts - shifts[0])[:, None, None]
    residual, directions = right.copy(), np.repeat(right[None], len(shifts), axis=0)
    solutions = np.zeros_like(directions)
    size = goal = np.einsum("ij,ij->j", residual, residual)
    scale = ratio = np.ones((len(shifts), 1, right.shape[1]), right.dtype)
    momentum = np.zeros_like(size)
    for _ in range(_MOST_STEPS):
        active = size > goal * _TOLERANCE**2
        if not active.any():
            break
        product = times(directions[0]) + shifts[0] * directions[0]
        curvature = np.einsum("ij,ij->j", directions[0], product)
        step = active * size / np.where(active, curvature, 1)
        ratio = 1 / (1 + gaps * step + step * momentum * (1 - ratio))
        solutions += step * ratio * directions
        residual -= step * product
        previous, size = size, np.einsum("ij,ij->j", residual, residual)
        turn = active * size / np.where(active, previous, 1)
        momentum, scale = turn / np.where(active, step, 1), scale * ratio
        directions *= turn * ratio**2
        directions += scale * residual
    return solutions


def fit_ridge(
    features: Linear,
    targets: np.ndarray,
    row_weights: np.ndarray,
    folds: np.ndarray,
    task_of: np.ndarray,
    penalty: float,
) -> Solution:
    """Fit each column on its rows that are not NaN, with the penalty that suits its task best.

    Rows whose fold is negative are never held out.
    """
    fold_count = max(folds.max() + 1, 0)
    at_once = max(1, _COLUMNS_AT_ONCE // (fold_count + 1))
    chunks = [
        _fit_all_ways(features, targets[:, start : start + at_once], row_weights, folds, penalty)
        for start in range(0, targets.shape[1], at_once)
    ]
    duals, held_out = (np.concatenate(part, axis=2) for part in zip(*chunks, strict=True))
    best = np.empty(targets.shape[1], int)
    for task in np.unique(task_of):
        own = task_of == task
        best[own] = np.argmax([_agreement(targets[:, own], scores[:, own]) for scores in held_out])
    columns = np.arange(targets.shape[1])
    return Solution(features.weights(duals[best, :, columns].T), held_out[best, :, columns].T)


def _fit_all_ways(
    features: Linear,
    targets: np.ndarray,
    row_weights: np.ndarray,
    folds: np.ndarray,
    penalty: float,
) -> tuple[np.ndarray, np.ndarray]:
    """By penalty: the dual solution on all rows, and the held-out scores."""
    rows, fold_count = len(targets), max(folds.max() + 1, 0)
    included = folds[:, None] != np.arange(fold_count + 1)  # the last fit leaves nothing out
    weights = (included * row_weights[:, None])[:, :, None] * ~np.isnan(targets)[:, None]
    filled = np.nan_to_num(targets)[:, None]
    centred = filled - (weights * filled).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    roots = np.sqrt(weights).reshape(rows, -1).astype(np.float32)

    def similarity(dual: np.ndarray) -> np.ndarray:
        return features.scores(features.weights(dual))

    right = roots * centred.reshape(rows, -1).astype(np.float32)
    duals = roots * solve_shifted(
        lambda x: roots * similarity(roots * x), right, PENALTIES * penalty
    )
    shape = len(PENALTIES), rows, fold_count + 1, -1
    scores = np.array([similarity(dual) for dual in duals]).reshape(shape)
    held_out = np.where((folds >= 0)[:, None], scores[:, np.arange(rows), folds], np.nan)
    return duals.reshape(shape)[:, :, -1], held_out


def _agreement(targets: np.ndarray, scores: np.ndarray) -> float:
    """Correlation, not error: the second model rescales the scores anyway."""
    known = ~np.isnan(targets + scores)
    count = np.maximum(known.sum(axis=0), 1)
    x, y = (np.where(known, part, 0) for part in (targets, scores))
    x, y = (known * (part - part.sum(axis=0) / count) for part in (x, y))
    return (x * y).sum() / (np.linalg.norm(y) + 1e-12)
