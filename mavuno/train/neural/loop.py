"""The training loop of every neural model, which resumes from its checkpoint after a kill."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from mavuno.errors import InputError
from mavuno.recipe.train_models import NeuralSettings
from mavuno.runtime.atomic import replacing
from mavuno.runtime.progress import track
from mavuno.train.neural.batches import TokenBudget, padded, training_batches
from mavuno.train.neural.devices import (
    best_device,
    dtype_of,
    in_processes,
    rank_and_count,
    seed_dropout,
    usable_processes,
)
from mavuno.train.neural.step import Arrays, Losses, StepSettings, stepper_for

CHECKPOINT_SECONDS = 120.0
_WARM_UP = 0.1
_LENGTH_STEP = 16  # recorded steps have lengths that are multiples of this, so that few are needed


class Objective(Protocol):
    """What a network is taught about its texts."""

    @property
    def losses(self) -> Losses: ...

    def shares(self, batch: np.ndarray) -> np.ndarray:
        """The weights of these rows' losses in one step."""

    def arrays(
        self, rows: np.ndarray, ids: np.ndarray, mask: np.ndarray, shares: np.ndarray, seed: int
    ) -> Arrays:
        """The ids, mask, targets and weights of one pass."""


@dataclass(frozen=True)
class TrainingRun:
    """Everything that one stretch of training needs."""

    # Takes token ids and their mask. It names its `padding` id, its `tokens_a_pass` on a CPU and
    # whether it is `replayable`; if so, also its `architecture` and its `longest` input.
    module: torch.nn.Module
    settings: NeuralSettings
    tokens: Sequence[np.ndarray]
    objective: Objective
    seed: int
    folder: Path
    judge: Callable[[torch.nn.Module], float] | None = None  # without one, the last epoch is kept
    decay: tuple[float, float] | None = None  # the rate's first and last factor, if not scheduled

    @property
    def result(self) -> Path:
        return self.folder / "result.pt"


@dataclass
class TrainingState:
    epoch: int = 0
    step: int = 0  # within the epoch
    best_epoch: int = -1
    best_score: float = -1.0
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)


def learn(run: TrainingRun) -> None:
    """Train the run's module, or give it the weights that a killed run had already reached."""
    if not run.result.exists():
        if (processes := usable_processes(run.settings.processes)) == 1:
            _train(run)
            return
        run.module.cpu()
        in_processes(_train, run, processes, run.folder)
    run.module.load_state_dict(torch.load(run.result, map_location="cpu", weights_only=True))


def _train(run: TrainingRun) -> None:
    try:
        _Trainer(run).train()
    except torch.OutOfMemoryError as error:  # not in a pass, so no smaller pass would help
        raise InputError(
            f"{run.settings.name} does not fit in the GPU's memory. Choose a smaller model, or "
            "stop whatever else uses the GPU."
        ) from error


