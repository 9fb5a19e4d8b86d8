"""Forms of the text for models. A release always holds the natural text."""

from collections.abc import Callable, Iterable

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.text.lexicons import shipped

# Placeholders, handles and hashtags are matched whole, so that no part is taken for a word.
_PIECE = r"[@#<]\w+|[\p{L}\p{M}\p{N}]+(?:['’][\p{L}\p{M}]+)*|\s+|."
_CONTRACTIONS = {
    r"\bcan'?t\b": "cannot",
    r"\bwon't\b": "will not",
    r"\bshan't\b": "shall not",
    r"\bain't\b": "is not",
    r"\blet's\b": "let us",
    r"\by'all\b": "you all",
    r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should|must|need)n'?t\b": "$1 not",
    r"\b(it|he|she|that|there|here|what|who|where|how)'s\b": "$1 is",
    r"\bi'?m\b": "i am",
    r"\b([a-z]+)'re\b": "$1 are",
    r"\b([a-z]+)'ve\b": "$1 have",
    r"\b([a-z]+)'ll\b": "$1 will",
    r"\b(i|you|he|she|it|we|they|who|that)'d\b": "$1 would",
}


def apply_forms(texts: pl.Series, forms: Iterable[str]) -> pl.Series:
    """The texts with each form applied. They run in a fixed order, whatever order is given."""
    steps = {"rideke": _rideke, "stopwords": _without_stop_words, "lemmas": _lemmas}
    chosen = list(forms)
    for form in chosen:
        if form not in steps:
            raise InputError(f"Unknown text form {form!r}. {did_you_mean(form, steps)}")
    for form, step in steps.items():
        if form in chosen:
            texts = step(texts)
    return texts


def _rideke(texts: pl.Series) -> pl.Series:
    """Lower case, contractions expanded, runs of a letter cut to two, and no punctuation."""

    def clean(pieces: pl.Series) -> pl.Series:
        pieces = pieces.str.to_lowercase().str.replace_all("[’‘`ʼ]", "'")
        for pattern, expansion in _CONTRACTIONS.items():
            pieces = pieces.str.replace_all(pattern, expansion)
        for letter in "abcdefghijklmnopqrstuvwxyz":
            pieces = pieces.str.replace_all(f"{letter}{{3,}}", letter * 2)
        return pieces.str.replace_all(r"\b'\b", "").str.replace_all(r"[\p{P}[:punct:]]+", " ")

    return _tidied(_per_distinct(texts, r"\S+|\s+", clean))


def _without_stop_words(texts: pl.Series) -> pl.Series:
    def drop(pieces: pl.Series) -> pl.Series:
        return pieces.set(pieces.str.to_lowercase().is_in(shipped("stopwords")), "")

    return _tidied(_per_distinct(texts, _PIECE, drop))


def _lemmas(texts: pl.Series) -> pl.Series:
    from mavuno.text.morphology import analyse_word

    def lemmatise(piece: str) -> str:
        lemma = analyse_word(piece).lemma
        return piece if lemma == piece.lower() else lemma

    return _per_distinct(
        texts, _PIECE, lambda pieces: pl.Series(map(lemmatise, pieces), dtype=pl.String)
    )


def _per_distinct(
    texts: pl.Series, piece: str, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    pieces = texts.str.extract_all(piece)
    distinct = pieces.explode().drop_nulls().unique()
    return pieces.list.eval(pl.element().replace(distinct, change(distinct))).list.join("")


def _tidied(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()
