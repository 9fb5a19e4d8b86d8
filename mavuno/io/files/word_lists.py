"""Reads the word lists with which a recipe extends the shipped lexicons."""

from collections.abc import Mapping
from pathlib import Path

from mavuno.io.files.streams import open_text
from mavuno.text.lexicons import LexiconName, Lexicons, parse_entries


def read_entries(path: Path) -> tuple[str, ...]:
    with open_text(path) as text:
        return parse_entries(text.read(), path)


def read_lexicons(files: Mapping[LexiconName, Path]) -> Lexicons:
    return Lexicons(tuple((name, read_entries(path)) for name, path in sorted(files.items())))
