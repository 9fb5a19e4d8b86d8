"""The language of each text and each word, for whole columns."""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from mavuno.text.lexicons import Lexicons
from mavuno.text.matching import Matcher
from mavuno.text.names.finder import Names, find_names
from mavuno.text.spelling import shipped_model
from mavuno.text.tagging import tag
from mavuno.text.tags import LANGUAGES, NEUTRAL, TAGS
from mavuno.text.taxonomy import COUNTS, count_features
from mavuno.text.words import batches, words_of

_SHIPPED_LEXICONS = Lexicons()


def analyse(texts: pl.Series, lexicons: Lexicons = _SHIPPED_LEXICONS) -> pl.DataFrame:
    """Per text: `language`, `confidence`, `code_switched`, `sheng` and the `tax_` counts."""
    return pl.concat(analyse_around(find_names(batch), lexicons) for batch in batches(texts))


def analyse_around(names: Names, lexicons: Lexicons) -> pl.DataFrame:
    """As `analyse`, for texts that the name finder has already tokenised and read."""
    matcher = Matcher(words_of(names.vocabulary.tokens), lexicons)
    tagging = tag(matcher, shipped_model(), names)
    counts = count_features(matcher, tagging)
    return pl.DataFrame(
        {
            "language": pl.Series(LANGUAGES).gather(tagging.language),
            "confidence": tagging.confidence.astype(np.float32).round(3),
            "code_switched": counts["code_mixing"] > 0,
            "sheng": counts["sheng"] > 0,
            **{f"tax_{name}": counts[name].astype(np.int32) for name in COUNTS},
        }
    )


def word_tags(
    texts: pl.Series, lexicons: Lexicons = _SHIPPED_LEXICONS
) -> list[list[tuple[str, str]]]:
    """Per text, its tokens as typed, each with its tag. Punctuation is left out."""
    tagged = []
    for batch in batches(texts):
        names = find_names(batch)
        words = words_of(tokens := names.vocabulary.tokens)
        tags = np.full(len(tokens.ids), NEUTRAL)
        tags[words.places] = tag(Matcher(words, lexicons), shipped_model(), names).tags
        shown = ~tokens.flag(pl.col("form").str.contains(r"^(?:[^\p{L}\p{N}\p{So}\p{Sk}]|&\w+;)$"))
        forms = tokens.forms.to_numpy()[tokens.ids[shown]]
        pairs = list(zip(forms, np.array(TAGS, dtype=object)[tags[shown]], strict=True))
        starts = np.searchsorted(tokens.rows[shown], np.arange(len(batch) + 1)).tolist()
        tagged += [pairs[start:end] for start, end in pairwise(starts)]
    return tagged


def langdetect_languages(texts: pl.Series) -> pl.DataFrame:
    """RideKE's method: `language` (langdetect's own codes, or `und`) and `confidence`."""
    answers = {text: _langdetect(text or "") for text in texts.unique()}
    schema = {"language": pl.String, "confidence": pl.Float32}
    return pl.DataFrame([answers[text] for text in texts], schema=schema, orient="row")


def _langdetect(text: str) -> tuple[str, float]:
    from langdetect import LangDetectException

    detector = _langdetect_factory().create()
    # It reads only this many characters, but would first run slow patterns over all of them.
    detector.append(text[: detector.max_text_length])
    try:
        ranked = detector.get_probabilities()
    except LangDetectException:
        ranked = []
    return (ranked[0].lang, ranked[0].prob) if ranked else ("und", 0.0)


@cache
def _langdetect_factory() -> Any:
    """Our own, so that seeding it leaves the library's global state alone."""
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)
    return factory
