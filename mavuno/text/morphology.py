"""Splits a Swahili word into morphemes, and gives its lemma and coarse word class."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import polars as pl

from mavuno.text.grammar import OBJECTS, SWAHILI_SHAPE
from mavuno.text.lexicons import WORDLISTS, shipped
from mavuno.text.nouns import agreeing_words, is_locative, read_noun
from mavuno.text.spelling import LONGEST_WORD, WEIGHTS, shipped_model
from mavuno.text.tags import ENGLISH, SWAHILI
from mavuno.text.verbs import Shapes, Verbs, prefixed, readings

WORD_CLASSES = (
    "noun", "verb", "adjective", "adverb", "pronoun", "preposition", "conjunction", "copula",
    "number", "foreign", "other",
)  # fmt: skip

UNSEEN_NOUN_ODDS = 0.03  # against a verb, before the word's shape is seen
_SWAHILI_SHAPE = re.compile(SWAHILI_SHAPE)


@dataclass(frozen=True)
class Analysis:
    morphemes: tuple[str, ...]  # they join to the word in lower case
    lemma: str  # a verb keeps its extensions, as in a dictionary; a noun becomes singular
    word_class: str


class Analyser:
    def __init__(self, verbs: Mapping[str, float], nouns: Mapping[str, str]) -> None:
        self._verbs, self._nouns, self._noun_shapes = Verbs(verbs), nouns, Shapes(nouns)

    def analyse(self, word: str) -> Analysis:
        word = word.lower().replace("’", "'")
        if listed := listed_words().get(word):
            return listed
        if len(word) > LONGEST_WORD or not word.replace("'", "").isalpha():
            return Analysis((word,), word, "number" if word[:1].isdigit() else "other")
        if word in _english():
            return Analysis((word,), word, "foreign")
        if word in self._nouns or is_locative(word, self._nouns):
            return Analysis(*read_noun(word, self._nouns), "noun")

        best = max(readings(word), key=self._verbs.chance, default=None)
        is_known = best is not None and best.lemma in self._verbs.counts
        if not is_known and (mixed := _mixed_verb(word)):
            return mixed
        if best and (is_known or _SWAHILI_SHAPE.match(word)):
            as_noun = UNSEEN_NOUN_ODDS * self._noun_shapes.chance(word)
            if self._verbs.chance(best) > as_noun:
                return Analysis(self._verbs.morphemes(best), best.lemma, "verb")
        if not _SWAHILI_SHAPE.match(word):
            return Analysis((word,), word, "foreign")
        return Analysis(*read_noun(word, self._nouns), "noun")


@lru_cache(maxsize=1 << 18)
def analyse_word(word: str) -> Analysis:
    """`niliwapikia` gives `ni-li-wa-pik-i-a`, `pikia` and `verb`. English stays whole."""
    return _shipped_analyser().analyse(word)


def shipped_stems() -> tuple[dict[str, float], dict[str, str]]:
    """The verbs with their counts and the nouns with their concords, both learnt from text."""
    verbs, nouns = (pl.read_parquet(WEIGHTS / f"{name}.parquet") for name in ("verbs", "nouns"))
    return dict(verbs.iter_rows()), dict(nouns.iter_rows())


@cache
def _shipped_analyser() -> Analyser:
    return Analyser(*shipped_stems())


@cache
def listed_words() -> dict[str, Analysis]:
    """The closed classes, Sheng and well-known names."""
    table = {name: Analysis((name,), name, "noun") for name in shipped("names")}
    table |= {word: Analysis((word,), word, "other") for word in shipped("sheng")}
    for line in (WORDLISTS / "closed_classes.tsv").read_text(encoding="utf-8").splitlines():
        word_class, words = line.split("\t")
        table |= {word: Analysis((word,), word, word_class) for word in words.split()}
    return {form: Analysis(*analysis) for form, analysis in agreeing_words()} | table


@cache
def _english() -> frozenset[str]:
    """The words that are more frequent in English than in Swahili."""
    words = shipped_model().words.filter(pl.col("language").is_in([SWAHILI, ENGLISH]))
    likeliest = words.sort("log_share", "language").unique("word", keep="last")
    return frozenset(likeliest.filter(pl.col("language") == ENGLISH)["word"])


def _mixed_verb(word: str) -> Analysis | None:
    """Swahili prefixes on an English stem, which stays whole: `wa-na-ni-target`."""
    cuts = [
        (head.share * OBJECTS[marker], (*head.morphemes, *filter(None, [marker]), rest))
        for head, marker, rest in prefixed(word)
        # One short prefix proves little: `a-round`, `hu-man`.
        if (len(head.morphemes) > 1 or head.morphemes == ("ku",))
        and len(rest) > 3
        and rest in _english()
    ]
    morphemes = max(cuts)[1] if cuts else ()
    return Analysis(morphemes, morphemes[-1], "verb") if morphemes else None
