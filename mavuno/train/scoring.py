"""The one score by which epochs, grid points and pseudo-labelling are chosen."""

from collections.abc import Sequence

import numpy as np

from mavuno.stats.metrics import auc, class_f1
from mavuno.tasks import HIGH, Task
from mavuno.train.examples import Examples, Scores, labelled


def task_score(task: Task, target: np.ndarray, scores: np.ndarray) -> float | None:
    """Macro F1, or for a continuous task AUC. Cells that were never coded count for nothing."""
    known = labelled(target) & labelled(scores)
    if not known.any():
        return None
    truth, given = target[known], scores[known]
    if task.type == "continuous":
        return float(np.nan_to_num(auc(truth[:, HIGH] == 1, given[:, HIGH]), nan=0.5))
    f1 = class_f1(np.nan_to_num(truth), task.decide(given) & ~np.isnan(truth))
    return 0.0 if np.isnan(f1).all() else float(np.nanmean(f1))


def ranks_by_chance(task: Task, target: np.ndarray, scores: np.ndarray) -> bool:
    """Whether the classes' mean AUC is no more than a constant answer's."""
    cells = ~np.isnan(target + scores)
    columns = [HIGH] if task.type == "continuous" else range(task.width)
    each = [
        auc(target[cells[:, c], c] == 1, scores[cells[:, c], c])
        for c in columns
        if cells[:, c].any()
    ]
    defined = [value for value in each if not np.isnan(value)]
    return bool(defined) and bool(np.mean(defined) <= 0.5)


def task_scores(tasks: Sequence[Task], examples: Examples, scores: Scores) -> dict[str, float]:
    """The score of each task that has labels here."""
    found = {t.name: task_score(t, examples.targets[t.name], scores[t.name]) for t in tasks}
    return {name: score for name, score in found.items() if score is not None}


def mean_score(tasks: Sequence[Task], examples: Examples, scores: Scores) -> float:
    found = task_scores(tasks, examples, scores)
    return sum(found.values()) / len(found) if found else 0.0
