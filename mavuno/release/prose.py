"""The maintainer's own Markdown, taken apart where the card adds to it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ftfy import guess_bytes
from ruamel.yaml import YAML, YAMLError

from mavuno.errors import InputError

_MOST_BYTES = 1_000_000
_MERGED = {"limits": "limits", "limitations": "limits", "citation": "citation", "cite": "citation"}


@dataclass(frozen=True)
class Prose:
    title: str = ""
    lead: str = ""  # what comes before the first section
    sections: str = ""
    limits: str = ""
    citation: str = ""
    header: dict[str, Any] = field(default_factory=dict)  # further keys for the Hub's YAML

    @property
    def text(self) -> str:
        return "\n".join([self.title, self.lead, self.sections, self.limits, self.citation])

    @property
    def first_paragraph(self) -> str:
        paragraphs = (p for p in f"{self.lead}\n\n{self.sections}".split("\n\n") if p[:1].isalnum())
        return " ".join(next(paragraphs, "").split())


def read_text(file: Path) -> str:
    if file.stat().st_size > _MOST_BYTES:
        raise InputError(f"{file} is over {_MOST_BYTES:,} bytes, too long for a card. Shorten it.")
    text, _ = guess_bytes(file.read_bytes())
    if "\0" in text:
        raise InputError(f"{file} is not a text file. Save it as Markdown, in UTF-8.")
    return text.lstrip("\ufeff")


def read_prose(file: Path) -> Prose:
    if not file.is_file():
        return Prose()
    header, lines = _split_header(read_text(file).replace("\xa0", " ").strip().splitlines(), file)
    parts: dict[str, list[str]] = {
        "title": [],
        "lead": [],
        "sections": [],
        "limits": [],
        "citation": [],
    }
    part, fenced = "lead", False
    for line in lines:
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        heading = None if fenced else re.match(r"(##?)\s(.*)", line)
        if heading and heading[1] == "#" and not parts["title"]:
            parts["title"].append(heading[2])
            continue
        if heading:
            part = _MERGED.get(heading[2].strip().lower(), "sections")
        if not heading or part == "sections":
            parts[part].append(line)
    if fenced:
        raise InputError(f"{file} opens a ``` block that it never closes. Close it.")
    return Prose(header=header, **{name: "\n".join(part).strip() for name, part in parts.items()})


def _split_header(lines: list[str], file: Path) -> tuple[dict[str, Any], list[str]]:
    rules = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(rules) < 2 or rules[0] != 0:
        return {}, lines
    try:
        header = YAML(typ="safe", pure=True).load("\n".join(lines[1 : rules[1]])) or {}
    except (YAMLError, ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise InputError(f"{file}: the lines between the first two `---` must be YAML keys.")
    return header, lines[rules[1] + 1 :]
