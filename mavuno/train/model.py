"""The interface that every model has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from mavuno.recipe.train_models import ModelSettings
from mavuno.runtime.vault import Vault
from mavuno.tasks import Task
from mavuno.train.examples import Examples, Scores

S = TypeVar("S", bound=ModelSettings)


@dataclass(frozen=True)
class Setup:
    """What a model is given, besides its settings."""

    tasks: list[Task]
    seed: int
    checkpoints: Path  # its own folder, which outlives a killed run
    unlabelled: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    vault: Vault | None = None
    may_spend: bool = False
    store: Path | None = None  # the project's work folder, where texts' vectors are kept
    shared: Path | None = None  # like `checkpoints`, but for all the fits of a run

    @property
    def scratch(self) -> Path:
        return self.shared or self.checkpoints


class Model(ABC, Generic[S]):
    """Learns all of its tasks from one set of examples."""

    tunes_itself = False  # it sets its own thresholds, on held-out training rows

    def __init__(self, settings: S, setup: Setup) -> None:
        self.settings, self.setup, self.tasks = settings, setup, setup.tasks

    @abstractmethod
    def fit(self, train: Examples, validation: Examples) -> None:
        """Learn from `train`. `validation` may only decide when to stop."""

    def refine(self, train: Examples, pseudo: Examples, epoch: int, epochs: int) -> None:
        """One epoch of semi-supervised training. Most models simply fit again."""
        self.fit(train.joined(pseudo), Examples.of([]))

    @abstractmethod
    def predict(self, examples: Examples) -> Scores: ...

    def shift(self, task: Task, offsets: np.ndarray) -> None:
        """Add to the logits of a classification task from now on, which moves its thresholds."""
        raise NotImplementedError

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what was learnt into a folder, in formats that cannot run code."""

    @abstractmethod
    def restore(self, folder: Path) -> None: ...

    def read(self, texts: pl.Series) -> pl.Series:
        """The texts in the forms that the settings ask for."""
        if forms := getattr(self.settings, "forms", None):
            from mavuno.text.forms import apply_forms

            return apply_forms(texts, forms)
        return texts
