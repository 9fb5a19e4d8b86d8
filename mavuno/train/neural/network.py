"""What pretrained encoders and networks from scratch have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

import numpy as np
import polars as pl
import torch
from pydantic import TypeAdapter

from mavuno.recipe.train_models import NeuralSettings
from mavuno.tasks import Task
from mavuno.train.continuous import ScoreScaler
from mavuno.train.examples import Examples, Scores
from mavuno.train.model import Model
from mavuno.train.neural.batches import outputs_of
from mavuno.train.neural.devices import best_device
from mavuno.train.neural.heads import Heads
from mavuno.train.neural.loop import TrainingRun, learn
from mavuno.train.scoring import mean_score

S = TypeVar("S", bound=NeuralSettings)

_SCALES = TypeAdapter(dict[str, ScoreScaler])
_SCALES_FILE = "scales.json"

_on_device: "WeakSet[NeuralModel]" = WeakSet()


def _score(
    heads: Heads,
    validation: Examples,
    tokens: Sequence[np.ndarray],
    precision: str,
    module: torch.nn.Module,
) -> float:
    return mean_score(heads.tasks, validation, heads.scores(outputs_of(module, tokens, precision)))


class NeuralModel(Model[S]):
    module: torch.nn.Module
    heads: Heads

    @abstractmethod
    def build(self, texts: pl.Series) -> torch.nn.Module:
        """The untrained network, given the training texts."""

    @abstractmethod
    def tokenise(self, texts: pl.Series) -> list[np.ndarray]:
        """At least one token for each text."""

    @abstractmethod
    def save_module(self, folder: Path) -> None: ...

    @abstractmethod
    def restore_module(self, folder: Path) -> torch.nn.Module: ...

    def trainable(
        self, tokens: Sequence[np.ndarray]
    ) -> AbstractContextManager[Sequence[np.ndarray]]:
        """Prepares the network to learn from just these texts, and gives their tokens for it."""
        return nullcontext(tokens)

    @property
    @abstractmethod
    def output_layer(self) -> torch.nn.Linear: ...

    def fit(self, train: Examples, validation: Examples) -> None:
        self._take_the_device()
        torch.manual_seed(self.setup.seed)
        self.heads = Heads.fitted(self.tasks, self.settings.objective, train)
        self.module = self.build(self.read(train.texts))
        watched = validation if self.settings.patience else Examples.of([])
        self._learn(self.settings, train, watched, decay=None, phase=0)

    def refine(self, train: Examples, pseudo: Examples, epoch: int, epochs: int) -> None:
        self._take_the_device()
        decay = (1 - epoch / epochs, 1 - (epoch + 1) / epochs)
        once = self.settings.model_copy(update={"epochs": 1})
        self._learn(once, train.joined(pseudo), Examples.of([]), decay, phase=epoch + 1)

    def _take_the_device(self) -> None:
        """A network stays on the GPU until another needs it."""
        for other in _on_device:
            if other is not self and hasattr(other, "module"):
                other.module.cpu()
        _on_device.clear()
        _on_device.add(self)

    def _learn(
        self,
        settings: NeuralSettings,
        train: Examples,
        validation: Examples,
        decay: tuple[float, float] | None,
        phase: int,
    ) -> None:
        texts = self.read(pl.concat([train.texts, validation.texts]))
        with self.trainable(self.tokenise(texts)) as tokens:
            judge = partial(
                _score, self.heads, validation, tokens[len(train) :], settings.precision
            )
            run = TrainingRun(
                module=self.module,
                settings=settings,
                tokens=tokens[: len(train)],
                objective=self.heads.objective_of(train, settings.balance),
                seed=self.setup.seed + phase,
                folder=self.setup.checkpoints / f"phase-{phase}",
                judge=judge if len(validation) else None,
                decay=decay,
            )
            learn(run)

    def predict(self, examples: Examples) -> Scores:
        self._take_the_device()
        tokens = self.tokenise(self.read(examples.texts))
        module = self.module.to(best_device())
        return self.heads.scores(outputs_of(module, tokens, self.settings.precision))

    def shift(self, task: Task, offsets: np.ndarray) -> None:
        start = sum(self.heads.widths[: self.tasks.index(task)])
        bias = self.output_layer.bias.data[start : start + task.width]
        bias += torch.from_numpy(offsets).to(bias)

    def save(self, folder: Path) -> None:
        self.save_module(folder)
        (folder / _SCALES_FILE).write_bytes(_SCALES.dump_json(self.heads.scales))

    def restore(self, folder: Path) -> None:
        scales = _SCALES.validate_json((folder / _SCALES_FILE).read_bytes())
        self.heads = Heads(self.tasks, self.settings.objective, scales)
        self.module = self.restore_module(folder)
