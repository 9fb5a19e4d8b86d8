"""Reads the word lists with which a recipe extends the shipped lexicons."""

from collections.abc import Mapping
from pathlib import Path

from mavuno.io.files.streams import open_text, refuse_if_not_utf8
from mavuno.text.lexicons import LexiconName, Lexicons, parse_entries


def read_entries(path: Path) -> tuple[str, ...]:
    with open_text(path) as text:
        content = text.read()
    if "\ufffd" in content:
        refuse_if_not_utf8(path, 1 + content.partition("\ufffd")[0].count("\n"))
    return parse_entries(content, path)


def read_lexicons(files: Mapping[LexiconName, Path]) -> Lexicons:
    return Lexicons(tuple((name, read_entries(path)) for name, path in sorted(files.items())))
