"""A network's outputs as one head for each task: their losses and their scores."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import expit, softmax
from torch.nn import functional

from mavuno.tasks import HIGH, VALUE, Task, TaskType
from mavuno.train.balance import class_weights
from mavuno.train.continuous import ScoreScaler
from mavuno.train.examples import Examples, Scores
from mavuno.train.neural.step import Arrays

_WEIGHT_POWERS = {"weights": 1.0, "tuned": 0.5}


@dataclass(frozen=True)
class TaskLosses:
    """The loss of each output of each row, in units of what guessing evenly would lose."""

    types: tuple[TaskType, ...]
    widths: tuple[int, ...]

    def __call__(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        found = []
        parts = (tensor.split(self.widths, dim=1) for tensor in (outputs, targets))
        for kind, given, wanted in zip(self.types, *parts, strict=True):
            if kind == "single":
                cells = -wanted * given.log_softmax(dim=1) / math.log(max(given.shape[1], 2))
            else:
                cells = functional.binary_cross_entropy_with_logits(given, wanted, reduction="none")
                cells = cells / math.log(2)
            if kind == "continuous":
                cells = torch.stack([(given - wanted)[:, VALUE] ** 2, cells[:, HIGH]], dim=1)
            found.append(cells)
        return torch.cat(found, dim=1)


@dataclass(frozen=True)
class TaskTargets:
    losses: TaskLosses
    targets: np.ndarray
    weights: np.ndarray

    def shares(self, batch: np.ndarray) -> np.ndarray:
        """Each task counts equally in a step, however many labels and labelled rows it has."""
        weights, widths = self.weights[batch], self.losses.widths
        parts = np.split(weights, np.cumsum(widths)[:-1], axis=1)
        counts = [
            np.count_nonzero(part.any(axis=1) if kind == "single" else part)
            for kind, part in zip(self.losses.types, parts, strict=True)
        ]
        return weights / np.repeat(np.maximum(counts, 1), widths).astype(np.float32)

    def arrays(
        self, rows: np.ndarray, ids: np.ndarray, mask: np.ndarray, shares: np.ndarray, seed: int
    ) -> Arrays:
        return ids, mask, self.targets[rows], shares


@dataclass(frozen=True)
class Heads:
    tasks: list[Task]
    objective: str
    scales: dict[str, ScoreScaler]  # of the continuous tasks

    @classmethod
    def fitted(cls, tasks: list[Task], objective: str, train: Examples) -> Self:
        continuous = [task for task in tasks if task.type == "continuous"]
        return cls(
            tasks, objective, {t.name: ScoreScaler.of(train.targets[t.name]) for t in continuous}
        )

    @property
    def widths(self) -> list[int]:
        return [task.width for task in self.tasks]

    @property
    def names(self) -> list[str]:
        """One name for each output, as a saved model's configuration lists them."""
        return [
            label if len(self.tasks) == 1 else f"{task.name}: {label}"
            for task in self.tasks
            for label in (["z-score", "high"] if task.type == "continuous" else task.labels)
        ]

    def objective_of(self, examples: Examples, balance: str) -> TaskTargets:
        """The target and the weight of each output of each row. A missing label weighs nothing."""
        targets, weights = [], []
        for task in self.tasks:
            target = examples.targets[task.name].copy()
            weight = class_weights(task, target) ** _WEIGHT_POWERS.get(balance, 0)
            weight *= ~np.isnan(target)
            if scale := self.scales.get(task.name):
                target[:, VALUE] = (target[:, VALUE] - scale.mean) / scale.spread
                weight *= [self.objective != "classification", self.objective != "regression"]
            targets.append(np.nan_to_num(target))
            weights.append(weight)
        losses = TaskLosses(tuple(task.type for task in self.tasks), tuple(self.widths))
        return TaskTargets(losses, *(np.hstack(m, dtype=np.float32) for m in (targets, weights)))

    def scores(self, outputs: np.ndarray) -> Scores:
        found = {}
        parts = np.split(outputs.astype(np.float64), np.cumsum(self.widths)[:-1], axis=1)
        for task, part in zip(self.tasks, parts, strict=True):
            if scale := self.scales.get(task.name):
                value, high = part[:, VALUE] * scale.spread + scale.mean, expit(part[:, HIGH])
                found[task.name] = scale.scores(
                    value if self.objective != "classification" else None,
                    high if self.objective != "regression" else None,
                )
            else:
                found[task.name] = softmax(part, axis=1) if task.type == "single" else expit(part)
        return found
