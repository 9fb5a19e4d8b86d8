"""Settles the language of each text and each word, from the words' evidence and their context.

A text is first scored as a whole: each language is a hypothesis under which most words are its
own and the rest are Swahili, English or names. Words are then settled along a chain that charges
for every switch, once for Swahili against English and once for those two against the rest.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from mavuno.text.evidence import Evidence, weigh
from mavuno.text.loops import smooth
from mavuno.text.matching import Matcher
from mavuno.text.names.features import FREQUENCIES, Listing
from mavuno.text.names.finder import Names
from mavuno.text.spelling import SpellingModel
from mavuno.text.tags import (
    ENGLISH,
    KENYAN,
    MIXED,
    NEUTRAL,
    OTHER,
    SHENG,
    SWAHILI,
    TAGS,
    UNDETERMINED,
)
from mavuno.text.words import Words

# Odds and costs are in nats.
_PRIOR = {"kenyan": -3.5, "foreign": -5.0, "pidgin": -1.0}
_BORROWED_SHARE = 0.2  # English in a Swahili text, or Swahili in an English one
PIDGIN = "pcm"
_PIDGIN_SHARE = 0.22  # of Nigerian Pidgin's words, those that are not English
_PIDGIN_LEAD = 7.5  # over Swahili and English, for a word to be Pidgin's own
_GUEST_SHARE = 0.06  # each of Swahili and English in any other text
# What a text in any language grants a word, as a share of its best probability. It limits how far
# one word can move a text: a little for a word that may be a name or a slip, more for a listed one.
_STRAY_SHARE, _LISTED_STRAY_SHARE = 0.003, 0.001
_LEAST_CHANCE = 0.8  # that a text with no listed word needs to be given a language
_TEXT_BIAS = 0.3  # how much of its text's average lean a word takes on
_SWITCH_COST = 2.0
_GUEST_SWITCH_COST = 3.0
_NAME_LIKE_WEIGHT = 0.25  # how much of a word's evidence counts if it may well be a name
_NAME_LIKE_LETTERS = 0  # the odds from its letters above which an unknown word may be a name
# Words that people write in any language.
_INTERNATIONAL = [
    "ok",
    "okay",
    "okey",
    "oky",
    "okk",
    "wow",
    "omg",
    "amen",
    "bye",
    "hi",
    "hey",
    "yo",
]
_SHORTEST_ALONE = 4  # a text of one shorter word could be in many languages
_FAMILIAR_LOG_SHARE = -9.5  # a word this frequent in a language can stand for it alone


@dataclass(frozen=True)
class Tagging:
    language: np.ndarray  # per text, an index into LANGUAGES
    confidence: np.ndarray
    tags: np.ndarray  # per word, an index into TAGS
    sure: np.ndarray  # per word: its own spelling backs its tag, and it is not like a name


def tag(matcher: Matcher, model: SpellingModel, names: Names) -> Tagging:
    words = matcher.words
    evidence = weigh(matcher, model)
    links = _links(words)
    weights, least = _word_weights(matcher, evidence, names)
    chances = _text_chances(words, evidence, weights, least, model)

    # Swahili and English vie with the other languages as one, since they are so often mixed.
    tag_of = np.array([TAGS.index(c) if c in TAGS else OTHER for c in [*model.languages, "other"]])
    groups = np.add.reduceat(chances, np.searchsorted(tag_of, [0, *range(2, OTHER + 1)]), axis=1)
    at_home, chance = groups.argmax(axis=1) == 0, groups.max(axis=1)

    tags, sure, english_odds = _swahili_or_english(words, evidence, weights, links)
    places, columns = _guests(words, evidence, weights, links, chances, at_home)
    tags[places], sure[places] = tag_of[columns], weights[places] == 1
    _mark_lexical_tags(matcher, evidence, tags, weights)

    home, home_chance = _home_language(words, tags, english_odds)
    language = np.where(at_home, home, groups.argmax(axis=1) + 1)
    foreign = (language >= len(KENYAN))[words.rows]  # where a Sheng word is a chance likeness
    np.copyto(tags, language.astype(np.int8)[words.rows], where=foreign & (tags == SHENG))
    confidence = np.where(at_home, chance * home_chance, chance)
    no_evidence = _is_undetermined(words, evidence, weights, chance)
    language[no_evidence], confidence[no_evidence] = UNDETERMINED, 0
    tags[no_evidence[words.rows]] = NEUTRAL
    return Tagging(language, confidence, tags, sure | (tags == SHENG) | (tags == MIXED))


def _swahili_or_english(
    words: Words, evidence: Evidence, weights: np.ndarray, links: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each word's tag and whether it is sure, and each text's odds for English."""
    lean = evidence.scores[:, ENGLISH] - evidence.scores[:, SWAHILI]
    size = words.vocabulary.str.len_chars().to_numpy()
    needed = np.where(evidence.listed[:, :2], 2, np.where(size > 5, 7, np.inf)[:, None])
    needed[size == 1] = np.inf  # a lone letter, like a short unlisted word, may be a slip
    plain = np.column_stack([-lean, lean]) > needed

    # Squared, because the spelling of a name says least about which of these two is around it.
    odds = lean.clip(-12, 12)[words.ids] * weights**2
    totals = np.bincount(words.rows, odds.clip(-3, 3), minlength=words.tokens.texts)
    bias = (_TEXT_BIAS * totals / (np.diff(words.starts) + 1)).astype(np.float32)
    tags = (smooth(odds + bias[words.rows], links, _SWITCH_COST) > 0).astype(np.int8)
    return tags, (weights == 1) & plain.ravel()[2 * words.ids + tags], totals


