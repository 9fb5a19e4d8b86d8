"""Any Hugging Face encoder, saved as a plain sequence classifier with its whole vocabulary."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import nn
from transformers import AutoModelForSequenceClassification

from mavuno.recipe.train_models import EncoderSettings
from mavuno.train.keys import encoder_key, frame_key
from mavuno.train.neural import step
from mavuno.train.neural.devices import best_device
from mavuno.train.neural.masked import pretrain
from mavuno.train.neural.network import NeuralModel
from mavuno.train.neural.pretrained import Checkpoint, Transformer

_DROPOUTS = (
    "hidden_dropout_prob",
    "attention_probs_dropout_prob",
    "dropout",
    "seq_classif_dropout",
)
_MEAN_GAIN = 500.0  # drowns the first token's own state, and still fits in fp16

# The last encoder that was read, which stays on a GPU for the next fold or seed to copy.
_untrained: dict[object, tuple[Checkpoint, Any]] = {}


class Encoder(NeuralModel[EncoderSettings]):
    _checkpoint: Checkpoint

    def build(self, texts: pl.Series) -> nn.Module:
        settings, device = self.settings, best_device()
        folder = self._pretrained_on(texts) if settings.pretrain is True else None
        key = (
            encoder_key(settings),
            folder,
            tuple(self.heads.names),
            self._problem,
            settings.dropout,
        )
        if key not in _untrained:
            _untrained.clear()
            checkpoint = self._configured(Checkpoint(settings, folder))
            _untrained[key] = checkpoint, checkpoint.weights(AutoModelForSequenceClassification)
        self._checkpoint, loaded = _untrained[key]
        module = Transformer(loaded.to(device), self._checkpoint)
        if step.recorder_for(module, device):
            module = copy.deepcopy(module)
        else:
            _untrained.clear()
        for layer in _head_layers(module.pretrained):
            layer.weight.data.copy_(0.02 * torch.randn(layer.weight.shape))
            if layer.bias is not None:
                layer.bias.data.zero_()
        if settings.pooling == "mean" and self._checkpoint.is_like_bert:
            _pool_by_mean(module.pretrained)
        return module

    def _pretrained_on(self, texts: pl.Series) -> Path:
        """The adapted encoder's folder, which seeds and grid points with the same texts share."""
        settings = self.settings
        corpus = pl.concat([texts, self.read(self.setup.unlabelled)]).unique().sort()
        made_of = encoder_key(settings), settings.max_length, settings.pretrain_epochs
        folder = self.setup.scratch / f"pretrained-{frame_key(corpus.to_frame(), made_of)}"
        if not folder.exists():
            _untrained.clear()
            pretrain(settings, corpus, folder)
            torch.manual_seed(self.setup.seed)
        return folder

    @property
    def _problem(self) -> str:
        exclusive = [task.type for task in self.tasks] == ["single"]
        return f"{'single' if exclusive else 'multi'}_label_classification"

    def _configured(self, checkpoint: Checkpoint) -> Checkpoint:
        config = checkpoint.config
        config.id2label = dict(enumerate(self.heads.names))
        config.label2id = {name: index for index, name in config.id2label.items()}
        config.problem_type = self._problem
        for name in _DROPOUTS:
            if hasattr(config, name):
                setattr(config, name, self.settings.dropout)
        return checkpoint

    def tokenise(self, texts: pl.Series) -> list[np.ndarray]:
        return self._checkpoint.tokenise(texts, self.settings.max_length)

    @contextmanager
    def trainable(self, tokens: Sequence[np.ndarray]) -> Iterator[Sequence[np.ndarray]]:
        """Train only the embeddings of the corpus's tokens: the rest get no gradient anyway."""
        recorded = step.recorder_for(self.module, best_device()) is not None
        used = self._checkpoint.used_ids(tokens, rounded=recorded)
        with self.module.vocabulary(used):
            yield [np.searchsorted(used, text) for text in tokens]

    @property
    def output_layer(self) -> nn.Linear:
        return _head_layers(self.module.pretrained)[-1]

    def save_module(self, folder: Path) -> None:
        self.module.pretrained.save_pretrained(folder)
        self._checkpoint.tokeniser.save_pretrained(folder)

    def restore_module(self, folder: Path) -> nn.Module:
        self._checkpoint = checkpoint = Checkpoint(self.settings, folder)
        return Transformer(checkpoint.weights(AutoModelForSequenceClassification), checkpoint)


def _inside(module: nn.Module, kind: type) -> list[Any]:
    return [part for part in module.modules() if isinstance(part, kind)]


def _head_layers(pretrained: Any) -> list[nn.Linear]:
    body = set(pretrained.base_model.modules())
    return [layer for layer in _inside(pretrained, nn.Linear) if layer not in body]


@torch.no_grad()
def _pool_by_mean(pretrained: Any) -> None:
    """Add a fixed layer that attends to all tokens equally, so that the first becomes their mean.

    The classifier stays a stock one, which transformers can load without any code of ours.
    """
    (layers,) = _inside(pretrained.base_model, nn.ModuleList)
    above = [
        layer for layer in _inside(pretrained, nn.Linear) if layer not in set(layers.modules())
    ]
    added = copy.deepcopy(layers[-1]).requires_grad_(False)
    for weight in added.parameters():
        weight.zero_()
    for norm in _inside(added, nn.LayerNorm):
        norm.weight.fill_(1)
    for dropout in _inside(added, nn.Dropout):
        dropout.p = 0.0
    _query, _key, value, output, *_ = _inside(added, nn.Linear)
    value.weight.fill_diagonal_(1)
    output.weight.fill_diagonal_(_MEAN_GAIN)
    layers.append(added)
    pretrained.config.num_hidden_layers = len(layers)
    for layer in above[:-1]:  # the head's hidden layer starts by passing the mean on
        layer.weight.zero_().fill_diagonal_(1)
        layer.bias.zero_()
