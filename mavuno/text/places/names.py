"""Read a free-text location, such as "Buruburu, NRB 🇰🇪" or "Karen, Texas"."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import zip_longest
from typing import NamedTuple

from mavuno.text.places.folding import key, plain, words
from mavuno.text.places.gazetteer import (
    KENYA,
    Name,
    Reach,
    all_names,
    country_codes,
    kenyan_names,
)

# "Nairobi / London" lists two places, while "Mbale, Uganda" describes one.
_BETWEEN_PLACES = re.compile(r"[/|&;✈→↔⇄➡>]|\s(?:and|via|to|or|x)\s")
_BETWEEN_SEGMENTS = re.compile(r"[,()•·:\n]|\s[-–—]|[-–—]\s|\.\s|\.\.")
_FILLER = {
    "apartments", "area", "at", "base", "based", "beach", "born", "campus", "center", "central",
    "centre", "city", "core", "county", "court", "currently", "east", "end", "estate", "finest",
    "flats", "from", "gardens", "ghetto", "greater", "hood", "in", "inner", "jijini", "junction",
    "ke", "kwa", "land", "living", "mall", "market", "massive", "mjini", "mtaa", "near", "north",
    "one", "phase", "plains", "province", "region", "side", "sides", "south", "stage", "the",
    "town", "two", "uni", "university", "village", "ward", "west",
}  # fmt: skip
_STREET = {
    "ave", "avenue", "close", "drive", "highway", "lane", "rd", "road", "st", "street", "way",
}  # fmt: skip
_CITIES = {"eldoret", "kisumu", "mombasa", "nairobi", "nakuru"}
_US_STATE = re.compile(
    r"^LA$|[a-z,] ?\b(?:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]"
    r"|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY])\W{0,3}$"
    r"|, ?(?i:tx|ny|nj|fl|nc|az|ca|ga|va|mn)\W{0,3}$"
)
_FLAG = re.compile("[🇦-🇿]{2}")
_DIALLING_CODE = re.compile(r"\+ ?(\d{3})|(?<![\d.-])(254)(?:\d{9})?(?!\d|(?: \w+)? (?:st|ave|rd))")
_KENYAN_HINT = re.compile(
    r"(?i:\bkenyans?\b|[,.]\s?ke\W{0,3}$|^\W{0,3}ke\W{0,3}$|\bbox \d{1,6} ?- ?\d{3}00\b)"
    r"|\bKE\W{0,3}$"
)
_COUNTRY_CODE = re.compile(r", ?([A-Z]{2})\W{0,3}$")
# What a location says without its saying where the person is.
_NOT_HERE = re.compile(
    r"(?i)\b(?:not (?:in|from)|(?:far|away) from|outside(?: of)?(?= kenya)|nje ya|mbali na|formerly"
    r"|ex(?=[ -]))[ -]\w{1,30}|\bkenyans?(?: \w{1,10}){0,2} (?:abroad|diaspora|majuu|overseas)"
    r"|\b(?:room|route|apt|suite|unit|hwy|highway|exit|flight|district|tx)\W{1,3}254\b"
)
_LIVES_IN = re.compile(r"(?i)\b(?:(?:based|living|lives?|residing) in|now|currently|naishi)\b")
# Not every code: after a Kenyan town, "EA" is East Africa and "KN" is a try at Kenya.
_TYPED_CODES = {"AU", "BR", "ET", "FR", "GB", "GH", "IT", "JP", "MY", "NG", "NZ", "PH", "RW", "ZA"}
_DIALLED = {
    "254": KENYA, "255": "TZ", "256": "UG", "250": "RW", "257": "BI", "211": "SS", "251": "ET",
    "252": "SO", "243": "CD", "233": "GH", "234": "NG", "260": "ZM", "263": "ZW", "265": "MW",
    "966": "SA", "971": "AE", "974": "QA",
}  # fmt: skip


class Place(NamedTuple):
    country: str | None = None
    county: str | None = None


class _Mention(NamedTuple):
    text: str
    name: Name
    counts: bool  # whether it is evidence of the country, standing where it does


@lru_cache(100_000)  # an author's location comes again in many shards
def read_location(location: str) -> Place:
    """Of several places, the one lived in wins, then a Kenyan one, then the first."""
    text = _NOT_HERE.sub(" ", plain(location))
    *origin, home = _LIVES_IN.split(text)
    place = _read(home)
    return _read(text) if origin and place.country in (None, KENYA) else place


def _read(text: str) -> Place:
    parts = [list(_mentions(part)) for part in _BETWEEN_PLACES.split(text)]
    countries = [_country(mentions) for mentions in parts]
    named = [country for country in countries if country] or _hinted_countries(text)
    if KENYA not in named:
        return Place(named[0] if named else None)
    kenyan = (
        part for part, country in zip(parts, countries, strict=True) if country in (KENYA, None)
    )
    return Place(KENYA, _county([mention for part in kenyan for mention in part]))


def _mentions(part: str) -> Iterator[_Mention]:
    for segment in _BETWEEN_SEGMENTS.split(part):
        tokens = words(segment)
        spans = list(_longest_names(tokens))
        named = {at for start, stop in spans for at in range(start, stop)}
        only_names = all(at in named or _is_filler(token) for at, token in enumerate(tokens))
        for start, stop in spans:
            text = " ".join(tokens[start:stop])
            name = all_names()[text]
            alone = only_names or stop - start == len(tokens)
            counts = name.reach is Reach.ANYWHERE or (name.reach is Reach.ALONE and alone)
            if _STREET.isdisjoint(tokens[stop : stop + 1]):
                yield _Mention(text, name, counts)
            elif name.country == KENYA and name.level != "country":  # a road leads elsewhere
                yield _Mention("", Name(KENYA, "town", Reach.ALONE), counts)
    if _US_STATE.search(part) and "nairobi" not in part.lower():
        yield _Mention("", Name("US", "region", Reach.ANYWHERE), counts=True)
    elif (code := _COUNTRY_CODE.search(part)) and code[1] in _TYPED_CODES:
        yield _Mention("", Name(code[1], "region", Reach.ANYWHERE), counts=True)


def _is_filler(token: str) -> bool:
    return token in _FILLER or token.isdigit()


def _longest_names(tokens: list[str]) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(tokens):
        longest = min(len(tokens), start + _longest_by_first_word().get(tokens[start], 0))
        stops = (s for s in range(longest, start, -1) if " ".join(tokens[start:s]) in all_names())
        if stop := next(stops, 0):
            yield start, stop
        start = stop or start + 1


@cache
def _longest_by_first_word() -> dict[str, int]:
    lengths = sorted(
        (name.count(" ") + 1, name.partition(" ")[0]) for name in all_names() if " " in name
    )
    return dict.fromkeys(all_names(), 1) | {first: length for length, first in lengths}


def _country(mentions: list[_Mention]) -> str | None:
    evidence = [mention for mention in mentions if mention.counts]
    if any(name.country == KENYA and name.reach is Reach.ANYWHERE for _, name, _ in evidence):
        # Many an estate shares its name with a small town abroad: "Kakamega, Maraba".
        if not _ends_abroad(evidence):
            evidence = [
                m for m in evidence if (m.name.level, m.name.reach) != ("town", Reach.ALONE)
            ]
        if not any(m.name.country != KENYA and m.text not in kenyan_names() for m in evidence):
            return KENYA  # "Kayole Soweto": the foreign name is an estate's too
    abroad = [mention.name for mention in evidence if mention.name.country != KENYA]
    if not abroad:
        return KENYA if evidence else None
    wide = [name for name in abroad if name.level != "town"]
    for (text, name, _), after in zip_longest(evidence, evidence[1:]):
        placed_abroad = after is not None and after.name in wide
        is_clear = name.country == KENYA and name.reach is Reach.ANYWHERE
        has_last_word = after is None and not wide  # "London, Kayole"
        if is_clear and (name.level == "country" or has_last_word):
            return KENYA
        if text in _CITIES and not placed_abroad:
            return KENYA
    countries = [name for name in wide if name.level == "country"]
    return (countries[-1:] or wide[-1:] or abroad)[0].country


def _ends_abroad(evidence: list[_Mention]) -> bool:
    """A small Kenyan place and then a foreign town, as in "Eastleigh, Southampton"."""
    *places, last = evidence
    is_small = all(m.name.level == "town" and m.text not in _CITIES for m in places)
    return is_small and last.name.country != KENYA and last.text not in kenyan_names()


def _hinted_countries(text: str) -> list[str]:
    """Flags, dialling codes and "Kenyan" say less than a place name, so they come second."""
    flags = [
        "".join(chr(ord(c) - ord("🇦") + ord("A")) for c in flag) for flag in _FLAG.findall(text)
    ]
    dialled = [
        _DIALLED.get(after_plus or bare) for after_plus, bare in _DIALLING_CODE.findall(text)
    ]
    hints = [*flags, *dialled, KENYA if _KENYAN_HINT.search(text) else None]
    return [hint for hint in hints if hint in country_codes()]


def _county(mentions: list[_Mention]) -> str | None:
    """The county named outright, else the one that the clearest names agree on."""
    names = [kenyan_names()[m.text] for m in mentions if m.text in kenyan_names()]
    for clearest in (
        [name for name in names if name.level == "region"],
        *([name for name in names if name.reach is reach and name.county] for reach in Reach),
    ):
        if counties := {name.county for name in clearest}:
            return counties.pop() if len(counties) == 1 else None
    return None


def canonical_county(value: str | None) -> str | None:
    """The county for a value that is known to be Kenyan, such as "MURANGA" or "Eldoret"."""
    return read_location(f"{key(value)}, Kenya").county if value else None
