"""The gate's look at the card's header, by the rules that the Hub applies to an upload."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mavuno.release.gate import GateCheck, refusals

LICENCE_FILE = "LICENSE"
_LISTS = ("language", "tags", "task_categories", "task_ids", "size_categories")
_LANGUAGE = r"[a-z]{2,3}|code|multilingual"


def check_metadata(header: dict[str, Any], folder: Path) -> GateCheck:
    return GateCheck(
        "metadata",
        "The card's header follows the Hub's rules for licences, languages and tags.",
        "correct `release` in the recipe, or the header of the card's prose",
        refusals(("README.md header", problem) for problem in _problems(header, folder)),
    )


def _problems(header: dict[str, Any], folder: Path) -> Iterator[str]:
    name, link = header.get("license_name"), header.get("license_link")
    if header["license"] == "other":
        if not re.fullmatch(r"[a-z0-9.-]+", name or ""):
            yield "`license: other` without a `license_name` such as my-terms-1.0"
        if not (folder / LICENCE_FILE).is_file():
            yield "`license: other` without its terms, in `license_file` or at `license_link`"
    if link and not (
        link.startswith("https://") or (link == LICENCE_FILE and (folder / link).is_file())
    ):
        yield "a `license_link` that is no https address"
    if not isinstance(header.get("pretty_name", ""), str):
        yield "a `pretty_name` that is not text"
    for key in (key for key in _LISTS if key in header):
        values = header[key] if isinstance(header[key], list) else [header[key]]
        if not all(isinstance(value, str) for value in values):
            yield f"`{key}` that is not a list of words"
        elif key == "language":
            for code in (code for code in values if not re.fullmatch(_LANGUAGE, code)):
                yield f"the language {code!r}, which is no ISO 639 code and belongs in `tags`"
