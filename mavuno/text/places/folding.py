"""One spelling for a place name, however it was decorated."""

import re
import unicodedata
from functools import cache

_LOOKALIKES = dict(zip("αвє∂ηнιкℓмиησρяѕтυуøłđß", "abednhiklmnnoprstuyolds", strict=True))
_STYLED_LETTER = re.compile(r"LATIN (?:\w+ ){1,3}([A-Z])(?: WITH .*)?$")
_GLUED = re.compile(r"(nairobi(?!an)|mombasa(?!ni)|kenya(?![nt]|a\b))")
_SPACED_OUT = re.compile(r"\b(?:[a-z] ){3,}[a-z]\b")
_STRETCHED = re.compile(r"([a-z])\1\1+")
_VOWEL_OF = dict(zip("013€£", "oieee", strict=True))
_DIGIT_FOR_VOWEL = re.compile(r"(?<=[a-z])[013€£](?=[a-z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")


def plain(text: str) -> str:
    """Without accents and apostrophes, and with styled letters as ordinary ones."""
    if not text.isascii():
        text = "".join(map(_plain_character, text))
    return text.replace("'", "").replace("`", "")


def words(text: str) -> list[str]:
    """The lower-case words of a `plain` text."""
    spelt = _DIGIT_FOR_VOWEL.sub(lambda digit: _VOWEL_OF[digit[0]], text.lower())
    spaced = _STRETCHED.sub(r"\1", " ".join(_WORD.findall(spelt)))
    joined = _SPACED_OUT.sub(lambda letters: letters[0].replace(" ", ""), spaced)
    return _GLUED.sub(r" \1 ", joined).split()


def key(name: str) -> str:
    return " ".join(words(plain(name)))


@cache
def _plain_character(character: str) -> str:
    if character in "’‘ʼ´" or unicodedata.category(character) in ("Mn", "Cf"):
        return ""
    if character in "™®©":
        return " "
    parts = unicodedata.normalize("NFKD", character)
    base = "".join(part for part in parts if not unicodedata.combining(part))
    if not base.isascii() and (styled := _STYLED_LETTER.search(unicodedata.name(character, ""))):
        return styled[1].lower()
    return _LOOKALIKES.get(base.lower(), base)
