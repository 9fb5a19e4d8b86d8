"""The baseline that reads nothing: the commonest class, or the mean."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from mavuno.recipe.train_models import ModelSettings
from mavuno.train.examples import Examples, Scores
from mavuno.train.model import Model
from mavuno.train.thresholds import label_shares


class Trivial(Model[ModelSettings]):
    def fit(self, train: Examples, validation: Examples) -> None:
        self._means = {t.name: label_shares(train.targets[t.name]) for t in self.tasks}

    def predict(self, examples: Examples) -> Scores:
        return {task: np.tile(mean, (len(examples), 1)) for task, mean in self._means.items()}

    def save(self, folder: Path) -> None:
        save_file(self._means, folder / "means.safetensors")

    def restore(self, folder: Path) -> None:
        self._means = load_file(folder / "means.safetensors")
