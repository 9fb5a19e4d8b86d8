"""Class weights and oversampling."""

from collections.abc import Sequence

import numpy as np

from mavuno.tasks import HIGH, Task
from mavuno.train.examples import Examples

_MOST_COPIES = 20  # one row of a very rare class must not become most of the data


def class_weights(task: Task, target: np.ndarray) -> np.ndarray:
    """A weight for each cell, so that every class counts equally. Missing cells weigh nothing."""
    known = ~np.isnan(target)
    filled, rows = np.nan_to_num(target), known.sum(axis=0)
    positives = filled.sum(axis=0)
    if task.type == "single":
        by_class = rows / np.maximum(positives * np.count_nonzero(positives), 1)
        return known * (filled @ by_class)[:, None]
    weights = rows / 2 / np.maximum(np.where(filled == 1, positives, rows - positives), 1)
    if task.type == "continuous":
        weights[:, :HIGH] = 1
    return known * weights


def oversampled(examples: Examples, tasks: Sequence[Task], seed: int) -> Examples:
    """The examples, with rows of rare classes repeated until the classes are about even."""
    copies = np.ones(len(examples))
    for task in tasks:
        weights = class_weights(task, examples.targets[task.name])
        rarity = weights[:, HIGH] if task.type == "continuous" else weights.max(axis=1)
        if rarity.any():
            copies = np.maximum(copies, rarity / rarity[rarity > 0].min())
    jitter = np.random.default_rng(seed).random(len(examples))
    repeats = (np.minimum(copies, _MOST_COPIES) + jitter).astype(int)
    return examples.take(np.repeat(np.arange(len(examples)), repeats))
