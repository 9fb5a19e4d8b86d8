"""Counts of the sociolinguistic features in each text.

The features are those of Table 8 in "Benchmarking Sociolinguistic Diversity in Swahili NLP". The
paper names them without defining them; docs/language.md gives the definitions used here.
"""

from functools import cache

import numpy as np
import polars as pl

from mavuno.text.grammar import FINITE_VERB
from mavuno.text.loops import tally, word_structure
from mavuno.text.matching import Matcher
from mavuno.text.spelling import WEIGHTS
from mavuno.text.tagging import Tagging
from mavuno.text.tags import ENGLISH, KENYAN, MIXED, NEUTRAL, OTHER, SHENG, SWAHILI
from mavuno.text.words import Words

CATEGORIES = ("code_mixing", "sheng", "tribal", "loanwords")
COUNTS = (
    *CATEGORIES,
    "words",
    "hapaxes",
    "word_length_range",
    "function_words",
    "reduplication",
    "unmarked_sounds",
    "punctuation",
    "questions_exclamations",
    "inflected_verbs",
    "discourse_markers",
    "medical_terms",
)


def count_features(matcher: Matcher, tagging: Tagging) -> dict[str, np.ndarray]:
    """One array over the texts for each of COUNTS."""
    words, tags = matcher.words, tagging.tags
    swahili = tags == SWAHILI
    community = (tags > ENGLISH) & (tags < len(KENYAN)) & tagging.sure
    # Swahili spelt with a first language's sounds, as `kubolesha` is for `kuboresha`.
    accented = words.vocabulary.is_in(_learnt("accents")).to_numpy()
    chosen = {
        "code_mixing": _switches(words, tagging),
        "sheng": tags == SHENG,
        "tribal": community | matcher.uses("tribal") | (swahili & accented[words.ids]),
        "loanwords": swahili & matcher.uses("loanwords"),
        "function_words": matcher.uses("function_words"),
        "reduplication": _reduplications(words),
        "unmarked_sounds": matcher.uses("unmarked_sounds"),
        "inflected_verbs": (swahili | (tags >= SHENG) & (tags != NEUTRAL)) & _verbs(words),
        "discourse_markers": matcher.uses("discourse_markers"),
        "medical_terms": matcher.uses("medical_terms"),
    }
    return {name: words.count(mask) for name, mask in chosen.items()} | _structure(words)


@cache
def _learnt(table: str) -> pl.Series:
    return pl.read_parquet(WEIGHTS / f"{table}.parquet")["word"].implode()


def _switches(words: Words, tagging: Tagging) -> np.ndarray:
    """Mixed words, and words that are clearly not in their text's language."""
    tags = tagging.tags
    languages = np.where(tags == SHENG, np.int8(SWAHILI), tags)
    outside = languages != tagging.language.astype(np.int8)[words.rows]
    switched = outside & tagging.sure & (tags != NEUTRAL)
    # Some language abroad has a word like any slip of the fingers: `teh` is Indonesian for tea.
    foreign = switched & (tags >= len(KENYAN)) & (tags <= OTHER)
    is_slip = foreign & (words.count(foreign) == 1)[words.rows]
    return switched & ~is_slip | (tags == MIXED)


def _verbs(words: Words) -> np.ndarray:
    """The Swahili verbs that have a subject and a tense marker, as `a-li-soma` has."""
    vocabulary = words.vocabulary
    return (vocabulary.str.contains(FINITE_VERB) & ~vocabulary.is_in(_learnt("nouns"))).to_numpy()[
        words.ids
    ]


def _reduplications(words: Words) -> np.ndarray:
    """`polepole`, `anatembeatembea`, and the second word of `pole pole`."""
    vocabulary = words.vocabulary
    doubled = np.zeros(len(vocabulary), dtype=bool)
    lengths = vocabulary.str.len_chars().to_numpy()
    for size in range(3, 9):
        # A half of three letters must be the whole word's: `-anana` ends many plain verbs.
        places = np.flatnonzero(lengths == 6 if size == 3 else lengths >= 2 * size)
        ends = vocabulary.gather(places).str.tail(2 * size)
        doubled[places] |= (ends.str.head(size) == ends.str.tail(size)).to_numpy()
    found = doubled[words.ids]
    twice = np.flatnonzero(words.ids[1:] == words.ids[:-1])
    together = (words.places[twice + 1] == words.places[twice] + 1) & (
        lengths[words.ids[twice]] > 2
    )
    found[twice[together & (words.rows[twice] == words.rows[twice + 1])] + 1] = True
    return found


def _structure(words: Words) -> dict[str, np.ndarray]:
    tokens, lengths = words.tokens, words.vocabulary.str.len_chars().to_numpy()
    hapaxes, ranges = word_structure(words.starts, words.ids, lengths)
    marks = [tokens.forms.str.contains(mark).to_numpy() for mark in (r"^[?!¿¡？！؟]$", r"^\p{P}$")]
    kinds = np.append(np.select(marks, [0, 1], 2), 2)
    emphatic, plain, _ = tally(tokens.rows, tokens.ids, kinds, tokens.texts).T
    return {
        "words": np.diff(words.starts),
        "hapaxes": hapaxes,
        "word_length_range": ranges,
        "punctuation": emphatic + plain,
        "questions_exclamations": emphatic,
    }
