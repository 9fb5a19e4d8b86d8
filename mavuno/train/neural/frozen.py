"""An encoder that is only read: the mean of a text's tokens at a few of its layers."""

import numpy as np
import polars as pl
import torch
from transformers import AutoModel

from mavuno.errors import InputError
from mavuno.recipe.train_models import EmbeddingsSettings
from mavuno.train.keys import encoder_key
from mavuno.train.neural.batches import outputs_of
from mavuno.train.neural.devices import best_device
from mavuno.train.neural.pretrained import Checkpoint

# The last layers specialise in guessing masked tokens, and say less about a whole text.
_DEPTHS = (10 / 24, 14 / 24, 16 / 24, 18 / 24)


class LayerMeans(torch.nn.Module):
    tokens_a_pass = 768

    def __init__(self, settings: EmbeddingsSettings) -> None:
        super().__init__()
        self.checkpoint = Checkpoint(settings)
        config = self.checkpoint.config
        depth = config.num_hidden_layers
        self.layers = settings.layers or sorted({max(round(depth * at), 1) for at in _DEPTHS})
        if max(self.layers) > depth:
            raise InputError(
                f"{settings.name}: {self.checkpoint.source} has {depth} layers, so `layers` "
                f"cannot name {max(self.layers)}."
            )
        if self.checkpoint.is_like_bert:  # the layers above are then neither loaded nor run
            config.num_hidden_layers = max(*self.layers, 1)
        self.pretrained = self.checkpoint.weights(AutoModel)
        self.padding = self.checkpoint.tokeniser.pad_token_id

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        found = self.pretrained(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        shares = (mask / mask.sum(dim=1, keepdim=True))[..., None]
        return torch.stack([(found.hidden_states[i] * shares).sum(dim=1) for i in self.layers], 1)


_loaded: dict[object, LayerMeans] = {}  # the last one, for the next fold or task


def layer_means(settings: EmbeddingsSettings, texts: pl.Series) -> np.ndarray:
    key = encoder_key(settings), tuple(settings.layers)
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = LayerMeans(settings).to(best_device())
    module = _loaded[key]
    return outputs_of(module, module.checkpoint.tokenise(texts, settings.max_length), "auto")
