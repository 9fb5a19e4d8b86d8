"""Swahili noun classes, and the adjectives and pronouns that agree with them."""

from collections.abc import Iterator, Mapping

from mavuno.text.grammar import VOWELS

# A class prefix, and how the possessives after its nouns begin: `kitabu changu`, `vitabu vyangu`.
_CONCORDS = {
    "mw": "w", "mu": "w", "wa": "w", "mi": "y", "ma": "y", "ji": "l", "ki": "ch", "vi": "vy",
    "vy": "vy", "ch": "ch", "m": "w", "u": "w",
}  # fmt: skip
PRONOUN_PREFIXES = ("w", "y", "l", "ch", "vy", "z", "kw", "p", "mw")
POSSESSIVES = ("angu", "ako", "ake", "etu", "enu", "ao")

_ADJECTIVES = (
    "baya bichi bivu bovu chache chafu changa chungu dogo fupi geni gonjwa gumu janja jinga kali "
    "kavu kongwe kubwa kuu moja nene nono ngapi pana pole pumbavu pya refu takatifu tamu tukufu "
    "tulivu tupu vivu zee zima zito zuri wili tatu tano ekundu ema embamba epesi erevu eupe eusi "
    "ingi ingine aminifu angalifu ovu"
)
_SPECIAL_FORMS = {"ndefu": ("n", "refu"), "njema": ("n", "ema"), "jipya": ("ji", "pya")}


def agreeing_words() -> Iterator[tuple[str, tuple[tuple[str, ...], str, str]]]:
    """Each form of the inflecting adjectives and pronouns, with morphemes, lemma and class."""
    for stem in _ADJECTIVES.split():
        for prefix in _adjective_prefixes(stem):
            written = "e" + stem[1:] if stem[0] == "i" and prefix in ("w", "m") else stem
            yield prefix + written, ((prefix, written) if prefix else (stem,), stem, "adjective")
    for form, (prefix, stem) in _SPECIAL_FORMS.items():
        yield form, ((prefix, form.removeprefix(prefix)), stem, "adjective")
    for stem in (*POSSESSIVES, "ote", "enye", "enyewe"):
        for prefix in PRONOUN_PREFIXES:
            yield prefix + stem, ((prefix, stem), stem, "pronoun")


def _adjective_prefixes(stem: str) -> tuple[str, ...]:
    if stem[0] == "i":
        return ("mw", "w", "m", "j", "l", "k", "v", "ny", "z", "kw", "")
    if stem[0] in VOWELS:
        return ("mw", "w", "my", "m", "j", "ch", "vy", "ny", "kw", "p")
    nasal = ("n",) if stem[0] in "dgjz" else ()
    place = () if stem.endswith("a") else ("ku",)  # `kuzima` is an infinitive
    return ("m", "wa", "mi", "ma", "ki", "vi", "pa", "", *nasal, *place)


def is_locative(word: str, concords: Mapping[str, str]) -> bool:
    return word.endswith("ni") and len(word) > 5 and bool(concords.get(word[:-2]))


def read_noun(word: str, concords: Mapping[str, str]) -> tuple[tuple[str, ...], str]:
    """Morphemes and the singular. `concords` holds known nouns; "" where the class is unknown."""
    if is_locative(word, concords):
        morphemes, singular = read_noun(word[:-2], concords)
        return (*morphemes, "ni"), singular
    for prefix, concord in _CONCORDS.items():
        stem = word.removeprefix(prefix)
        if stem != word and len(stem) > 1 and (concords.get(word) or concord) == concord:
            # Too many other words begin so, or end as English ones do, to split on shape alone.
            if not concords.get(word) and (prefix in ("ch", "ji", "u") or word.endswith("e")):
                break
            return (prefix, stem), _singular(prefix, stem, concords) or word
        if stem != word:
            break
    return (word,), word


def _singular(prefix: str, stem: str, concords: Mapping[str, str]) -> str | None:
    if prefix in ("vi", "vy"):
        return {"vi": "ki", "vy": "ch"}[prefix] + stem
    if prefix == "ma":
        return next(
            (s for s in (stem, f"ji{stem}", f"u{stem}") if concords.get(s) in ("l", "w")), None
        )
    if prefix in ("wa", "mi"):
        regular = f"mw{stem}" if stem[0] in VOWELS else f"m{stem}"
        candidates = [regular, f"mu{stem}", f"mw{prefix[1]}{stem}"]
        return next((singular for singular in candidates if singular in concords), regular)
    return None
