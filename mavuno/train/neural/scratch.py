"""CNN, LSTM, BiLSTM, CNN-LSTM and WMBNN: vocabularies, and the networks built on them."""

from pathlib import Path

import numpy as np
import polars as pl
import torch
from safetensors.torch import load_file, save_file

from mavuno.recipe.train_models import ScratchSettings
from mavuno.text.morphology import WORD_CLASSES, analyse_word
from mavuno.train.neural.fasttext import fasttext_vectors
from mavuno.train.neural.layers import PADDING, Morphemes, TextNetwork, WordEmbedding
from mavuno.train.neural.network import NeuralModel
from mavuno.train.tokens import tokens_of

_UNKNOWN = 1
_FIRST_ID = 2
_MOST_UNITS = 50_000
_MOST_MORPHEMES = 8


class Scratch(NeuralModel[ScratchSettings]):
    _units: pl.Series  # the known words, or in WMBNN morphemes

    @property
    def _by_morpheme(self) -> bool:
        return self.settings.model == "wmbnn"

    def build(self, texts: pl.Series) -> torch.nn.Module:
        pretrained = self.settings.vectors == "fasttext"
        if pretrained:
            corpus = tokens_of(pl.concat([texts, self.read(self.setup.unlabelled)]))
        else:
            corpus = self._tokens(texts)
        units = corpus.explode().drop_nulls()
        if self._by_morpheme:
            words = units.value_counts().select(word=pl.first(), count="count")
            split = words.with_columns(self._analysed(words["word"])).explode("morphemes")
            counts = split.group_by(unit="morphemes").agg(pl.col("count").sum())
        else:
            counts = units.rename("unit").value_counts()
        # Units seen once stay unknown, which teaches the network what to do with new ones.
        common = counts.filter(pl.col("count") > 1).sort("count", "unit", descending=True)
        self._units = common["unit"].head(_MOST_UNITS)
        network = self._network()
        if pretrained and len(self._units):
            known = [ids[ids >= _FIRST_ID] - _FIRST_ID for ids in self._encoded(corpus)]
            vectors = fasttext_vectors(self._units, known, self.settings.dimension, self.setup.seed)
            network.words.weight.data[_FIRST_ID:] = vectors * self.settings.dimension**0.5 / 3
        return network

    def _network(self) -> TextNetwork:
        count, settings = _FIRST_ID + len(self._units), self.settings
        words = (
            Morphemes(count, _FIRST_ID + len(WORD_CLASSES), settings)
            if self._by_morpheme
            else WordEmbedding(count, settings.dimension)
        )
        return TextNetwork(words, settings, sum(self.heads.widths))

    def _tokens(self, texts: pl.Series) -> pl.Series:
        return tokens_of(texts).list.head(self.settings.max_length)

    def _analysed(self, words: pl.Series) -> pl.DataFrame:
        """Each word's morphemes and the id of its class."""
        if self.settings.morphology:
            rows = [
                (
                    found.morphemes[-_MOST_MORPHEMES:],
                    _FIRST_ID + WORD_CLASSES.index(found.word_class),
                )
                for found in map(analyse_word, words)
            ]
        else:
            rows = [((word,), _UNKNOWN) for word in words]
        schema = pl.Schema({"morphemes": pl.List(pl.String), "word_class": pl.Int32()})
        return pl.DataFrame(rows, schema=schema, orient="row")

    def _ids(self, units: pl.Series) -> np.ndarray:
        codes = units.cast(pl.Enum(self._units), strict=False).to_physical().cast(pl.Int32)
        return (codes + _FIRST_ID).fill_null(_UNKNOWN).to_numpy()

    def _encoded(self, tokens: pl.Series) -> list[np.ndarray]:
        # An empty text is read as one mark. Left empty, it would vanish and shift the later rows.
        tokens = pl.select(pl.when(tokens.list.len() > 0).then(tokens).otherwise(["?"])).to_series()
        words, ends = tokens.explode(), tokens.list.len().cum_sum().to_numpy()[:-1]
        if not self._by_morpheme:
            return np.split(self._ids(words), ends)
        distinct = words.unique()
        analysed = self._analysed(distinct)
        counts = analysed["morphemes"].list.len().to_numpy()
        filled = np.arange(counts.max()) < counts[:, None]
        morphemes = np.full(filled.shape, PADDING, np.int32)
        morphemes[filled] = self._ids(analysed["morphemes"].explode())
        table = np.column_stack([analysed["word_class"], morphemes])
        return np.split(table[words.cast(pl.Enum(distinct)).to_physical().to_numpy()], ends)

    def tokenise(self, texts: pl.Series) -> list[np.ndarray]:
        return self._encoded(self._tokens(texts))

    @property
    def output_layer(self) -> torch.nn.Linear:
        return self.module.head

    def save_module(self, folder: Path) -> None:
        save_file(self.module.cpu().state_dict(), folder / "weights.safetensors")
        self._units.to_frame().write_parquet(folder / "vocabulary.parquet")

    def restore_module(self, folder: Path) -> torch.nn.Module:
        self._units = pl.read_parquet(folder / "vocabulary.parquet", glob=False).to_series()
        network = self._network()
        network.load_state_dict(load_file(folder / "weights.safetensors"))
        return network
