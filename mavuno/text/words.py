"""Splits a column of texts into words, doing the costly work once per distinct string."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

_LETTER = r"[\p{L}\p{M}\p{N}]"
_END = r"(?-u:\b)"  # the Unicode word boundary is many times slower
_DOMAIN = r"(?i:com|org|(?:co|go|or|ac)\.(?:ke|tz|ug|uk))"
_TOKEN = "|".join(
    [
        r"(?i:https?://|www\.|pic\.twitter\.com/|t\.co/)\S+",
        # Bounded, or a long run of dots and letters would be scanned again for every word in it.
        r"[-.+0-9A-Za-z_]{1,40}@[-0-9A-Za-z]{1,40}(?:\.[0-9A-Za-z]+)+",
        rf"(?:[-0-9A-Za-z]{{1,40}}\.){{1,3}}{_DOMAIN}{_END}(?:/\S*)?",
        rf"@?<[a-z_]+>(?:['’][sS]{_END})?|##URL##",  # placeholders, ours and BRIGHTER's
        r"[@#]\w+",
        r"&(?:amp|gt|lt|quot|nbsp);",
        rf"\d+(?:[.,:]\d+)+{_LETTER}*",
        rf"[\p{{L}}\p{{N}}]{_LETTER}*(?:[-'’‘`ʼ]{_LETTER}+)*",
        r"[\p{So}\p{Sk}][\p{So}\p{Sk}\x{200d}\x{fe0f}]*",
        r"(?s:.)",  # so that tokens and spaces tile the text, which gives their offsets
    ]
)
# Laughter and sighs belong to no language, and neither does the lone letter of an emoticon.
_NOISE = (
    r"^(?:a*(?:hh?aa?){2,}h*|(?:hh?ee?){2,}h*|(?:hi){3,}|(?:ha|he|h|a){7,}|(?:ja){3,}|(?:wk){2,}w?"
    r"|lo+l[sz]?|lmf?ao+|[aeiou]+h+|[aeiou]?h+m+|m+h*m*|[^a-z\p{Latin}\p{Han}]|[b-df-hj-mp-tv-z])$"
)
RESPELT = dict(zip("’‘`ʼîīûū-", [*"''''ĩĩũũ", ""], strict=True))
_STRETCHED = "|".join(letter * 3 for letter in "abcdefghijklmnopqrstuvwxyz")
_BATCH_BYTES = 16 << 20
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


@dataclass(frozen=True)
class Tokens:
    """Every word, number, handle, link, emoji and mark of a column, in order."""

    texts: int
    rows: np.ndarray  # the text that each token is in
    ids: np.ndarray  # each token's place in `forms`
    forms: pl.Series  # the distinct tokens, as typed
    offsets: np.ndarray  # the byte of its text that each token starts at

    @cached_property
    def spelt(self) -> pl.Series:
        return spellings(self.forms)

    def flag(self, condition: pl.Expr) -> np.ndarray:
        """Per token, a condition on the column `form`."""
        return self.forms.to_frame("form").select(condition).to_series().to_numpy()[self.ids]


@dataclass(frozen=True)
class Words:
    """The tokens that can belong to a language."""

    tokens: Tokens
    places: np.ndarray  # each word's place among the tokens
    rows: np.ndarray
    ids: np.ndarray  # each word's place in `vocabulary`
    vocabulary: pl.Series  # the distinct spellings
    of_form: np.ndarray  # each form's place in `vocabulary`, or -1

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each text's words start, and where the last text's words end."""
        return np.searchsorted(self.rows, np.arange(self.tokens.texts + 1, dtype=self.rows.dtype))

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """Per text, how many of its words a mask picks."""
        return np.bincount(self.rows[np.flatnonzero(chosen)], minlength=self.tokens.texts)


def batches(texts: pl.Series) -> Iterator[pl.Series]:
    """Slices that are small enough to tokenise at once; at least one, even if empty."""
    batch = texts.str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum() // _BATCH_BYTES
    edges = [0, *(np.flatnonzero(np.diff(batch.to_numpy())) + 1).tolist(), len(texts)]
    return (texts[start:end] for start, end in pairwise(edges))


def tokenise(texts: pl.Series) -> Tokens:
    """Splits at spaces first, so that the pattern runs only on the distinct pieces."""
    from mavuno.text import splitting  # Numba is slow to import

    pieces, distinct, whole = splitting.split(texts)
    found = distinct.filter(~whole).str.extract_all(_TOKEN)
    counts = np.ones(len(distinct), dtype=np.int64)
    counts[~whole] = found.list.len().to_numpy()
    cut = np.repeat(~whole, counts)
    places = np.empty(len(cut), dtype=np.intp)
    places[np.argsort(cut, kind="stable")], forms = _encode(
        pl.concat([distinct.filter(whole), found.explode()])
    )
    firsts, sizes = np.append(0, np.cumsum(counts)), forms.str.len_bytes().to_numpy().astype(int)
    rows, ids, offsets = splitting.expand(pieces, firsts, places, sizes)
    return Tokens(len(texts), rows, ids, forms, offsets)


def words_of(tokens: Tokens) -> Words:
    spelt = tokens.spelt
    is_word = spelt.str.contains(r"^\p{L}[\p{L}\p{M}']*$") & ~spelt.str.contains(_NOISE)
    word_ids, vocabulary = _encode(spelt.filter(is_word))
    of_form = np.full(len(spelt), -1)
    of_form[is_word.to_numpy()] = word_ids
    ids = of_form[tokens.ids]
    places = np.flatnonzero(ids >= 0)
    return Words(tokens, places, tokens.rows[places], ids[places], vocabulary, of_form)


def spellings(forms: pl.Series) -> pl.Series:
    """The keys that words are looked up by: `Ng’OMBEeee` and `M-Pesa` give `ng'ombe`, `mpesa`."""
    plain = forms.str.normalize("NFKC").str.to_lowercase().str.replace_many(RESPELT)
    stretched = plain.str.contains(_STRETCHED).arg_true()
    return plain.scatter(stretched, [_unstretched(word) for word in plain[stretched]])


def _unstretched(word: str) -> str:
    def shorten(run: re.Match[str]) -> str:
        # `saaana` and `whyyyy` stretch a single letter, and `goood` and `hellllo` a double one.
        return run[1] if run.end() == len(word) or run[1] in "aiuhwy" else run[1] * 2

    return re.sub(r"([a-z])\1\1+", shorten, word)


class WordIndex:
    """Finds words in a long list, faster than a join that would hash the list each time."""

    def __init__(self, words: pl.Series) -> None:
        hashes = words.hash().to_numpy()
        self._order = np.argsort(hashes, kind="stable")
        self._hashes = hashes[self._order]

    def matches(self, words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """For each match, its place among the words and its place in the list."""
        hashes = words.hash().to_numpy()
        order = np.argsort(hashes)  # a search for sorted values stays in the cache
        starts, ends = (self._hashes.searchsorted(hashes[order], side) for side in _SIDES)
        return np.repeat(order, ends - starts), self._order[between(starts, ends)]


def between(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The ranges from each start to its end, joined."""
    sizes = ends - starts
    return np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


def _encode(strings: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each string's place among the distinct ones, and those."""
    hashes = strings.hash().to_frame("hash")  # joining on these beats joining on the strings
    firsts = hashes["hash"].arg_unique()
    places = hashes.join(hashes[firsts].with_row_index(), on="hash", maintain_order="left")["index"]
    return places.to_numpy().astype(np.intp), strings.gather(firsts)
