"""Whether a word looks like a name, and how far a name runs."""

import re
from functools import cache, lru_cache
from importlib.resources import files

import polars as pl

from mavuno.text.redaction.rule import Match
from mavuno.text.spelling import shipped_model
from mavuno.text.tags import ENGLISH, SWAHILI

WORD = r"[^\W\d_]{1,24}+(?:['’-][^\W\d_]{1,24}){0,2}"
WORDS = rf"(?P<value>{WORD}(?:(?:(?<=\b\w)\.)?[ \xa0]{{1,3}}{WORD}){{0,4}})(?![\w>])"
_RAREST_WORD = -13  # a log share: rarer words of the language model are often names
_REMEMBERED = 50_000
# Third-person prefixes are left out: they would take Anastasia and Walibora for verbs.
_SWAHILI_VERB = re.compile(
    r"(?:(?:ni|tu|u|i|li|zi)(?:na|me|li|ta|ki|si|nge)|hatu|hamu?|hau|sija|naku|naom|nash|ku)"
    r"[a-z]{3,}[aeu]"
)
_ENGLISH_ENDING = re.compile(r"[a-z]{3,}(?:tions?|ments?|ness|ully|ians|ists|ing|n['’]t)")
_KALENJIN_NAME = re.compile(r"(?:kip|chep|jep)[b-df-hj-np-tv][a-z]{2,}")


@cache
def _listed(name: str) -> frozenset[str]:
    lines = files(__package__).joinpath(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def _dictionary() -> frozenset[str]:
    words = shipped_model().words.filter(pl.col("language").is_in([SWAHILI, ENGLISH]))
    return frozenset(words.filter(pl.col("log_share") > _RAREST_WORD)["word"].to_list())


@lru_cache(_REMEMBERED)
def is_known_name(word: str) -> bool:
    bare, known = word.replace("'", "").replace("’", ""), _listed("known_names")
    is_listed = bare.lower() in known or (bare[0].isupper() and bare.capitalize() in known)
    return is_listed or _KALENJIN_NAME.fullmatch(bare.lower()) is not None


def is_listed_word(word: str) -> bool:
    return re.split("['’-]", word.lower())[0] in _listed("not_names")


@lru_cache(_REMEMBERED)
def is_ordinary(word: str) -> bool:
    is_inflected = _SWAHILI_VERB.fullmatch(word.lower()) or _ENGLISH_ENDING.fullmatch(word.lower())
    return not is_known_name(word.capitalize()) and (is_listed_word(word) or bool(is_inflected))


@lru_cache(_REMEMBERED)
def is_strange(word: str) -> bool:
    """In no Swahili or English word list, which is the only sign of a name that has no capital."""
    return len(word) > 2 and not is_ordinary(word) and word.lower() not in _dictionary()


def is_capitalised_name(word: str) -> bool:
    return len(word) > 1 and word[0].isupper() and not is_ordinary(word)


def is_likely_name(word: str) -> bool:
    return is_known_name(word) or (word.istitle() and is_strange(word))


def is_full_name(words: list[str]) -> bool:
    """Two words that could each be a name are evidence enough in any case."""
    could_be = [is_known_name(word.capitalize()) or is_strange(word) for word in words[:2]]
    if len(could_be) < 2 or not could_be[0]:
        return False
    return could_be[1] or (words[0].istitle() and words[1].istitle() and not is_ordinary(words[1]))


def first_word(match: Match) -> str:
    return match["value"].split()[0].rstrip(".")


def leading_name(match: Match, *, first_is_name: bool) -> str:
    """The first word if it is a name, with the surnames that follow it."""
    if not first_is_name:
        return ""
    first, *rest = re.finditer(WORD, match["value"])
    end = first.end()
    for word in rest[:2]:
        same_style = word[0].isupper() == first[0].isupper() or len(first[0]) == 1
        is_surname = (
            is_strange(word[0])
            if first[0].islower()
            else same_style and is_capitalised_name(word[0])
        )
        if not (is_known_name(word[0]) or is_surname):
            break
        end = word.end()
    return match["value"][:end]


def known_name(match: Match) -> str:
    return leading_name(match, first_is_name=is_known_name(first_word(match)))


def known_or_full_name(match: Match) -> str:
    return known_name(match) or leading_name(
        match, first_is_name=is_full_name(match["value"].split())
    )
