"""The training loop of every neural model, which resumes from its checkpoint after a kill."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from mavuno.errors import InputError
from mavuno.recipe.train_models import NeuralSettings
from mavuno.runtime.atomic import replacing
from mavuno.runtime.progress import track
from mavuno.train.examples import Examples
from mavuno.train.neural.batches import padded, passes, training_batches
from mavuno.train.neural.devices import autocast, best_device
from mavuno.train.neural.heads import Heads
from mavuno.train.scoring import mean_score

CHECKPOINT_SECONDS = 120.0
_WARM_UP = 0.1


@dataclass(frozen=True)
class TrainingJob:
    """Everything that one stretch of training needs."""

    # Takes token ids and their mask. It names its `padding` id and its `tokens_a_pass` on a CPU.
    module: torch.nn.Module
    settings: NeuralSettings
    heads: Heads
    tokens: Sequence[np.ndarray]
    targets: np.ndarray
    weights: np.ndarray
    validation: Examples  # empty to keep the last epoch
    validation_tokens: Sequence[np.ndarray]
    epochs: int
    decay: tuple[float, float] | None  # the learning rate's first and last factor, if not scheduled
    seed: int
    folder: Path

    @property
    def result(self) -> Path:
        return self.folder / "result.pt"


@dataclass
class Progress:
    epoch: int = 0
    step: int = 0  # within the epoch
    best_epoch: int = -1
    best_score: float = -1.0


def outputs_of(module: torch.nn.Module, tokens: Sequence[np.ndarray], precision: str) -> np.ndarray:
    """The network's raw outputs for at least one text, in their order."""
    device = next(module.parameters()).device
    batches = passes(np.array([len(text) for text in tokens]), module.tokens_a_pass, device)
    module.eval()
    # Unlike inference mode, no_grad lets autocast convert each weight once for all batches.
    with torch.no_grad(), autocast(precision, device):
        parts = [module(*padded(tokens, rows, module.padding, device)) for rows in batches]
    return torch.cat(parts).float().cpu().numpy()[np.argsort(np.concatenate(batches))]


def learn(job: TrainingJob) -> None:
    """Train, in this process or as one of several, and leave the weights in `job.result`."""
    _Trainer(job).run()


class _Trainer:
    def __init__(self, job: TrainingJob) -> None:
        self.job, self.settings = job, job.settings
        self.accelerator = Accelerator(cpu=best_device().type == "cpu")
        self.module = job.module.to(self.accelerator.device)
        self.parallel = self.accelerator.prepare_model(self.module)
        self.optimiser = torch.optim.AdamW(
            self.module.parameters(), weight_decay=self.settings.weight_decay, fused=True
        )
        self.lengths = np.array([len(text) for text in job.tokens])
        self.checkpoint, self.best = job.folder / "checkpoint.pt", job.folder / "best.pt"
        self.progress, self.saved_at = Progress(), time.monotonic()

    def run(self) -> None:
        if self.checkpoint.exists():
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            self.module.load_state_dict(state.pop("module"))
            self.optimiser.load_state_dict(state.pop("optimiser"))
            self.progress = Progress(**state)
        progress, patience = self.progress, self.settings.patience or 0
        watching = len(self.job.validation) > 0
        while progress.epoch < self.job.epochs:
            self._epoch()
            self._refuse_divergence()
            if watching:
                self._validate()
                if progress.epoch - progress.best_epoch >= patience:
                    break
            progress.epoch, progress.step = progress.epoch + 1, 0
        if not watching:
            self._write(self.module.state_dict(), self.job.result)
        elif self.accelerator.is_main_process:
            self.best.replace(self.job.result)
        self.accelerator.wait_for_everyone()
        self.checkpoint.unlink(missing_ok=True)

    def _epoch(self) -> None:
        job, progress = self.job, self.progress
        size = self.settings.batch_size * self.accelerator.num_processes
        rng = np.random.default_rng([job.seed, progress.epoch])
        batches = training_batches(self.lengths, size, rng)
        seeds = rng.integers(2**31, size=len(batches))
        self.parallel.train()
        title = f"{self.settings.name}, epoch {progress.epoch + 1}"
        for step in track(range(progress.step, len(batches)), title):
            # Seeding each step makes a resumed run equal to an unbroken one.
            torch.manual_seed(int(seeds[step]) + self.accelerator.process_index)
            done = (progress.epoch + (step + 0.5) / len(batches)) / job.epochs
            self._step(batches[step], self.settings.learning_rate * self._rate_factor(done))
            progress.step = step + 1
            if time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS:
                state = {
                    "module": self.module.state_dict(),
                    "optimiser": self.optimiser.state_dict(),
                }
                self._write(state | asdict(progress), self.checkpoint)
                self.saved_at = time.monotonic()

    def _rate_factor(self, done: float) -> float:
        if self.job.decay:
            return float(np.interp(done, [0, 1], self.job.decay))
        if self.settings.schedule == "linear":
            return float(np.interp(done, [0, _WARM_UP, 1], [0, 1, 0]))
        return 1.0

    def _step(self, batch: np.ndarray, rate: float) -> None:
        accelerator, processes = self.accelerator, self.accelerator.num_processes
        # Every process must take part in every step, even in a last batch of one row.
        batch = np.resize(batch, max(len(batch), processes))
        shares = self.job.heads.shares(self.job.weights[batch]) * processes
        own = slice(accelerator.process_index, None, processes)
        rows, shares = batch[own], shares[own]
        # Long texts take several passes, which bounds memory and gives the same gradient.
        *early, last = passes(self.lengths[rows], self.module.tokens_a_pass, accelerator.device)
        with accelerator.no_sync(self.parallel):
            for part in early:
                self._backward(rows[part], shares[part])
        self._backward(rows[last], shares[last])
        if self.settings.max_grad_norm:
            accelerator.clip_grad_norm_(self.module.parameters(), self.settings.max_grad_norm)
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()

    def _backward(self, rows: np.ndarray, shares: np.ndarray) -> None:
        job, device = self.job, self.accelerator.device
        with autocast(self.settings.precision, device):
            outputs = self.parallel(*padded(job.tokens, rows, self.module.padding, device))
        losses = job.heads.losses(outputs, torch.from_numpy(job.targets[rows]).to(device))
        self.accelerator.backward((losses * torch.from_numpy(shares).to(device)).sum())

    def _refuse_divergence(self) -> None:
        if not all(weights.isfinite().all() for weights in self.module.parameters()):
            raise InputError(
                f"Training {self.settings.name} diverged. Lower its learning_rate in the recipe."
            )

    def _validate(self) -> None:
        job, progress = self.job, self.progress
        outputs = outputs_of(self.module, job.validation_tokens, self.settings.precision)
        score = mean_score(job.heads.tasks, job.validation, job.heads.scores(outputs))
        # Averaged, so that all processes stop together.
        own = torch.tensor(score, device=self.accelerator.device)
        score = self.accelerator.reduce(own, "mean").item()
        # A tie goes to the later epoch: at first, a network often gives one class for a while.
        if score >= progress.best_score:
            progress.best_score, progress.best_epoch = score, progress.epoch
            self._write(self.module.state_dict(), self.best)

    def _write(self, state: dict, path: Path) -> None:
        if self.accelerator.is_main_process:
            with replacing(path) as aside, aside.open("wb") as file:
                torch.save(state, file)
