"""Relearns the analyser's verbs and nouns: `python -m scripts.fit_morphology`.

Run it after `fit_language`. It needs no annotation: a noun shows itself by the words around it,
and a verb by turning up under many different prefixes.
"""

import re
from collections import defaultdict

import numpy as np
import polars as pl

from mavuno.text.grammar import FINITE_VERB, OBJECTS, RELATIVES, SHORT_VERBS
from mavuno.text.lexicons import Lexicons
from mavuno.text.matching import Matcher
from mavuno.text.morphology import UNSEEN_NOUN_ODDS, listed_words
from mavuno.text.names.finder import find_names
from mavuno.text.nouns import POSSESSIVES
from mavuno.text.spelling import WEIGHTS, shipped_model
from mavuno.text.tagging import tag
from mavuno.text.tags import SWAHILI
from mavuno.text.verbs import UNSEEN_SHARE, Reading, Shapes, readings
from mavuno.text.words import words_of
from scripts import language_data

CONCORD_OF = {
    concord + stem: concord
    for concord in ("w", "y", "l", "ch", "vy", "z")
    for stem in ("a", *POSSESSIVES)
}
BEFORE_NOUNS = ["ya", "wa", "za", "la", "cha", "vya", "kwa", "katika", "kwenye", "kila", "kuhusu"]
LEAST_NOUN_SHARE = 0.12  # of a word's uses that must be in a noun's company
LEAST_FORMS = 2.5  # distinct forms that a verb must have
ROUNDS = 5


def swahili_words() -> pl.DataFrame:
    """Each use of an open-class Swahili word, with its neighbours."""
    texts = [language_data.sentences("fit")["sw"], language_data.posts("fit")]
    names = find_names(pl.concat([*texts, language_data.survey_answers()]))
    words = words_of(names.vocabulary.tokens)
    tags = tag(Matcher(words, Lexicons()), shipped_model(), names).tags
    word = pl.col("word")
    joined = (np.diff(words.places) == 1) & (np.diff(words.rows) == 0)
    return (
        words.vocabulary.gather(words.ids)
        .to_frame("word")
        .with_columns(
            before=pl.when(pl.Series(np.r_[False, joined])).then(word.shift(1)),
            after=pl.when(pl.Series(np.r_[joined, False])).then(word.shift(-1)),
        )
        .filter(pl.Series(tags == SWAHILI), ~word.is_in(list(listed_words())))
    )


def find_nouns(uses: pl.DataFrame) -> pl.DataFrame:
    concord = pl.col("after").replace_strict(CONCORD_OF, default=None)
    company = concord.is_not_null() | pl.col("before").is_in(BEFORE_NOUNS).fill_null(False)
    caution = 1 + pl.col("word").str.contains(f"{FINITE_VERB}.*a$").cast(pl.Int8)
    return (
        uses.with_columns(concord=concord, company=company)
        # Infinitives and relative verbs keep a noun's company too.
        .filter(
            ~pl.col("word").str.contains(
                r"^(?:ku|kw).{3}|kuwa$|^\w{1,2}(?:li|na|taka)(?:ye|\w{0,2}o)\w{4}"
            )
        )
        .group_by("word")
        .agg(
            pl.col("concord").drop_nulls().mode().sort().first().fill_null(""),
            share=pl.col("company").mean(),
            times=pl.col("company").sum(),
        )
        .filter(pl.col("share") >= LEAST_NOUN_SHARE * caution, pl.col("times") >= 2 * caution)
        .select("word", "concord")
        .sort("word")
    )


def find_verbs(words: list[str], nouns: list[str]) -> pl.DataFrame:
    """Expectation-maximisation over distinct words, none of which may vouch for its own lemma."""
    options = {word: readings(word) for word in words}
    noun_shapes = Shapes(nouns)
    as_noun = {word: UNSEEN_NOUN_ODDS * noun_shapes.chance(word) for word in words}
    votes = {
        word: _shares(found, [r.share for r in found], 0.01) for word, found in options.items()
    }
    for _ in range(ROUNDS):
        counts = _without_objects(_totals(votes))
        total = sum(counts.values())
        shapes = Shapes(lemma for lemma, count in counts.items() if count >= LEAST_FORMS)
        by_shape = {lemma: UNSEEN_SHARE * shapes.chance(lemma) for lemma in counts}
        for word, found in options.items():
            others = [max(counts[r.lemma] - votes[word][r.lemma], 0) / total for r in found]
            chances = [
                r.share * (seen + by_shape[r.lemma]) for r, seen in zip(found, others, strict=True)
            ]
            votes[word] = _shares(found, chances, as_noun[word])
    finite = _totals(
        {word: shares for word, shares in votes.items() if re.match(FINITE_VERB, word)}
    )
    verbs = [
        (lemma, round(count, 1))
        for lemma, count in sorted(_without_objects(_totals(votes)).items())
        if count >= LEAST_FORMS and finite[lemma] >= max(1.5, 0.25 * count)
    ]
    return pl.DataFrame(verbs, schema=["lemma", "count"], orient="row")


def _shares(found: list[Reading], chances: list[float], rival: float) -> dict[str, float]:
    shares: dict[str, float] = defaultdict(float)
    total = sum(chances) + rival
    for reading, chance in zip(found, chances, strict=True):
        shares[reading.lemma] += chance / total
    return shares


def _totals(votes: dict[str, dict[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for shares in votes.values():
        for lemma, share in shares.items():
            totals[lemma] += share
    return totals


def _without_objects(counts: dict[str, float]) -> dict[str, float]:
    """`kupenda` takes every prefix too, but it is only the commoner `penda` with an object."""

    def has_object(lemma: str) -> bool:
        if lemma.startswith("ku") and lemma[2:] in SHORT_VERBS:
            return True
        bases = {lemma.removeprefix(marker) for marker in (*OBJECTS, *RELATIVES)} - {lemma}
        return any(counts.get(base, 0) > counts[lemma] for base in bases - SHORT_VERBS.keys())

    return {lemma: 0 if has_object(lemma) else count for lemma, count in counts.items()}


def main() -> None:
    uses = swahili_words()
    nouns = find_nouns(uses)
    known = nouns["word"].to_list()
    verbs = find_verbs(sorted(set(uses["word"]) - set(known)), known)
    nouns.write_parquet(WEIGHTS / "nouns.parquet", compression_level=19)
    verbs.write_parquet(WEIGHTS / "verbs.parquet", compression_level=19)
    print(f"{len(verbs):,} verbs, {len(nouns):,} nouns")


if __name__ == "__main__":
    main()
