"""Texts with their targets, in the one shape that every model reads and answers in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
import polars as pl

from mavuno.summaries.label import TaskSpec
from mavuno.votes.values import encode_labels

# By task, one row per text: class probabilities, label probabilities, or [value, P(high)].
# Targets have the same shape, and a row of NaN where a text has no label for the task.
Scores = dict[str, np.ndarray]

VALUE, HIGH = 0, 1  # the columns of a continuous task


def width(task: TaskSpec) -> int:
    return 2 if task.type == "continuous" else len(task.labels)


def labelled(target: np.ndarray) -> np.ndarray:
    """Which rows have a label."""
    return ~np.isnan(target).all(axis=1)


def as_target(task: TaskSpec, values: pl.Series) -> np.ndarray:
    """Labels as the label stage writes them, as a matrix."""
    if task.type == "continuous":
        numbers = values.cast(pl.Float64).to_numpy()
        target = np.column_stack([numbers, task.is_high(numbers)])
    else:
        multi = task.type == "multi"
        lists = (
            values.str.json_decode(pl.List(pl.String))
            if multi
            else values.reshape((-1, 1)).arr.to_list()
        )
        target = np.zeros((len(values), len(task.labels)))
        for index, label in enumerate(task.labels):
            target[:, index] = lists.list.contains(label).fill_null(False).to_numpy()
    target[values.is_null().to_numpy()] = np.nan
    return target


def as_values(task: TaskSpec, target: np.ndarray) -> pl.Series:
    """The reverse of `as_target`, for rows that all have a label."""
    if task.type == "continuous":
        return pl.Series(target[:, VALUE].round(3)).cast(pl.String)
    if task.type == "single":
        return pl.Series(task.labels).gather(target.argmax(axis=1))
    return pl.Series([encode_labels(compress(task.labels, row), task.labels) for row in target])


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

    def labelled_for(self, tasks: Sequence[TaskSpec]) -> np.ndarray:
        """Which rows have a label for any of the tasks."""
        return np.logical_or.reduce([labelled(self.targets[task.name]) for task in tasks])

    def questions_of(self, task: TaskSpec) -> frozenset[str | None]:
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
    """A fold for each row, with whole groups dealt out at random."""
    distinct, inverse = np.unique(groups, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(distinct)) % folds)[inverse]
