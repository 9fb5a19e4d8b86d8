"""Texts with their targets, in the one shape that every model reads and answers in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from mavuno.tasks import Task

# By task, one row per text: class probabilities, label probabilities, or [value, P(high)].
# Targets have the same shape, and a row of NaN where a text has no label for the task.
Scores = dict[str, np.ndarray]


def labelled(target: np.ndarray) -> np.ndarray:
    """Which rows have a label."""
    return ~np.isnan(target).all(axis=1)


@dataclass(frozen=True)
class Examples:
    # text; question and person (null outside surveys); group, which is never split
    rows: pl.DataFrame
    targets: Scores = field(default_factory=dict)

    @classmethod
    def of(cls, texts: Sequence[str] | pl.Series, targets: Scores | None = None) -> Self:
        """Texts that have nothing to do with each other."""
        rows = pl.DataFrame({"text": pl.Series(texts, dtype=pl.String)}).with_columns(
            question=pl.lit(None, pl.String),
            person=pl.lit(None, pl.String),
            group=pl.int_range(pl.len(), dtype=pl.UInt32),
        )
        return cls(rows, targets or {})

    def __len__(self) -> int:
        return self.rows.height

    @property
    def texts(self) -> pl.Series:
        return self.rows["text"]

    @property
    def groups(self) -> np.ndarray:
        return self.rows["group"].to_numpy()

    def take(self, which: np.ndarray) -> Self:
        """The rows at these positions, or under this mask."""
        index = np.flatnonzero(which) if which.dtype == bool else which
        targets = {task: target[index] for task, target in self.targets.items()}
        return replace(self, rows=self.rows[index], targets=targets)

    def labelled_for(self, tasks: Sequence[Task]) -> np.ndarray:
        """Which rows have a label for any of the tasks."""
        each = [labelled(self.targets[task.name]) for task in tasks]
        return np.logical_or.reduce([np.zeros(len(self), bool), *each])

    def questions_of(self, task: Task) -> frozenset[str | None]:
        """The survey questions whose answers have this task's labels; None stands for posts."""
        return frozenset(self.rows["question"].filter(self.labelled_for([task])).unique())

    def answering(self, questions: Iterable[str | None]) -> np.ndarray:
        """Which rows answer one of the questions."""
        asked = pl.Series(list(questions), dtype=pl.String).implode()
        return self.rows["question"].is_in(asked, nulls_equal=True).to_numpy()

    def joined(self, other: Self) -> Self:
        """These rows, then the other's, which lack the labels that it does not hold."""
        targets = {
            task: np.vstack(
                [own, other.targets.get(task, np.full((len(other), own.shape[1]), np.nan))]
            )
            for task, own in self.targets.items()
        }
        return replace(
            self, rows=pl.concat([self.rows, other.rows], how="diagonal"), targets=targets
        )


def group_folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each row, with whole groups assigned at random."""
    distinct, inverse = np.unique(groups, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(distinct)) % folds)[inverse]
