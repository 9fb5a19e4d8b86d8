"""The one score by which epochs, grid points and pseudo-labelling are chosen."""

from collections.abc import Sequence

import numpy as np

from mavuno.stats.metrics import auc, class_f1
from mavuno.tasks import HIGH, Task
from mavuno.train.examples import Examples, Scores, labelled


def task_scores(tasks: Sequence[Task], examples: Examples, scores: Scores) -> dict[str, float]:
    """Macro F1, or for a continuous task AUC, of each task that has labels here."""
    found = {}
    for task in tasks:
        known = labelled(examples.targets[task.name]) & labelled(scores[task.name])
        if not known.any():
            continue
        truth, given = examples.targets[task.name][known], scores[task.name][known]
        if task.type == "continuous":
            found[task.name] = float(
                np.nan_to_num(auc(truth[:, HIGH] == 1, given[:, HIGH]), nan=0.5)
            )
        else:
            f1 = class_f1(truth, task.decide(given))
            found[task.name] = 0.0 if np.isnan(f1).all() else float(np.nanmean(f1))
    return found


def mean_score(tasks: Sequence[Task], examples: Examples, scores: Scores) -> float:
    found = task_scores(tasks, examples, scores)
    return sum(found.values()) / len(found) if found else 0.0