class _Trainer:
    def __init__(self, run: TrainingRun) -> None:
        self.run, self.settings, self.device = run, run.settings, best_device()
        dtype = dtype_of(self.settings.precision, self.device)
        step = StepSettings(
            run.objective.losses, dtype, self.settings.weight_decay, self.settings.max_grad_norm
        )
        self.stepper = stepper_for(run.module, step, self.device)
        self.module = self.stepper.module
        self.budget = TokenBudget(self.module.tokens_a_pass, self.device)
        self.rank, self.processes = rank_and_count()
        self.lengths = np.array([len(text) for text in run.tokens])
        self.checkpoint = run.folder / "checkpoint.pt"
        self.progress, self.saved_at = TrainingState(), time.monotonic()

    def train(self) -> None:
        if self.checkpoint.exists():
            self._resume()
        progress, started = self.progress, time.monotonic()
        while progress.epoch < self.settings.epochs:
            self._epoch()
            self._refuse_divergence()
            if self.run.judge and self._has_stalled(self.run.judge(self.module)):
                break
            progress.epoch, progress.step = progress.epoch + 1, 0
        weights = progress.best_weights or self.module.state_dict()
        self.run.module.load_state_dict(weights)
        self.run.module.zero_grad()
        # A quick fit is sooner repeated than written.
        slow = time.monotonic() - started > CHECKPOINT_SECONDS / 4 or self.checkpoint.exists()
        if slow or self.processes > 1:
            self._write(weights, self.run.result)
        self.checkpoint.unlink(missing_ok=True)

    def _resume(self) -> None:
        state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        self.module.load_state_dict(state.pop("module"))
        for own, saved in zip(self.stepper.moments, state.pop("moments"), strict=True):
            own.copy_(saved)
        self.progress = TrainingState(**state)

    def _epoch(self) -> None:
        progress, settings = self.progress, self.settings
        rng = np.random.default_rng([self.run.seed, progress.epoch])
        batches = training_batches(self.lengths, settings.batch_size, rng)
        seeds = rng.integers(2**31, size=len(batches))
        self.module.train()
        title = f"{settings.name}, epoch {progress.epoch + 1}"
        for step in track(range(progress.step, len(batches)), title):
            done = (progress.epoch + (step + 0.5) / len(batches)) / settings.epochs
            rate = settings.learning_rate * self._rate_factor(done)
            self._step(batches[step], rate, int(seeds[step]) + self.rank)
            progress.step = step + 1
            if time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS:
                state = {"module": self.module.state_dict(), "moments": self.stepper.moments}
                self._write(state | vars(progress), self.checkpoint)
                self.saved_at = time.monotonic()

    def _rate_factor(self, done: float) -> float:
        if self.run.decay:
            return float(np.interp(done, [0, 1], self.run.decay))
        if self.settings.schedule == "linear":
            return float(np.interp(done, [0, _WARM_UP, 1], [0, 1, 0]))
        return 1.0

    def _step(self, batch: np.ndarray, rate: float, seed: int) -> None:
        # Every process must take part in every step, even in a last batch of one row.
        shares = self.run.objective.shares(batch)
        rows, shares = _filled(batch, shares, self.processes)
        rows, shares = rows[self.rank :: self.processes], shares[self.rank :: self.processes]
        while True:
            seed_dropout(seed, self.device)  # which makes a resumed run equal to an unbroken one
            try:
                return self.stepper.take(self._passes(rows, shares, seed), rate)
            except torch.OutOfMemoryError:
                pass  # leaving the handler frees the tensors that its traceback holds
            recording = self.stepper.recorder is not None
            self.stepper.stop_recording()  # the graphs' memory is the first to give up
            if not recording:
                self.budget.shrink(self.lengths[rows])

    def _passes(self, rows: np.ndarray, shares: np.ndarray, seed: int) -> list[Arrays]:
        """Long texts take several passes, which bounds memory and gives the same gradient."""
        parts, length = self.budget.passes(self.lengths[rows]), 0
        if self.stepper.recorder and len(parts) == 1:
            rounded = -(-self.lengths[rows].max() // _LENGTH_STEP) * _LENGTH_STEP
            length = min(rounded, self.module.longest)
            rows, shares = _filled(rows, shares, self.settings.batch_size)
            parts = [np.arange(len(rows))]
        passes = []
        for part in parts:
            ids, mask = padded(self.run.tokens, rows[part], self.module.padding, length)
            passes.append(self.run.objective.arrays(rows[part], ids, mask, shares[part], seed))
        return passes

    def _refuse_divergence(self) -> None:
        if self.stepper.has_diverged():
            raise InputError(
                f"Training {self.settings.name} diverged. Lower its learning_rate in the recipe."
            )

    def _has_stalled(self, score: float) -> bool:
        progress = self.progress
        if self.processes > 1:  # they must all stop together
            agreed = torch.tensor(score, device=self.device)
            torch.distributed.broadcast(agreed, 0)
            score = agreed.item()
        # A tie goes to the later epoch: at first, a network often gives one class for a while.
        if score >= progress.best_score:
            progress.best_score, progress.best_epoch = score, progress.epoch
            progress.best_weights = {n: w.clone() for n, w in self.module.state_dict().items()}
        return progress.epoch - progress.best_epoch >= (self.settings.patience or 0)

    def _write(self, state: dict, path: Path) -> None:
        if self.rank == 0:
            with replacing(path) as aside, aside.open("wb") as file:
                torch.save(state, file)


def _filled(rows: np.ndarray, shares: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """At least `size` rows. Those added are copies that weigh nothing: an empty row gives NaN."""
    extra = max(size - len(rows), 0)
    return np.pad(rows, (0, extra), "edge"), np.pad(shares, ((0, extra), (0, 0)))
