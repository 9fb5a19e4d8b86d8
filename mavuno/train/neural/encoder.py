"""Any Hugging Face encoder, saved as a plain sequence classifier with its whole vocabulary."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
import transformers
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from mavuno.errors import InputError
from mavuno.recipe.train_models import EncoderSettings
from mavuno.train.neural.network import Network

_DROPOUTS = (
    "hidden_dropout_prob",
    "attention_probs_dropout_prob",
    "dropout",
    "seq_classif_dropout",
)
_CHARACTERS_A_TOKEN = 32  # a generous bound: what lies beyond is never read, so never tokenised


class _Classifier(torch.nn.Module):
    tokens_a_pass = 768

    def __init__(self, pretrained: Any, padding: int) -> None:
        super().__init__()
        self.pretrained, self.padding = pretrained, padding

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.pretrained(input_ids=ids, attention_mask=mask).logits


class Encoder(Network[EncoderSettings]):
    def build(self, texts: pl.Series) -> torch.nn.Module:
        settings = self.settings
        if settings.path and not settings.path.is_dir():
            raise InputError(f"{settings.name}: there is no model folder at {settings.path}.")
        return self._load(str(settings.path or settings.checkpoint), settings.revision)

    def _load(self, source: str, revision: str | None = None) -> torch.nn.Module:
        transformers.logging.set_verbosity_error()  # it would warn that the heads are new
        transformers.logging.disable_progress_bar()
        options = {"revision": revision, "trust_remote_code": False}
        try:
            config = self._configured(AutoConfig.from_pretrained(source, **options))
            self._tokeniser = AutoTokenizer.from_pretrained(source, **options)
            pretrained = AutoModelForSequenceClassification.from_pretrained(
                source,
                config=config,
                dtype=torch.float32,
                use_safetensors=True,
                ignore_mismatched_sizes=True,
                **options,
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"{self.settings.name}: cannot load {source}. Check its name and your connection, "
                "or give `path`, a folder that holds it. Only safetensors weights are read, "
                f"since a pickle can run code. ({str(error).splitlines()[0]})"
            ) from error
        if self._tokeniser.pad_token_id is None:
            raise InputError(
                f"{self.settings.name}: {source} has no padding token; use an encoder."
            )
        return _Classifier(pretrained, self._tokeniser.pad_token_id)

    def _configured(self, config: Any) -> Any:
        config.id2label = dict(enumerate(self.heads.names))
        config.label2id = {name: index for index, name in config.id2label.items()}
        exclusive = [task.type for task in self.tasks] == ["single"]
        config.problem_type = f"{'single' if exclusive else 'multi'}_label_classification"
        for name in _DROPOUTS:
            if hasattr(config, name):
                setattr(config, name, self.settings.dropout)
        return config

    def tokenise(self, texts: pl.Series) -> list[np.ndarray]:
        config = self.module.pretrained.config
        # RoBERTa's positions start after its padding id.
        positions = getattr(config, "max_position_embeddings", 10**6) - 2
        limit = min(self.settings.max_length, self._tokeniser.model_max_length, positions)
        starts = texts.str.head(limit * _CHARACTERS_A_TOKEN).to_list()
        encoded = self._tokeniser(
            starts,
            truncation=True,
            max_length=limit,
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        return [np.array(ids or [self.module.padding], np.int32) for ids in encoded["input_ids"]]

    @contextmanager
    def trainable(self, tokens: Sequence[np.ndarray]) -> Iterator[Sequence[np.ndarray]]:
        """Train only the embeddings of the corpus's tokens: the rest get no gradient anyway.

        In XLM-R they are two thirds of all weights, which Adam would store and visit each step.
        """
        table = self.module.cpu().pretrained.get_input_embeddings()
        whole = table.weight
        # Models compare ids with special ones, such as padding, so those keep their places.
        special = [i for i in self._tokeniser.all_special_ids if i != self._tokeniser.mask_token_id]
        kept = np.union1d(np.arange(max(special) + 1), np.concatenate(tokens))
        table.weight = torch.nn.Parameter(whole.data[torch.from_numpy(kept)])
        try:
            yield [np.searchsorted(kept, text) for text in tokens]
        finally:
            whole.data[torch.from_numpy(kept)] = table.weight.data.cpu()
            table.weight = whole

    def save_module(self, folder: Path) -> None:
        self.module.pretrained.save_pretrained(folder)
        self._tokeniser.save_pretrained(folder)

    def restore_module(self, folder: Path) -> torch.nn.Module:
        return self._load(str(folder))
