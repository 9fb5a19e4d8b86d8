"""The tables of place names, as one dictionary from a folded name to its meaning."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from mavuno.text.places.folding import key

KENYA = "KE"
TABLES = files(__package__) / "tables"

# Much typed, and too long and unusual for a slip in them to spell something else.
_OFTEN_MISSPELT = (
    "nairobi", "mombasa", "eldoret", "machakos", "kakamega", "naivasha",
    "kitengela", "kirinyaga", "nyandarua", "nyahururu", "bungoma", "kajiado", "nanyuki", "garissa",
    "marsabit", "laikipia", "syokimau", "embakasi", "kasarani", "githurai", "roysambu",
    "kawangware", "kileleshwa", "kapsabet", "kerugoya", "mlolongo", "nakuru", "kisumu", "kericho",
    "kilifi", "kiambu", "malindi", "westlands", "makueni", "turkana", "muranga", "kilimani",
    "buruburu", "eastleigh", "dagoretti", "kariobangi", "kiserian", "nyamira", "langata",
)  # fmt: skip
_VOWELS = "aeiouy"


class Reach(Enum):
    """Where in a location a name is evidence of its country."""

    ANYWHERE = ""
    ALONE = "?"
    NOWHERE = "??"


class Name(NamedTuple):
    country: str
    level: str  # country, region or town
    reach: Reach
    county: str | None = None


def _sections(table: str) -> dict[str, str]:
    text = re.sub(r"(?m)^#.*", "", (TABLES / table).read_text(encoding="utf-8"))
    return dict(re.findall(r"\[(.+)\]\n([^\[]*)", text))


def _entries(section: str) -> Iterator[tuple[str, Reach]]:
    for entry in section.strip().split(","):
        yield key(entry), Reach("?" * entry.count("?"))


COUNTIES = tuple(heading for heading in _sections("kenya.txt") if heading != "Kenya")
"""The 47 counties, in the order of their official numbers."""


@cache
def kenyan_names() -> dict[str, Name]:
    listings: dict[str, dict[Reach, set[str | None]]] = defaultdict(lambda: defaultdict(set))
    for heading, section in _sections("kenya.txt").items():
        for name, reach in _entries(section):
            listings[name][reach].add(heading if heading in COUNTIES else None)
    names = {}
    for name, by_reach in listings.items():
        reach = next(reach for reach in Reach if reach in by_reach)
        first, *others = by_reach[reach]
        names[name] = Name(KENYA, "town", reach, None if others else first)
    for number, county in enumerate(COUNTIES, start=1):
        reach = names[key(county)].reach if key(county) in names else Reach.ANYWHERE
        names[key(county)] = Name(KENYA, "region", reach, county)
        is_spy = number == 7  # 007
        names[f"{number:03}"] = Name(
            KENYA, "town", Reach.NOWHERE if is_spy else Reach.ALONE, county
        )
        for phrase in (f"{key(county)} county", f"county {number:03}"):
            names[phrase] = Name(KENYA, "region", Reach.ANYWHERE, county)
    slips = {
        slip: Name(KENYA, "town", Reach.ALONE, names[town].county)
        for town in _OFTEN_MISSPELT
        for slip in _slips(town)
    }
    return slips | {name.replace(" ", ""): meaning for name, meaning in names.items()} | names


def _slips(name: str) -> Iterator[str]:
    """With one letter after the first left out, doubled or swapped, or one vowel mistaken."""
    for at in range(1, len(name)):
        start, letter, end = name[:at], name[at], name[at + 1 :]
        yield from (start + end, start + letter * 2 + end, start + end[:1] + letter + end[1:])
        if letter in _VOWELS:
            yield from (start + vowel + end for vowel in _VOWELS)


@cache
def all_names() -> dict[str, Name]:
    """A name that is Kenyan and foreign is Kenyan, unless it is `??`, or `?` and a country."""
    names = {}
    reaches = {reach.value: reach for reach in Reach}
    for line in gzip.decompress((TABLES / "gazetteer.tsv.gz").read_bytes()).decode().splitlines():
        name, country, level, mark = line.split("\t")
        names[name] = Name(country, level, reaches[mark])
    for country, section in _sections("abroad.txt").items():
        names |= {name: Name(country, "country", reach) for name, reach in _entries(section)}
    for name, meaning in kenyan_names().items():
        is_country = name in names and names[name].level == "country"  # Nauru is no slip
        yields = meaning.reach is Reach.NOWHERE or (meaning.reach is Reach.ALONE and is_country)
        if not yields or name not in names:
            names[name] = meaning
    return names


@cache
def country_codes() -> frozenset[str]:
    return frozenset(name.country for name in all_names().values())
