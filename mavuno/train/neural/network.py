"""What pretrained encoders and networks from scratch have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
import torch
from pydantic import TypeAdapter

from mavuno.recipe.train_models import NeuralSettings
from mavuno.train.continuous import ScoreScaler
from mavuno.train.examples import Examples, Scores
from mavuno.train.model import Model
from mavuno.train.neural.devices import best_device, run_on_devices
from mavuno.train.neural.heads import Heads
from mavuno.train.neural.loop import TrainingJob, learn, outputs_of

S = TypeVar("S", bound=NeuralSettings)

_SCALES = TypeAdapter(dict[str, ScoreScaler])
_SCALES_FILE = "scales.json"


class Network(Model[S]):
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

    def fit(self, train: Examples, validation: Examples) -> None:
        torch.manual_seed(self.setup.seed)
        self.heads = Heads.fitted(self.tasks, self.settings.objective, train)
        self.module = self.build(self.read(train.texts))
        watched = validation if self.settings.patience else Examples.of([])
        self._learn(train, watched, self.settings.epochs, decay=None, phase=0)

    def refine(self, train: Examples, pseudo: Examples, epoch: int, epochs: int) -> None:
        decay = (1 - epoch / epochs, 1 - (epoch + 1) / epochs)
        self._learn(train.joined(pseudo), Examples.of([]), 1, decay, phase=epoch + 1)

    def _learn(
        self,
        train: Examples,
        validation: Examples,
        epochs: int,
        decay: tuple[float, float] | None,
        phase: int,
    ) -> None:
        texts = self.read(pl.concat([train.texts, validation.texts]))
        targets, weights = self.heads.targets(train, self.settings.balance == "weights")
        with self.trainable(self.tokenise(texts)) as tokens:
            job = TrainingJob(
                module=self.module.cpu(),
                settings=self.settings,
                heads=self.heads,
                tokens=tokens[: len(train)],
                targets=targets,
                weights=weights,
                validation=validation,
                validation_tokens=tokens[len(train) :],
                epochs=epochs,
                decay=decay,
                seed=self.setup.seed + phase,
                folder=self.setup.checkpoints / f"phase-{phase}",
            )
            if not job.result.exists():
                run_on_devices(learn, job, self.settings.processes, job.folder)
            weights_found = torch.load(job.result, map_location="cpu", weights_only=True)
            self.module.cpu().load_state_dict(weights_found)

    def predict(self, examples: Examples) -> Scores:
        tokens = self.tokenise(self.read(examples.texts))
        module = self.module.to(best_device())
        return self.heads.scores(outputs_of(module, tokens, self.settings.precision))

    def save(self, folder: Path) -> None:
        self.save_module(folder)
        (folder / _SCALES_FILE).write_bytes(_SCALES.dump_json(self.heads.scales))

    def restore(self, folder: Path) -> None:
        scales = _SCALES.validate_json((folder / _SCALES_FILE).read_bytes())
        self.heads = Heads(self.tasks, self.settings.objective, scales)
        self.module = self.restore_module(folder)
