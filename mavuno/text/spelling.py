"""How likely each language is to produce a word: its word counts over a model of its letters."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from mavuno.text.words import WordIndex

WEIGHTS = Path(__file__).parent / "weights"

ORDER = 4
SYMBOLS = 32  # the word boundary, a to z, ', ĩ, ũ, and one for all other letters
STEPS_PER_NAT = 6  # letter weights are stored as 8-bit integers
LONGEST_WORD = 40  # further letters are ignored

_SYMBOL_OF = np.full(0x200, 30, dtype=np.int32)
_SYMBOL_OF[[ord(letter) for letter in " abcdefghijklmnopqrstuvwxyz'ĩũ"]] = np.arange(30)


@dataclass(frozen=True)
class SpellingModel:
    """Its languages are `tags.KENYAN`, in that order, then Indonesian and other foreign ones."""

    # `code`, then a weight per language. A word's log probability as an unlisted word is the
    # sum, over its letters, of the weights of the longest listed run that ends at the letter.
    runs: pl.DataFrame
    words: pl.DataFrame  # word, language (a number), log_share

    @property
    def languages(self) -> list[str]:
        return self.runs.columns[1:]

    @cached_property
    def _weights(self) -> np.ndarray:
        weights = self.runs.drop("code").to_numpy(order="c")
        return weights.astype(np.float32) / STEPS_PER_NAT

    @cached_property
    def _longest_run(self) -> np.ndarray:
        """For every possible four symbols, the row of their longest listed ending."""
        codes = self.runs["code"].to_numpy()
        rows = np.zeros(1, dtype=np.int32)
        for order in range(1, ORDER + 1):
            rows = np.tile(rows, SYMBOLS)
            listed = np.flatnonzero(codes // SYMBOLS**ORDER == order)
            rows[codes[listed] % SYMBOLS**ORDER] = listed
        return rows

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.words["word"])

    def score(self, words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Words by languages: the log probability, and whether the language lists the word."""
        codes, starts = letter_runs(words)
        shape = (len(words), len(self.runs))
        ones = np.ones(len(codes), dtype=np.float32)
        scores = csr_array((ones, self._longest_run[codes], starts), shape=shape) @ self._weights
        places, entries = self._index.matches(words)
        cells = places, self.words["language"].to_numpy()[entries]
        scores[cells] = np.logaddexp(scores[cells], self.words["log_share"].to_numpy()[entries])
        listed = np.zeros(scores.shape, dtype=bool)
        listed[cells] = True
        return scores, listed


@cache
def shipped_model() -> SpellingModel:
    return SpellingModel(
        pl.read_parquet(WEIGHTS / "letters.parquet"), pl.read_parquet(WEIGHTS / "words.parquet")
    )


def letter_runs(words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The code of the four symbols that end at each letter and boundary, and each word's start."""
    words = words.str.head(LONGEST_WORD) + " "
    text = " " * (ORDER - 1) + words.str.join("").item()
    symbols = _SYMBOL_OF.take(np.frombuffer(text.encode("utf-32-le"), np.uint32), mode="clip")
    codes = np.zeros(len(symbols) - ORDER + 1, dtype=np.int32)
    for offset in range(ORDER):
        codes = codes * SYMBOLS + symbols[offset : offset + len(codes)]
    starts = np.concatenate([[0], words.str.len_chars().cum_sum().to_numpy()])
    return codes, starts.astype(np.int32)
