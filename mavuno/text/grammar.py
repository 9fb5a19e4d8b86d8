"""The affixes of the Swahili verb, each with a rough share of use that ranks rival readings."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

VOWELS = "aeiou"
# Open syllables only, with the consonant groups that Swahili allows.
SWAHILI_SHAPE = r"^(?:(?:m?(?:n?ch|[stdgk]h|ng'|n[dgjzy]|[bdfghjklnprstvz])|m{0,2})[wy]?[aeiou])+$"

_SUBJECTS = {
    "a": 0.2, "wa": 0.14, "ni": 0.12, "u": 0.12, "i": 0.12, "tu": 0.07, "ku": 0.03, "m": 0.03,
    "li": 0.03, "ya": 0.04, "zi": 0.04, "ki": 0.03, "vi": 0.02, "pa": 0.005, "mu": 0.005,
}  # fmt: skip
# Before a vowel, and in the plain present (`twa-enda`), where the subject fuses with its -a-.
_FUSED_SUBJECTS = {
    "na": 0.4, "wa": 0.15, "ya": 0.15, "twa": 0.05, "mwa": 0.05,
    "la": 0.05, "cha": 0.05, "vya": 0.05, "za": 0.05,
}  # fmt: skip
_TENSES = {
    "na": 0.2, "li": 0.17, "me": 0.11, "ta": 0.08, "ki": 0.06, "ka": 0.04, "nge": 0.01,
    "ngali": 0.004, "ngeli": 0.004, "si-nge": 0.002, "si-ngali": 0.0005, "me-sha": 0.003,
    "li-sha": 0.002, "sha": 0.003, "ki-sha": 0.001, "si-po": 0.004, "na-eza": 0.002,
}  # fmt: skip
_NEGATIVE_TENSES = {"ku": 0.012, "ja": 0.012, "ta": 0.008, "nge": 0.001, "ngali": 0.0003}
_RELATIVE_TENSES = {"li": 0.045, "na": 0.04, "taka": 0.01, "si": 0.005}
RELATIVES = {
    "o": 0.25, "yo": 0.2, "ye": 0.15, "po": 0.13, "vyo": 0.1, "zo": 0.06, "cho": 0.05,
    "lo": 0.04, "ko": 0.015, "mo": 0.005,
}  # fmt: skip
OBJECTS = {
    "": 0.8, "m": 0.035, "mw": 0.015, "mu": 0.006, "wa": 0.03, "ni": 0.03, "ji": 0.025,
    "ku": 0.02, "tu": 0.012, "i": 0.008, "u": 0.003, "li": 0.003, "ya": 0.004, "ki": 0.003,
    "zi": 0.004, "vi": 0.002, "kw": 0.001,
}  # fmt: skip

# The verbs of one syllable are a closed class. Each comes with the objects that it can take.
_PEOPLE = ("m", "wa", "ni", "ji", "ku", "tu")
SHORT_VERBS = {
    "wa": (), "ja": (), "fa": (), "nya": (), "pa": _PEOPLE, "cha": _PEOPLE,
    "la": tuple(OBJECTS), "nywa": tuple(OBJECTS),
}  # fmt: skip

# Longest first. They stack from the root outwards: `pik-i-w-a`.
EXTENSIONS = ("ish", "esh", "an", "ik", "ek", "iz", "ez", "il", "el", "i", "e", "w")

_ANY_SUBJECT = "|".join(_SUBJECTS)
FINITE_VERB = (
    f"^(?:(?:{_ANY_SUBJECT})(?:{'|'.join(_TENSES).replace('-', '')})"
    f"|(?:si|hu|ha|ha(?:{_ANY_SUBJECT}))(?:{'|'.join(_NEGATIVE_TENSES)})).{{3}}"
)


class Head(NamedTuple):
    """All that precedes the object marker."""

    morphemes: tuple[str, ...]
    share: float
    ending: str  # the final vowel that a Bantu stem takes after it


@cache
def heads() -> dict[str, list[Head]]:
    """Every head, by its spelling."""
    table: dict[str, list[Head]] = {}
    for written, share, ending in _all_heads():
        head = Head(tuple(written.split("-")), share, ending)
        table.setdefault("".join(head.morphemes), []).append(head)
    return table


def _all_heads() -> Iterator[tuple[str, float, str]]:
    yield from [("ku", 0.25, "a"), ("kw", 0.002, "a"), ("ku-to", 0.004, "a"), ("hu", 0.025, "a")]
    for subject, share in _FUSED_SUBJECTS.items():
        yield subject, 0.015 * share, "a"
    yield "a", 0.001, "a"
    for subject, share in _SUBJECTS.items():
        yield subject, 0.05 * share, "e"
        yield f"{subject}-si", 0.008 * share, "e"
        yield f"{subject}-ka", 0.003 * share, "e"
        for tense, use in _TENSES.items():
            yield f"{subject}-{tense}", share * use, "a"
        for tense, use in _RELATIVE_TENSES.items():
            for relative, part in RELATIVES.items():
                yield f"{subject}-{tense}-{relative}", share * use * part, "a"
        for negative in {"ni": ["si"], "a": ["ha"], "u": ["hu", "ha-u"]}.get(
            subject, [f"ha-{subject}"]
        ):
            yield negative, 0.03 * share, "i"
            for tense, use in _NEGATIVE_TENSES.items():
                yield f"{negative}-{tense}", share * use, "a"
    for tense in ("me", "li", "ta", "ki", "ka"):  # as typed in posts: `nmeona`, `ntakuja`
        yield f"n-{tense}", 0.0003, "a"
