"""Continued pretraining: an encoder guesses hidden tokens (Gururangan et al. 2020)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch
from transformers import AutoModelForMaskedLM

from mavuno.errors import InputError
from mavuno.recipe.train_models import EncoderSettings
from mavuno.runtime.atomic import replacing_folder
from mavuno.train.neural.loop import TrainingRun, learn
from mavuno.train.neural.pretrained import Checkpoint, Transformer
from mavuno.train.neural.step import Arrays

_HIDDEN_SHARE = 0.2
_MASKED, _REPLACED = 0.8, 0.1  # of the hidden tokens, as in BERT; the rest stay as they are
_TOKENS_TO_READ = 4_000_000
_MOST_EPOCHS = 30
_SETTINGS = {
    "learning_rate": 1e-4,
    "batch_size": 32,
    "schedule": "linear",
    "weight_decay": 0.01,
    "max_grad_norm": 1.0,
}


def _token_losses(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    each = torch.nn.functional.cross_entropy(
        outputs.flatten(0, 1), targets.flatten(), reduction="none"
    )
    return each.view(targets.shape)


@dataclass(frozen=True)
class MaskedTokens:
    lengths: np.ndarray
    special: np.ndarray
    mask_id: int
    size: int  # of the vocabulary

    losses = staticmethod(_token_losses)

    def shares(self, batch: np.ndarray) -> np.ndarray:
        return np.full((len(batch), 1), 1 / (_HIDDEN_SHARE * self.lengths[batch].sum()), np.float32)

    def arrays(
        self, rows: np.ndarray, ids: np.ndarray, mask: np.ndarray, shares: np.ndarray, seed: int
    ) -> Arrays:
        rng, lots = np.random.default_rng([seed, rows[0]]), np.full(ids.shape, np.inf)
        lots[mask] = rng.random(mask.sum()) / _HIDDEN_SHARE
        lots[np.isin(ids, self.special)] = np.inf
        shown = np.where(lots < _MASKED, self.mask_id, ids)
        replaced = (lots >= _MASKED) & (lots < _MASKED + _REPLACED)
        shown[replaced] = rng.integers(self.size, size=replaced.sum())
        return shown, mask, ids, (lots < 1) * shares


def pretrain(settings: EncoderSettings, texts: pl.Series, folder: Path) -> None:
    """Leave the adapted encoder in `folder`. Only the corpus's tokens compete for each gap."""
    checkpoint = Checkpoint(settings)
    tokeniser = checkpoint.tokeniser
    if tokeniser.mask_token_id is None:
        raise InputError(
            f"{settings.name}: {checkpoint.source} has no mask token. Set `pretrain: false`."
        )
    tokens = checkpoint.tokenise(texts, settings.max_length)
    lengths, used = np.array([len(text) for text in tokens]), checkpoint.used_ids(tokens, False)
    usual = int(np.clip(_TOKENS_TO_READ // lengths.sum(), 1, _MOST_EPOCHS))
    changes = {"name": f"Pretraining {settings.name}", "epochs": settings.pretrain_epochs or usual}
    special = np.searchsorted(used, tokeniser.all_special_ids)
    mask_id = int(np.searchsorted(used, tokeniser.mask_token_id))
    run = TrainingRun(
        module=Transformer(checkpoint.weights(AutoModelForMaskedLM), checkpoint),
        settings=settings.model_copy(update=_SETTINGS | changes),
        tokens=[np.searchsorted(used, text) for text in tokens],
        objective=MaskedTokens(lengths, special, mask_id, len(used)),
        seed=0,
        folder=folder.with_name(f"{folder.name}-progress"),
    )
    with run.module.vocabulary(used):
        learn(run)
    with replacing_folder(folder) as aside:
        run.module.pretrained.base_model.save_pretrained(aside)
        tokeniser.save_pretrained(aside)
