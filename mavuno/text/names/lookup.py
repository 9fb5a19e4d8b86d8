"""What the name finder's lexicon says of a single word, with no context."""

from bisect import bisect_left
from functools import cache, lru_cache

from mavuno.text.names.features import NAME_LISTINGS, Listing, key_of, shipped_lexicon


@cache
def _keys() -> list[str]:
    return shipped_lexicon().words["key"].to_list()


@lru_cache(50_000)
def _entry(word: str) -> tuple[int, int]:
    key = key_of(word)
    place = bisect_left(_keys(), key)
    if _keys()[place : place + 1] != [key]:
        return Listing.NONE, 0
    entry = shipped_lexicon().words.row(place, named=True)
    return entry["listing"], entry["frequency"]


def is_known_name(word: str) -> bool:
    """A name in East Africa. One that is an everyday word too needs its capital."""
    listing, frequency = _entry(word)
    return listing == Listing.LOCAL_NAME and frequency <= (3 if word[:1].isupper() else 1)


def is_listed_name(word: str) -> bool:
    """A name anywhere in the world, and not one of the commonest words."""
    listing, frequency = _entry(word)
    return listing in NAME_LISTINGS and frequency <= 3


def may_be_place(word: str) -> bool:
    """A listed place, or a word so rare that it may be a village's name."""
    listing, frequency = _entry(word)
    return listing in (Listing.PLACE, Listing.REGION) or (len(word) > 3 and frequency <= 1)


def is_strange(word: str) -> bool:
    """No everyday word, place, people or brand: the only sign of a name that has no capital."""
    listing, frequency = _entry(word)
    return len(word) > 2 and listing < Listing.PLACE and frequency == 0
