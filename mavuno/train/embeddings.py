"""The `embeddings` model: a frozen encoder's vectors beside n-grams. A text is embedded once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from xxhash import xxh3_64_intdigest

from mavuno.recipe import Recipe
from mavuno.recipe.train import model_settings
from mavuno.recipe.train_models import EmbeddingsSettings, ModelSettings
from mavuno.runtime.atomic import replacing
from mavuno.runtime.fingerprints import hash_of
from mavuno.runtime.progress import track
from mavuno.train.examples import Examples
from mavuno.train.keys import encoder_key
from mavuno.train.learner import has_torch, require_libraries
from mavuno.train.ngram.model import Ngram
from mavuno.train.ngram.ridge import Linear

_FORMAT = 2
_TEXTS_A_FILE = 512  # the most that a kill can lose


class VectorStore:
    """Vectors under their texts' hashes, in `work`/embeddings. Without `work`, none is kept."""

    def __init__(self, settings: EmbeddingsSettings, work: Path | None) -> None:
        self._settings = settings
        key = hash_of([_FORMAT, encoder_key(settings), settings.layers, settings.max_length])
        self._folder = work and work / "embeddings" / key[:16]

    def vectors(self, texts: pl.Series) -> np.ndarray:
        """An array of at least one text, by layers, by dimensions."""
        distinct = texts.unique(maintain_order=True)
        hashes = np.array([xxh3_64_intdigest(text.encode()) for text in distinct], np.uint64)
        parts = list(self._kept(hashes))
        missing = np.flatnonzero(
            ~np.isin(hashes, np.concatenate([hashes[:0], *(h for h, _ in parts)]))
        )
        missing = missing[np.argsort(distinct.str.len_chars().to_numpy()[missing], kind="stable")]
        for start in track(range(0, len(missing), _TEXTS_A_FILE), "Embedding"):
            rows = missing[start : start + _TEXTS_A_FILE]
            parts.append((hashes[rows], self._embed(distinct.gather(rows))))
            self._keep(*parts[-1])
        found, vectors = (np.concatenate(column) for column in zip(*parts, strict=True))
        order, wanted = np.argsort(found), hashes[texts.cast(pl.Enum(distinct)).to_physical()]
        return vectors[order[np.searchsorted(found[order], wanted)]].astype(np.float32)

    def _embed(self, texts: pl.Series) -> np.ndarray:
        require_libraries(self._settings)
        from mavuno.train.neural.frozen import layer_means

        return layer_means(self._settings, texts).astype(np.float16)

    def _kept(self, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        index = pl.Series(wanted).implode()
        for path in sorted(self._folder.glob("*.safetensors")) if self._folder else []:
            try:
                with safe_open(path, "numpy") as file:
                    hashes = file.get_tensor("hashes")
                    if (rows := pl.Series(hashes).is_in(index).to_numpy()).any():
                        yield hashes[rows], file.get_tensor("vectors")[rows]
            except SafetensorError:  # half copied, so its texts are embedded again
                path.unlink()

    def _keep(self, hashes: np.ndarray, vectors: np.ndarray) -> None:
        if self._folder:
            name = f"{xxh3_64_intdigest(hashes.tobytes()):016x}.safetensors"
            with replacing(self._folder / name) as aside:
                save_file({"hashes": hashes, "vectors": vectors}, aside)


def _joined(layers: np.ndarray) -> np.ndarray:
    return layers.reshape(len(layers), -1)


def _unit_rows(vectors: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """A few of an encoder's dimensions dwarf the rest, so each is standardised first."""
    scaled = (vectors - mean) / (spread + 1e-4)
    return scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1e-6)


@dataclass(frozen=True)
class DenseFeatures:
    matrix: np.ndarray

    def weights(self, dual: np.ndarray) -> np.ndarray:
        return self.matrix.T @ dual

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return self.matrix @ weights


class Embeddings(Ngram):
    """Each layer gets a ridge of its own, which the second model weighs against the n-grams'."""

    settings: EmbeddingsSettings

    def views(self, examples: Examples, learning: bool) -> Iterator[Linear]:
        yield from super().views(examples, learning)
        store = VectorStore(self.settings, self.setup.store)
        texts = list(self.readings(examples))
        if self.reads_respondent and len(texts) > 1:
            answers = [store.vectors(own) for own in texts[1:]]
            each = [*np.mean(answers, axis=0).swapaxes(0, 1), *map(_joined, answers)]
        else:
            each = list(store.vectors(texts[0]).swapaxes(0, 1))
        for index, vectors in enumerate(each):
            if learning:
                self.arrays[f"usual {index}"] = np.stack([vectors.mean(0), vectors.std(0)])
            yield DenseFeatures(_unit_rows(vectors, *self.arrays[f"usual {index}"]))


def quick_model(recipe: Recipe) -> ModelSettings:
    """For picking rows and finding label errors: the recipe's `embeddings`, or else `ngram`."""
    listed = (model for model in recipe.train.listed if model.model == "embeddings")
    usual = "embeddings" if recipe.train.preset and has_torch() else "ngram"
    return next(listed, model_settings(usual))
