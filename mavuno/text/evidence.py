"""What each distinct word says about its language, before any context is seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mavuno.text.grammar import FINITE_VERB, SWAHILI_SHAPE
from mavuno.text.matching import Matcher
from mavuno.text.spelling import SpellingModel
from mavuno.text.tags import ENGLISH, SWAHILI

_SHENG_LOG_SHARE = -10.5  # a listed Sheng word is taken to be this frequent in Kenyan Swahili
_MIXED_LOG_SHARE = -3.0  # the share of Swahili words that are built on an English stem
_NOUN_LOG_SHARE = -3.0  # the share of those that are nouns with a given prefix (`ma-fans`)
_FAMILIAR_LOG_SHARE = -7.0
_NOUN_PREFIX = "^(?:ma|vi|ki|ka|tu|u|wa)"
_PLAINLY_PREFIXED = f"{FINITE_VERB}|^(?:ku|n[at]|nme|ha[iwtz])"
_SWAHILI_ENDING = r"(?:[ie]w[ae]|i[ae]|[ie]ni|i?(?:ang|ing)[ai]|ian[ae]|ish[ae]|[ie]k[ae]|i)$"


@dataclass(frozen=True)
class Evidence:
    """Arrays over the vocabulary."""

    scores: np.ndarray  # log probability in each language; the last column is other scripts
    listed: np.ndarray  # per language of the model
    known: np.ndarray  # listed by some language, or in another script
    sheng: np.ndarray
    mixed: np.ndarray
    familiar: np.ndarray  # so frequent in some language that it is a word even where it is a name


def weigh(matcher: Matcher, model: SpellingModel) -> Evidence:
    vocabulary = matcher.words.vocabulary
    scores, listed = model.score(vocabulary)
    sheng = matcher.listed("sheng")
    scores[sheng, SWAHILI] = np.logaddexp(scores[sheng, SWAHILI], _SHENG_LOG_SHARE)

    as_mixed = _mixed_scores(matcher, model)
    mixed = (as_mixed > scores[:, SWAHILI]) & ~sheng
    scores[mixed, SWAHILI] = as_mixed[mixed]
    # An unlisted English word may only look prefixed (`utopia`), so context must have a say.
    unsure = mixed & ~vocabulary.str.contains(_PLAINLY_PREFIXED).to_numpy()
    scores[unsure, ENGLISH] = np.maximum(scores[unsure, ENGLISH], as_mixed[unsure] - 1)
    listed[:, SWAHILI] |= sheng | mixed

    latin = vocabulary.str.contains(r"\p{Latin}").to_numpy()
    scores = np.column_stack([scores, np.where(latin, np.float32(-1e3), np.float32(-8))])
    scores[~latin, :-1] = -1e3
    familiar = scores[:, :-1].max(axis=1) > _FAMILIAR_LOG_SHARE
    return Evidence(scores, listed, listed.any(axis=1) | ~latin, sheng, mixed, familiar)


def _mixed_scores(matcher: Matcher, model: SpellingModel) -> np.ndarray:
    """The log probability of each word as Swahili affixes on an English stem."""
    vocabulary, rest = matcher.words.vocabulary, pl.col("rest")
    nouns = (
        vocabulary.to_frame("word")
        .with_row_index()
        .filter(pl.col("word").str.contains(_NOUN_PREFIX + ".{3}"))
        .select(
            "index",
            log_share=pl.lit(_NOUN_LOG_SHARE, pl.Float32),
            rest=pl.col("word").str.replace(_NOUN_PREFIX, ""),
        )
    )
    whole = pl.concat([matcher.splits.drop("size"), nouns])
    odd = (~vocabulary.str.contains(SWAHILI_SHAPE)).to_numpy()
    trimmed = whole.filter(
        rest.str.contains(_SWAHILI_ENDING), odd[whole["index"].to_numpy()]
    ).with_columns(rest.str.replace(_SWAHILI_ENDING, ""), pl.col("log_share") - 4)
    readings = pl.concat([whole, trimmed, trimmed.with_columns(rest + "e")])
    english = model.words.filter(pl.col("language") == ENGLISH)["word"].implode()
    # An unlisted stem is tried only where the word is clearly prefixed and cannot be all Swahili.
    plain = vocabulary.str.contains(_PLAINLY_PREFIXED).to_numpy()
    is_odd = pl.Series((odd & plain)[readings["index"].to_numpy()])
    size = rest.str.len_chars()
    readings = readings.filter((size >= 3) & rest.is_in(english) | (size >= 5) & is_odd)

    scores, listed = model.score(readings["rest"])
    # Short, frequent English words (`the`, `and`) are seldom borrowed as stems.
    stem = np.minimum(scores[:, ENGLISH], -8) + readings["log_share"].to_numpy()
    is_english = scores[:, ENGLISH] - scores[:, SWAHILI] > np.where(listed[:, ENGLISH], 1, 7)
    best = np.full(len(vocabulary), -np.inf, dtype=np.float32)
    np.maximum.at(best, readings["index"].to_numpy()[is_english], stem[is_english])
    return best + np.where(odd, np.float32(_MIXED_LOG_SHARE), np.float32(_MIXED_LOG_SHARE - 2))
