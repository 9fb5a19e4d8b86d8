"""The word lists behind the tags and the taxonomy: shipped as plain files, extended by a recipe.

A list holds entries separated by line breaks or commas, and `#` starts a comment. An entry is a
word, a phrase, or a verb stem after a hyphen (`-bonga`), which stands for all its inflections.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from mavuno.errors import InputError

LexiconName = Literal[
    "sheng",
    "tribal",
    "loanwords",
    "medical_terms",
    "discourse_markers",
    "function_words",
    "unmarked_sounds",
    "names",
]

WORDLISTS = Path(__file__).parent / "wordlists"
_ENTRY = re.compile(r"-?[^\W\d_](?:[^\W\d_]|[-'’‘`ʼ \u0300-\u036f])*")


@dataclass(frozen=True)
class Lexicons:
    """The shipped lists, with the entries that a recipe adds to them."""

    additions: tuple[tuple[LexiconName, tuple[str, ...]], ...] = ()

    def entries(self, name: LexiconName) -> tuple[str, ...]:
        swahili = shipped("stopwords") if name == "function_words" else ()
        return shipped(name) + swahili + dict(self.additions).get(name, ())


@cache
def shipped(name: str) -> tuple[str, ...]:
    path = WORDLISTS / f"{name}.txt"
    return parse_entries(path.read_text(encoding="utf-8"), path)


def parse_entries(text: str, path: Path) -> tuple[str, ...]:
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        for cell in re.split(r"[,;\t]", line.partition("#")[0]):
            entry = " ".join(cell.split()).strip('"“” ').removeprefix("- ")
            if entry and not _ENTRY.fullmatch(entry):
                raise InputError(
                    f"{path}, line {number}: an entry may hold only letters, spaces, hyphens and "
                    "apostrophes. Put one word or phrase on each line, and notes after a #."
                )
            entries.append(entry)
    return tuple(filter(None, entries))
