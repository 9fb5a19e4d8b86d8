"""A network's outputs as one head for each task: their losses and their scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import expit, softmax
from torch.nn import functional

from mavuno.tasks import HIGH, VALUE, Task
from mavuno.train.balance import class_weights
from mavuno.train.continuous import ScoreScaler
from mavuno.train.examples import Examples, Scores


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

    def targets(self, examples: Examples, weighted: bool) -> tuple[np.ndarray, np.ndarray]:
        """The target and the weight of each output of each row. A missing label weighs nothing."""
        targets, weights = [], []
        for task in self.tasks:
            target = examples.targets[task.name].copy()
            weight = class_weights(task, target) if weighted else 1.0 * ~np.isnan(target)
            if scale := self.scales.get(task.name):
                target[:, VALUE] = (target[:, VALUE] - scale.mean) / scale.spread
                weight *= [self.objective != "classification", self.objective != "regression"]
            targets.append(np.nan_to_num(target))
            weights.append(weight)
        return np.hstack(targets, dtype=np.float32), np.hstack(weights, dtype=np.float32)

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """A batch's weights, scaled so that each task counts equally however many rows it has."""
        counts = [np.count_nonzero(part.any(axis=1)) for part in self._by_task(weights)]
        return weights / np.repeat(np.maximum(counts, 1), self.widths).astype(np.float32)

    def losses(self, outputs: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        """The loss of each output of each row."""
        found = []
        parts = (tensor.split(self.widths, dim=1) for tensor in (outputs.float(), target))
        for task, given, wanted in zip(self.tasks, *parts, strict=True):
            if task.type == "single":
                cells = -wanted * given.log_softmax(dim=1)
            else:
                cells = functional.binary_cross_entropy_with_logits(given, wanted, reduction="none")
            if task.type == "continuous":
                cells = torch.stack([(given - wanted)[:, VALUE] ** 2, cells[:, HIGH]], dim=1)
            found.append(cells)
        return torch.cat(found, dim=1)

    def _by_task(self, matrix: np.ndarray) -> list[np.ndarray]:
        return np.split(matrix, np.cumsum(self.widths)[:-1], axis=1)

    def scores(self, outputs: np.ndarray) -> Scores:
        found = {}
        parts = self._by_task(outputs.astype(np.float64))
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
