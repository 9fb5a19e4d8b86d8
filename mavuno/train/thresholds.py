"""Decision thresholds that make a model predict each class about as often as it occurs.

A model that has seen few labels leans to the commonest class long before it ranks texts wrongly.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from mavuno.tasks import Task
from mavuno.train.scoring import task_score

_ROUNDS = 40
_MULTIPLES = (1.0, 1.5, 2.0)  # F1 is best when an unsure model predicts a label more than it occurs
_SMALLEST = 1e-9


def label_shares(target: np.ndarray) -> np.ndarray:
    """Each column's share among the rows that were coded for it."""
    return np.nansum(target, axis=0) / np.maximum((~np.isnan(target)).sum(axis=0), 1)


def _logits(task: Task, scores: np.ndarray) -> np.ndarray:
    bounded = scores.clip(_SMALLEST, 1 - _SMALLEST)
    return np.log(bounded) if task.type == "single" else logit(bounded)


def shifted(task: Task, scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    moved = _logits(task, scores) + offsets
    return softmax(moved, axis=1) if task.type == "single" else expit(moved)


def _cuts(margins: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each column, the value that this share of its rows exceeds."""
    ranked = -np.sort(-margins, axis=0)
    ranked = np.vstack([np.maximum(ranked[0], 0), ranked, np.minimum(ranked[-1], 0) - 0.01])
    taken, columns = np.round(shares.clip(0, 1) * len(margins)).astype(int), np.arange(len(shares))
    return (ranked[taken, columns] + ranked[taken + 1, columns]) / 2 + 1e-4


def matching_offsets(task: Task, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What to add to the logits so that each class is predicted for its share of these rows."""
    logits = _logits(task, scores)
    if task.type != "single":
        return -_cuts(logits, shares)
    offsets = np.zeros(task.width)
    for _ in range(_ROUNDS if task.width > 1 else 0):
        moved = logits + offsets
        second, best = np.partition(moved, -2, axis=1)[:, -2:].T[:, :, None]
        offsets -= _cuts(moved - np.where(moved == best, second, best), shares) / 2
    return offsets


def tuned_offsets(
    task: Task, reference: np.ndarray, shares: np.ndarray, scores: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Offsets that match the shares among `reference` scores, unless validation prefers none."""
    multiples = _MULTIPLES if task.type == "multi" else _MULTIPLES[:1]
    options = [matching_offsets(task, reference, shares * multiple) for multiple in multiples]
    options.append(np.zeros(task.width))
    return max(options, key=lambda o: task_score(task, target, shifted(task, scores, o)) or 0.0)
