"""FastText vectors: skip-gram with character n-grams (Bojanowski et al. 2017, arXiv 1607.04606)."""

import numpy as np
import polars as pl
import torch
from scipy import sparse
from torch.nn import functional

from mavuno.runtime.progress import track
from mavuno.train.tokens import character_grams

_GRAM_SIZES = range(3, 7)
_EPOCHS = 5
_WINDOW = 5
_NEGATIVES = 5
_SUBSAMPLING = 1e-4
_SPAN = 128  # tokens that are scored against each other and share their negative samples
_SPANS_A_STEP = 8
_NOISE_WORDS = 32
_RATE = 0.1


def _parts(words: pl.Series) -> sparse.csr_array:
    """Each word's own vector and those of its n-grams. One that only it has would add nothing."""
    grams = character_grams(words, _GRAM_SIZES).filter(pl.col("term").is_duplicated())
    own = np.arange(len(words))
    columns = np.r_[own, len(words) - 1 + grams["term"].rank("dense").to_numpy()]
    return sparse.csr_array((np.ones(len(columns)), (np.r_[own, grams["owner"]], columns)))


class _SkipGram(torch.nn.Module):
    def __init__(self, words: pl.Series, size: int) -> None:
        super().__init__()
        self.parts = _parts(words)
        self.inputs = torch.nn.Embedding(self.parts.shape[1], size, sparse=True)
        self.outputs = torch.nn.Embedding(len(words), size, sparse=True)
        torch.nn.init.uniform_(self.inputs.weight, -(size**-0.5), size**-0.5)
        torch.nn.init.zeros_(self.outputs.weight)
        distance = (torch.arange(_SPAN)[:, None] - torch.arange(_SPAN)).abs()
        # How often FastText's window of random width would reach that far.
        self.reach = (distance > 0) * (1 - (distance - 1) / _WINDOW).clamp(min=0)

    def vectors(self, words: np.ndarray) -> torch.Tensor:
        parts = self.parts[words]
        used, places = np.unique(parts.indices, return_inverse=True)
        places, starts = (torch.from_numpy(a).long() for a in (places, parts.indptr[:-1]))
        return functional.embedding_bag(places, self.inputs(torch.from_numpy(used)), starts)

    def loss(self, spans: np.ndarray, texts: torch.Tensor, noise: np.ndarray) -> torch.Tensor:
        words, places = np.unique(spans, return_inverse=True)
        places = torch.from_numpy(places.reshape(spans.shape))
        centres = functional.embedding(places, self.vectors(words))
        contexts = functional.embedding(places, self.outputs(torch.from_numpy(words)))
        pairs = self.reach * (texts[:, :, None] == texts[:, None])
        near = functional.logsigmoid(centres @ contexts.mT) * pairs
        far = functional.logsigmoid(-centres @ self.outputs(torch.from_numpy(noise)).mT)
        return -near.sum() - _NEGATIVES * (far.mean(dim=2) * pairs.sum(dim=2)).sum()


def fasttext_vectors(
    words: pl.Series, texts: list[np.ndarray], size: int, seed: int
) -> torch.Tensor:
    """A vector for each word, learnt from texts that are arrays of positions in `words`."""
    torch.manual_seed(seed)
    rng, model = np.random.default_rng(seed), _SkipGram(words, size)
    optimiser = torch.optim.Adagrad(model.parameters(), lr=_RATE)
    tokens = np.concatenate(texts)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    counts = np.bincount(tokens, minlength=len(words))
    # A small corpus cannot afford FastText's usual thinning of common words.
    rarity = max(_SUBSAMPLING * len(tokens), 100) / np.maximum(counts, 1)
    noise = np.cumsum(counts**0.5)
    for _ in track(range(_EPOCHS), "FastText vectors"):
        kept = np.flatnonzero(rng.random(len(tokens)) < (rarity**0.5 + rarity)[tokens])
        spans = rng.permutation(np.resize(kept, (-(-len(kept) // _SPAN), _SPAN)))
        for start in range(0, len(spans), _SPANS_A_STEP):
            step = spans[start : start + _SPANS_A_STEP]
            drawn = np.searchsorted(noise, rng.random((len(step), _NOISE_WORDS)) * noise[-1])
            optimiser.zero_grad()
            model.loss(tokens[step], torch.from_numpy(owners[step]), drawn).backward()
            with torch.sparse.check_sparse_tensor_invariants(False):
                optimiser.step()
    with torch.no_grad():
        vectors = model.vectors(np.arange(len(words)))
    return functional.normalize(vectors - vectors.mean(dim=0))
