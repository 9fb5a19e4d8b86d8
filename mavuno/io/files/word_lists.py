"""Reads the word lists that a recipe names: additions to the lexicons, and keywords."""

import re
from collections.abc import Mapping
from pathlib import Path

from mavuno.errors import InputError
from mavuno.io.files.streams import open_text, refuse_if_not_utf8
from mavuno.text.lexicons import LexiconName, Lexicons, parse_entries


def _content(path: Path) -> str:
    with open_text(path) as text:
        content = text.read()
    if "\ufffd" in content:
        refuse_if_not_utf8(path, 1 + content.partition("\ufffd")[0].count("\n"))
    return content


def read_entries(path: Path) -> tuple[str, ...]:
    return parse_entries(_content(path), path)


def read_keywords(path: Path | None) -> list[str]:
    """One on each line, or several with commas. `# ` starts a comment, and `#tag` is a keyword."""
    if path is None:
        return []
    cells = re.split(r"[,;\t\r\n]", re.sub(r"(?m)(?:^|\s)#(?: .*|$)", "", _content(path)))
    if not (words := [word for cell in cells if (word := cell.strip('"“” ')).strip("*")]):
        raise InputError(f"{path} holds no keywords. Put one on each line.")
    return words


def read_lexicons(files: Mapping[LexiconName, Path]) -> Lexicons:
    return Lexicons(tuple((name, read_entries(path)) for name, path in sorted(files.items())))