def _word_weights(
    matcher: Matcher, evidence: Evidence, names: Names
) -> tuple[np.ndarray, np.ndarray]:
    """1 for an ordinary word, less for one that may be a name, 0 for a name.

    Capitals have no say beyond the finder's, since many people type without them.
    """
    words, listing, frequency = matcher.words, pl.col("listing"), pl.col("frequency")
    looks_it = (listing == Listing.NONE) & (frequency == 0) & (pl.col("word") > _NAME_LIKE_LETTERS)
    by_form = names.vocabulary.entries.select(
        pl.when(listing == Listing.LOCAL_NAME, frequency == 0)
        .then(0)
        .when(looks_it | (listing != Listing.NONE) & (frequency <= 1))
        .then(_NAME_LIKE_WEIGHT)
        .otherwise(1)
        .cast(pl.Float32)
    )
    weights = np.ones(len(words.vocabulary), dtype=np.float32)
    is_word = words.of_form >= 0
    weights[words.of_form[is_word]] = by_form.to_series().to_numpy()[:-1][is_word]
    weights[evidence.familiar | (evidence.sheng | evidence.mixed) & (weights > 0)] = 1
    weights[matcher.listed("names")] = 0
    unlisted = np.zeros(len(weights), dtype=np.float32)
    unlisted[words.of_form[is_word]] = names.vocabulary.features[:-1, 1][is_word] < FREQUENCIES
    least = unlisted * (weights > 0)
    weights = weights[words.ids]
    weights[names.is_name[words.places] & ~(evidence.familiar | evidence.sheng)[words.ids]] = 0
    for starts, length in matcher.phrases("names"):
        weights[starts[:, None] + np.arange(length)] = 0
    return weights, least


def _is_undetermined(
    words: Words, evidence: Evidence, weights: np.ndarray, chance: np.ndarray
) -> np.ndarray:
    vocabulary = words.vocabulary
    telling = (weights > 0) & ~vocabulary.is_in(_INTERNATIONAL).to_numpy()[words.ids]
    short = (vocabulary.str.len_bytes() < _SHORTEST_ALONE).to_numpy()
    is_lone = (np.diff(words.starts) == 1) & (words.count(short[words.ids]) == 1)
    known = words.count(evidence.known[words.ids] & telling)
    return is_lone | (words.count(telling) == 0) | ((known == 0) & (chance < _LEAST_CHANCE))


def _text_chances(
    words: Words, evidence: Evidence, weights: np.ndarray, least: np.ndarray, model: SpellingModel
) -> np.ndarray:
    """Texts by the model's languages: the probability that the text is mainly in it."""
    own = _relative(evidence.scores)
    swahili, english = own[:, SWAHILI], own[:, ENGLISH]
    stray = np.where(evidence.known, np.float32(_LISTED_STRAY_SHARE), np.float32(_STRAY_SHARE))
    mixture = (1 - 2 * _GUEST_SHARE) * own
    mixture += (_GUEST_SHARE * (swahili + english) + stray)[:, None]
    mixture[:, SWAHILI] = (1 - _BORROWED_SHARE) * swahili + _BORROWED_SHARE * english + stray
    mixture[:, ENGLISH] = (1 - _BORROWED_SHARE) * english + _BORROWED_SHARE * swahili + stray
    pidgin = model.languages.index(PIDGIN)
    markers = own[:, pidgin] * evidence.listed[:, pidgin]
    mixture[:, pidgin] = _PIDGIN_SHARE * markers + (1 - _PIDGIN_SHARE) * english + stray
    # The finder takes many a foreign word for a name, so an unlisted one still counts here.
    weights = np.maximum(weights, least[words.ids])
    usage = csr_array((weights, words.ids, words.starts), shape=(words.tokens.texts, len(own)))
    priors = _priors(own.shape[1])
    priors[pidgin] = _PRIOR["pidgin"]
    odds = usage @ np.log(mixture, out=mixture)
    odds += priors
    # One "fit", or the "E" of "H.E", makes no Pidgin. It takes a word of its own, or several.
    size, listed = words.vocabulary.str.len_bytes().to_numpy(), evidence.listed
    is_shared = evidence.scores[:, pidgin] - evidence.scores[:, :2].max(axis=1) < _PIDGIN_LEAD
    signs = listed[:, pidgin] * np.select([size == 1, is_shared], [1, 2], 4)
    odds[usage @ signs.astype(np.float32) < 3, pidgin] = -1e6
    chances = _relative(odds)
    return chances / chances.sum(axis=1, keepdims=True)


