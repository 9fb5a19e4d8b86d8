"""TF-IDF of words, word pairs and character n-grams, with a few measures of style.

Character n-grams are found once for each distinct word and never multiplied out to texts: a view
of the texts' words, times the words' spelling, stands for them at a tenth of the size.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from mavuno.train.tokens import character_grams, tokens_of

_GRAM_SIZES = range(2, 6)
_MOST_TERMS = 200_000  # of each kind
_LEAD_WORDS = 50  # an article names its subject first
_STYLE_MARKS = (
    r"\s+",
    r"^\p{Lu}",
    r"\.$",
    ",",
    r"\.",
    r"\d+",
    r"[.,]\w",
    r" [.,]",
    r" \p{Lu}",
    r"\p{Lu}",
)
# Each view's share of the similarity between two texts.
_SHARES = {"words": 0.25, "pairs": 0.25, "spelling": 0.5, "lead": 0.15, "style": 0.05}


@dataclass(frozen=True)
class Features:
    direct: sparse.csr_array  # texts by features
    spelled: list[sparse.csr_array]  # views of texts by words, each to be multiplied by `spelling`
    spelling: sparse.csr_array  # words by character n-grams

    def weights(self, dual: np.ndarray) -> np.ndarray:
        """The whole feature matrix, transposed, times a column for each text."""
        parts = [self.spelling.T @ (view.T @ dual) for view in self.spelled]
        return np.vstack([self.direct.T @ dual, *parts])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """The whole feature matrix times a column for each feature."""
        direct, rest = np.split(weights, [self.direct.shape[1]])
        total = self.direct @ direct
        for view, part in zip(self.spelled, np.split(rest, len(self.spelled)), strict=True):
            total += view @ (self.spelling @ part)
        return total


@dataclass(frozen=True)
class _Terms:
    """How often each distinct term occurs in each owner: a text, or for n-grams a word."""

    names: pl.Series
    owners: np.ndarray
    codes: np.ndarray
    owner_count: int

    @classmethod
    def of(cls, found: pl.DataFrame, owner_count: int) -> Self:
        names = found["term"].unique().sort()
        codes = found["term"].cast(pl.Enum(names)).to_physical().to_numpy()
        return cls(names, found["owner"].to_numpy(), codes, owner_count)

    def counts(self, where: np.ndarray | slice = slice(None)) -> sparse.csr_array:
        cells = self.owners[where].astype(np.int32), self.codes[where].astype(np.int32)
        ones = np.ones(len(cells[0]), np.float32)
        found = sparse.csr_array((ones, cells), shape=(self.owner_count, len(self.names)))
        found.data = 1 + np.log(found.data)
        return found


class _Parsed:
    """Texts, tokenised once."""

    def __init__(self, texts: pl.Series) -> None:
        tokens = _exploded(tokens_of(texts))
        self.words = _Terms.of(tokens, len(texts))
        owners = self.words.owners
        self.places = np.arange(len(owners)) - np.searchsorted(owners, owners)
        self.pairs = self._pairs()
        self.grams = _Terms.of(
            character_grams(self.words.names, _GRAM_SIZES), len(self.words.names)
        )
        start = pl.col("text").str.head(1000)
        marks = (start.str.count_matches(mark).alias(mark) for mark in _STYLE_MARKS)
        counts = texts.to_frame("text").select(start.str.len_chars(), *marks).to_numpy()
        self.style = np.log1p(counts, dtype=np.float32)

    def _pairs(self) -> _Terms:
        words, second = self.words, np.flatnonzero(self.places > 0)
        size = max(len(words.names), 1)
        keys = words.codes[second - 1].astype(np.int64) * size + words.codes[second]
        distinct, codes = np.unique(keys, return_inverse=True)
        names = words.names.gather(distinct // size) + " " + words.names.gather(distinct % size)
        return _Terms(names, words.owners[second], codes, words.owner_count)


def _exploded(lists: pl.Series) -> pl.DataFrame:
    return lists.to_frame("term").with_row_index("owner").explode("term").drop_nulls()


def _frequencies(counts: sparse.csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1]).astype(np.float32)


def _scaled(matrix: sparse.csr_array, squares: np.ndarray, share: float) -> sparse.csr_array:
    """Rows scaled to the view's share, given the squared length of each column's unit."""
    lengths = np.sqrt((matrix.power(2) @ squares) / share)
    scale = np.repeat(1 / np.maximum(lengths, 1e-6), np.diff(matrix.indptr)).astype(np.float32)
    return sparse.csr_array((matrix.data * scale, matrix.indices, matrix.indptr), matrix.shape)


@dataclass(frozen=True)
class NgramVocabulary:
    """What the training texts fix: the known terms, their weights and the usual style."""

    terms: pl.DataFrame  # kind, term, weight

    @classmethod
    def learn(cls, texts: pl.Series) -> tuple[Self, Features]:
        parsed = _Parsed(texts)
        words = _frequencies(parsed.words.counts())
        kinds = {
            "word": (parsed.words, words),
            "pair": (parsed.pairs, _frequencies(parsed.pairs.counts())),
            "gram": (parsed.grams, parsed.grams.counts().sign().T @ words),
        }
        parts = []
        for kind, (terms, frequency) in kinds.items():
            kept = np.sort(np.argsort(-frequency, kind="stable")[:_MOST_TERMS])
            idf = 1 + np.log((1 + len(texts)) / (1 + np.minimum(frequency[kept], len(texts))))
            parts.append(_entries(kind, idf, terms.names.gather(kept)))
        parts += [_entries("mean", parsed.style.mean(0)), _entries("spread", parsed.style.std(0))]
        long = np.count_nonzero(parsed.places == 2 * _LEAD_WORDS) > len(texts) / 4
        parts.append(_entries("lead", np.array([_LEAD_WORDS] if long else [])))
        vocabulary = cls(pl.concat(parts))
        return vocabulary, vocabulary._features(parsed)

    def features(self, texts: pl.Series) -> Features:
        return self._features(_Parsed(texts))

    def _features(self, parsed: _Parsed) -> Features:
        lookup = self._lookup("word", parsed.words)
        spelling = parsed.grams.counts() @ self._lookup("gram", parsed.grams)
        squares = spelling.power(2).sum(axis=1)
        words = parsed.words.counts()
        direct = {"words": words @ lookup}
        direct["pairs"] = parsed.pairs.counts() @ self._lookup("pair", parsed.pairs)
        spelled = {"spelling": words}
        for lead_words in self._weights("lead"):
            spelled["lead"] = parsed.words.counts(parsed.places < lead_words)
            direct["lead"] = spelled["lead"] @ lookup
        style = (parsed.style - self._weights("mean")) / (self._weights("spread") + 0.01)
        style = style.clip(-3, 3) * (_SHARES["style"] / style.shape[1]) ** 0.5
        views = [_scaled(m, np.ones(m.shape[1]), _SHARES[name]) for name, m in direct.items()]
        return Features(
            direct=sparse.hstack([*views, sparse.csr_array(style)], format="csr"),
            spelled=[_scaled(m, squares, _SHARES[name]) for name, m in spelled.items()],
            spelling=spelling,
        )

    def _weights(self, kind: str) -> np.ndarray:
        return self.terms.filter(kind=kind)["weight"].to_numpy()

    def _lookup(self, kind: str, terms: _Terms) -> sparse.csr_array:
        """The matrix that takes these texts' terms to the known ones, weighted."""
        known = self.terms.filter(kind=kind).with_row_index("column")
        found = terms.names.to_frame("term").with_row_index("row").join(known, on="term")
        cells = tuple(found[axis].cast(pl.Int32).to_numpy() for axis in ("row", "column"))
        shape = len(terms.names), known.height
        return sparse.csr_array((found["weight"].to_numpy(), cells), shape=shape)

    def save(self, path: Path) -> None:
        self.terms.write_parquet(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(pl.read_parquet(path, glob=False))


def _entries(kind: str, weights: np.ndarray, terms: pl.Series | None = None) -> pl.DataFrame:
    frame = pl.DataFrame({"weight": weights.astype(np.float32)})
    term = pl.lit(None, pl.String) if terms is None else terms
    return frame.with_columns(kind=pl.lit(kind), term=term)
