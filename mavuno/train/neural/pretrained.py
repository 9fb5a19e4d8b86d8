"""Loading Hugging Face encoders safely, and reading texts with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
import transformers

from mavuno.errors import InputError
from mavuno.recipe.train_models import PretrainedSettings

# These share BERT's layers, take a ready mask, and never read a value back from the device.
_LIKE_BERT = {"bert", "roberta", "xlm-roberta", "camembert", "distilbert"}
_CHARACTERS_A_TOKEN = 32  # a generous bound: what lies beyond is never read, so never tokenised
_TABLE_STEP = 4096


class Checkpoint:
    """An encoder's configuration and tokenizer, from the Hub or from a folder."""

    def __init__(self, settings: PretrainedSettings, folder: Path | None = None) -> None:
        folder, self._name = folder or settings.path, settings.name
        if folder and not folder.is_dir():
            raise InputError(f"{self._name}: there is no model folder at {folder}.")
        self.source = str(folder or settings.checkpoint)
        self.revision = None if folder else settings.revision
        self.config = self._load(transformers.AutoConfig)
        self.tokeniser = self._load(transformers.AutoTokenizer)
        # Without its files, transformers makes a tokenizer of special tokens alone.
        if len(self.tokeniser) < 2 * len(self.tokeniser.all_special_ids):
            raise InputError(
                f"{self._name}: {self.source} has no tokenizer files, so every word would be "
                "unknown. Save the encoder's tokenizer there too, with `save_pretrained`."
            )
        if self.tokeniser.pad_token_id is None:
            raise InputError(f"{self._name}: {self.source} has no padding token; use an encoder.")

    def _load(self, kind: Any, **options: Any) -> Any:
        transformers.logging.set_verbosity_error()  # it would warn that the heads are new
        transformers.logging.disable_progress_bar()
        try:
            return kind.from_pretrained(
                self.source, revision=self.revision, trust_remote_code=False, **options
            )
        except (OSError, ValueError, ImportError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{self._name}: cannot load {self.source}. Check its name and your connection, "
                "or give `path`, a folder that holds it and its tokenizer. Only safetensors "
                f"weights are read, since a pickle can run code. ({reason})"
            ) from error

    def weights(self, kind: Any, dtype: torch.dtype = torch.float32) -> Any:
        """The model, as one of transformers' Auto classes builds it from `config`."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # for the weights that the files lack
            return self._load(
                kind,
                config=self.config,
                dtype=dtype,
                use_safetensors=True,
                ignore_mismatched_sizes=True,
            )

    @property
    def is_like_bert(self) -> bool:
        return self.config.model_type in _LIKE_BERT

    @property
    def longest(self) -> int:
        # RoBERTa's positions start after its padding id.
        positions = getattr(self.config, "max_position_embeddings", 10**6) - 2
        return min(self.tokeniser.model_max_length, positions)

    def tokenise(self, texts: pl.Series, max_length: int) -> list[np.ndarray]:
        """At least one token for each text."""
        limit = min(max_length, self.longest)
        encoded = self.tokeniser(
            texts.str.head(limit * _CHARACTERS_A_TOKEN).to_list(),
            truncation=True,
            max_length=limit,
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        nothing = [self.tokeniser.pad_token_id]
        return [np.array(ids or nothing, np.int32) for ids in encoded["input_ids"]]

    def used_ids(self, tokens: Sequence[np.ndarray], rounded: bool) -> np.ndarray:
        """The ids that training on these texts needs, in order.

        `rounded` adds others, so that folds have tables of one size and can share recorded steps.
        """
        # Models compare ids with special ones, such as padding, so those keep their places.
        special, mask = self.tokeniser.all_special_ids, self.tokeniser.mask_token_id
        first = np.arange(max(i for i in special if i != mask) + 1)
        used = np.unique(np.concatenate([first, special, *tokens]))
        spare = np.setdiff1d(np.arange(len(self.tokeniser)), used) if rounded else used[:0]
        return np.union1d(used, spare[: -len(used) % _TABLE_STEP])


class Transformer(torch.nn.Module):
    """A Hugging Face model, as the training loop calls it."""

    tokens_a_pass = 768

    def __init__(self, pretrained: Any, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.pretrained, self.longest = pretrained, checkpoint.longest
        self.padding = checkpoint.tokeniser.pad_token_id
        fused_attention = pretrained.config._attn_implementation == "sdpa"
        self.replayable = checkpoint.is_like_bert and fused_attention

    @property
    def architecture(self) -> str:
        return self.pretrained.config.to_json_string()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        if self.replayable:  # given two dimensions, the model would ask the GPU if any is padding
            mask = mask[:, None, None, :].expand(-1, 1, mask.shape[1], -1)
        return self.pretrained(input_ids=ids, attention_mask=mask).logits

    @contextmanager
    def vocabulary(self, ids: np.ndarray) -> Iterator[None]:
        """Know only these tokens for a while, numbered in their order.

        In XLM-R the others are two thirds of all weights, which Adam would store and visit.
        """
        table, decoder = self.pretrained.get_input_embeddings(), self.decoder
        places = [(table, "weight")] + [(decoder, "weight"), (decoder, "bias")] * bool(decoder)
        wholes = [
            (owner, name, w) for owner, name in places if (w := getattr(owner, name)) is not None
        ]
        rows = torch.from_numpy(ids)
        # Weights that are tied stay so.
        parts = {id(w): torch.nn.Parameter(w.data[rows.to(w.device)]) for _, _, w in wholes}
        for owner, name, whole in wholes:
            setattr(owner, name, parts[id(whole)])
        try:
            yield
        finally:
            for owner, name, whole in wholes:
                part = getattr(owner, name).data
                whole.data = whole.data.to(part.device)
                whole.data[rows.to(part.device)] = part
                setattr(owner, name, whole)

    @property
    def decoder(self) -> Any:
        """The layer that scores each token of the vocabulary, if there is one."""
        return self.pretrained.get_output_embeddings()