def _relative(logs: np.ndarray) -> np.ndarray:
    """Each row's probabilities as shares of its best."""
    shares = logs - logs.max(axis=1, keepdims=True)
    return np.exp(np.maximum(shares, -30, out=shares), out=shares)


def _priors(columns: int) -> np.ndarray:
    priors = np.full(columns, _PRIOR["foreign"], dtype=np.float32)
    priors[: len(KENYAN)] = _PRIOR["kenyan"]
    priors[[SWAHILI, ENGLISH, -1]] = 0  # another script is its own proof
    return priors


def _links(words: Words) -> np.ndarray:
    """How strongly each word is tied to the next: half across a mark, not at all across texts."""
    links = np.where(np.diff(words.places) == 1, np.float32(1), np.float32(0.5))
    links[words.rows[1:] != words.rows[:-1]] = 0
    return links


def _guests(
    words: Words,
    evidence: Evidence,
    weights: np.ndarray,
    links: np.ndarray,
    chances: np.ndarray,
    at_home: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The words that are neither Swahili nor English, and their columns in the scores."""
    scores, priors = evidence.scores, _priors(evidence.scores.shape[1])
    home = np.maximum(scores[:, SWAHILI], scores[:, ENGLISH])
    # A lone odd word is taken for a typing error, unless another language uses it often.
    gains = np.minimum(
        scores[:, 2:] - home[:, None],
        np.where(scores[:, 2:] > _FAMILIAR_LOG_SHARE, np.float32(20), np.float32(7)),
    )
    gains += priors[2:]
    odds = gains.max(axis=1)[words.ids]
    abroad = np.flatnonzero(~at_home[words.rows])
    main = chances[:, 2:].argmax(axis=1) + 2
    ids = words.ids[abroad]
    odds[abroad] = (scores[ids, main[words.rows[abroad]]] - home[ids]).clip(-12, 12)
    odds *= weights**2
    # The foreign models are fitted on little text, so more of their own words look odd to them.
    odds[abroad] += np.where(main < len(KENYAN), np.float32(3), np.float32(5))[words.rows[abroad]]
    places = np.flatnonzero(smooth(odds, links, _GUEST_SWITCH_COST) > 0)

    # A Swahili or English text is given one guest language: the best for all its odd words.
    rows, firsts = np.unique(words.rows[places], return_index=True)
    shape = (len(rows), len(gains))
    usage = csr_array((weights[places], words.ids[places], [*firsts, len(places)]), shape=shape)
    main[rows] = np.where(at_home[rows], (usage @ gains).argmax(axis=1) + 2, main[rows])
    return places, main[words.rows[places]]


def _mark_lexical_tags(
    matcher: Matcher, evidence: Evidence, tags: np.ndarray, weights: np.ndarray
) -> None:
    kind = np.select([evidence.sheng, evidence.mixed], [SHENG, MIXED], SWAHILI).astype(np.int8)
    swahili = (tags == SWAHILI) & (weights > 0.5)
    np.copyto(tags, kind[matcher.words.ids], where=swahili)
    tags[weights == 0] = NEUTRAL
    for starts, length in matcher.phrases("sheng"):
        tags[starts[:, None] + np.arange(length)] = SHENG


def _home_language(
    words: Words, tags: np.ndarray, english_odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """English where it has more words than Swahili, Sheng and mixed together; and how likely."""
    swahili = (tags == SWAHILI) | (tags == SHENG) | (tags == MIXED)
    lead = words.count(tags == ENGLISH) - words.count(swahili)
    english = np.where(lead == 0, english_odds, lead) > 0
    odds = np.where(english, english_odds, -english_odds).clip(0, 30)
    return np.where(english, ENGLISH, SWAHILI), 1 / (1 + np.exp(-odds))
