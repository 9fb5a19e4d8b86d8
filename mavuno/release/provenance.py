"""What a release was made from, without the maintainer's paths, servers or people."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

import mavuno
from mavuno.recipe import Recipe
from mavuno.release.sharing import public_url
from mavuno.runtime.fingerprints import files_under, sha256_of
from mavuno.tasks import Task
from mavuno.text.redaction import redact_column

_WITHHELD = "(private)"
_LIBRARIES = ("polars", "pyarrow", "numpy", "scikit-learn", "great-expectations")
# Annotators' names, private servers, and the record ids that a waiver lists.
_PRIVATE_KEYS = {"annotator", "annotators", "adjudicators", "sheets", "base_url", "rows"}
_PRIVATE_KEYS |= {"codebooks", "parameters"}  # annotators' names, and whatever an LLM is sent
_FREE_TEXT_KEYS = {"guidelines", "meanings", "query", "keywords", "column", "accept"}


def provenance(recipe: Recipe) -> dict[str, Any]:
    """The manifest's `recipe`, `inputs`, `seeds` and `tools`."""
    derived = Task.model_fields.keys() - Task.recipe_keys()
    dumped = recipe.model_dump(exclude={"tasks": {"__all__": derived}})
    settings = list(_settings(dumped, ""))
    checksums = {
        place: [sha256_of(file) for file in files_under(value)]
        for place, value in settings
        if isinstance(value, Path)
    }
    pinned = {f"sources[{i}].url": [s.sha256] for i, s in enumerate(recipe.sources) if s.sha256}
    return {
        "recipe": public_settings(dumped),
        "inputs": pinned | {place: found for place, found in checksums.items() if found},
        "seeds": {place: value for place, value in settings if ".seed" in place},
        "tools": {"mavuno": mavuno.__version__} | {name: version(name) for name in _LIBRARIES},
    }


def _settings(value: object, place: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in _PRIVATE_KEYS:
                yield from _settings(inner, f"{place}.{key}".removeprefix("."))
    elif isinstance(value, list | tuple):
        for index, inner in enumerate(value):
            yield from _settings(inner, f"{place}[{index}]")
    else:
        yield place, value


def public_settings(value: Any, key: str = "") -> Any:
    if isinstance(value, Path) or (key in _PRIVATE_KEYS and value):
        return _WITHHELD  # even a file's name can be an annotator's
    if isinstance(value, dict):
        if value.get("by") == "human" and value.get("column"):
            value = value | {"column": _WITHHELD}  # its header names the annotator in the votes
        free_text = key in _FREE_TEXT_KEYS
        return {str(k): public_settings(v, key if free_text else str(k)) for k, v in value.items()}
    if isinstance(value, list | tuple | set):
        return [
            public_settings(inner, key)
            for inner in (sorted(value) if isinstance(value, set) else value)
        ]
    if isinstance(value, str) and key == "url":
        return public_url(value)
    if isinstance(value, str) and key in _FREE_TEXT_KEYS:
        # A search names accounts as from:NAME, which the redactor knows only with an @.
        text = pl.Series([value]).str.replace_all(r"\b(from|to|retweets_of):@?\w+", "$1:@user")
        return redact_column(text)["text"].item()
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith(("~", "./"))):
        return _WITHHELD
    return value
