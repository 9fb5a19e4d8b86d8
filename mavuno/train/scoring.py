"""The one score by which epochs, grid points and pseudo-labelling are chosen."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from mavuno.summaries.label import TaskSpec
from mavuno.train.examples import HIGH, Examples, Scores, labelled


def decisions(task: TaskSpec, scores: np.ndarray) -> np.ndarray:
    """Which labels the scores choose, as a boolean matrix."""
    if task.type == "single":
        return np.eye(scores.shape[1], dtype=bool)[scores.argmax(axis=1)]
    return scores >= 0.5


def class_f1(truth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """F1 of each column; NaN for a class that is neither true nor chosen."""
    total = truth.sum(axis=0) + chosen.sum(axis=0)
    return 2 * (truth * chosen).sum(axis=0) / np.where(total > 0, total, np.nan)


def _auc(high: np.ndarray, scores: np.ndarray) -> float:
    positives, negatives = high.sum(), (~high).sum()
    if not (positives and negatives):
        return 0.5
    return (rankdata(scores)[high].mean() - (positives + 1) / 2) / negatives


def task_scores(tasks: Sequence[TaskSpec], examples: Examples, scores: Scores) -> dict[str, float]:
    """Macro F1, or for a continuous task AUC, of each task that has labels here."""
    found = {}
    for task in tasks:
        known = labelled(examples.targets[task.name]) & labelled(scores[task.name])
        if not known.any():
            continue
        truth, given = examples.targets[task.name][known], scores[task.name][known]
        if task.type == "continuous":
            found[task.name] = float(_auc(truth[:, HIGH] == 1, given[:, HIGH]))
        else:
            f1 = class_f1(truth, decisions(task, given))
            found[task.name] = 0.0 if np.isnan(f1).all() else float(np.nanmean(f1))
    return found


def mean_score(tasks: Sequence[TaskSpec], examples: Examples, scores: Scores) -> float:
    found = task_scores(tasks, examples, scores)
    return sum(found.values()) / len(found) if found else 0.0
