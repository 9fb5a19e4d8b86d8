"""Write docs/recipe.md from the recipe's schema: `python -m scripts.recipe_reference [PAGE]`."""

import json
import sys
from collections.abc import Iterator
from inspect import get_annotations
from pathlib import Path
from typing import Any

from mavuno.recipe import Recipe
from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import ModelSettings

PAGE = Path(__file__).parent.parent / "docs" / "recipe.md"

INTRODUCTION = """\
# Recipe reference

A recipe is one YAML file. It is validated before any work starts, and an unknown key is an error.
Paths are relative to the recipe, and `{name}` in one stands for the dataset's name.

A heading gives a key's place: `[]` stands for an item of a list, and `NAME` for a name that you
choose. This page is generated from the schema in `mavuno/recipe/`.
"""

BY_MODEL = """
## Keys by model

An item of `train.models` also takes the keys of each section below that lists its model."""

_WORDS = {"string": "text", "integer": "whole number", "boolean": "true or false"}

Node = dict[str, Any]


def _kind(node: Node, definitions: Node) -> str:
    if "$ref" in node:
        target = definitions[node["$ref"].rpartition("/")[2]]
        return "keys, below" if "properties" in target else _kind(target, definitions)
    if options := node.get("anyOf") or node.get("oneOf"):
        kinds = (_kind(option, definitions) for option in options if option.get("type") != "null")
        return " or ".join(dict.fromkeys(kinds))
    if "enum" in node or "const" in node:
        return ", ".join(f"`{choice}`" for choice in node.get("enum", [node.get("const")]))
    if node.get("type") == "array":
        item = node.get("items") or node.get("prefixItems", [{}])[0]
        return f"list of {_kind(item, definitions)}"
    if isinstance(values := node.get("additionalProperties"), dict):
        return f"names to {_kind(values, definitions)}"
    plain = node.get("type", "anything")
    return node.get("format") or _WORDS.get(plain, "keys" if plain == "object" else plain)


def _nested(node: Node, path: str, definitions: Node) -> Iterator[tuple[str, Node]]:
    """The sections under a field, each with the path that reaches it."""
    if "$ref" in node:
        target = definitions[node["$ref"].rpartition("/")[2]]
        if "properties" in target:
            yield path, target
    for option in node.get("anyOf", []) + node.get("oneOf", []):
        yield from _nested(option, path, definitions)
    if isinstance(node.get("items"), dict):
        yield from _nested(node["items"], f"{path}[]", definitions)
    if isinstance(node.get("additionalProperties"), dict):
        yield from _nested(node["additionalProperties"], f"{path}.NAME", definitions)


def _one_line(node: Node) -> str:
    return " ".join(node.get("description", "").split()).replace("|", "\\|")


def _section(path: str, model: Node, definitions: Node, seen: dict[str, str]) -> Iterator[str]:
    yield f"\n{'###' if '.' in path else '##'} {f'`{path}`' if path else 'Top level'}\n"
    if (first := seen.setdefault(model["title"], path)) != path:
        yield f"The same keys as `{first}`."
        return
    yield f"{_one_line(model)}\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|"
    for key, field in model["properties"].items():
        value = field.get("default")
        default = "" if value in (None, "", [], {}) else f"`{json.dumps(value).strip(chr(34))}`"
        default = "required" if key in model.get("required", []) else default
        sections = (_one_line(inner) for _, inner in _nested(field, key, definitions))
        meaning = _one_line(field) or next(sections, "")
        yield f"| `{key}` | {_kind(field, definitions)} | {default} | {meaning} |"
    for key, field in model["properties"].items():
        for inner_path, inner in _nested(field, f"{path}.{key}".lstrip("."), definitions):
            yield from _section(inner_path, inner, definitions, seen)


def _model_keys(seen: dict[str, str]) -> Iterator[str]:
    """A model's keys depend on its name, which the schema cannot say. Each class lists its own."""
    classes = dict.fromkeys(
        parent
        for kind in MODELS.values()
        for parent in reversed(kind.settings.__mro__)
        if issubclass(parent, ModelSettings) and parent is not ModelSettings
    )
    for settings in classes:
        schema = settings.model_json_schema()
        names = [name for name, kind in MODELS.items() if issubclass(kind.settings, settings)]
        schema["description"] = f"For {', '.join(f'`{name}`' for name in names)}."
        schema["properties"] = {key: schema["properties"][key] for key in get_annotations(settings)}
        family = settings.__name__.removesuffix("Settings").lower()
        yield from _section(f"train.models[{family}]", schema, schema.get("$defs", {}), seen)


def reference() -> str:
    schema, seen = Recipe.model_json_schema(), dict[str, str]()
    lines = [*_section("", schema, schema["$defs"], seen), BY_MODEL, *_model_keys(seen)]
    return INTRODUCTION + "\n".join(lines) + "\n"


if __name__ == "__main__":
    page = Path(sys.argv[1]) if sys.argv[1:] else PAGE
    page.write_text(reference(), encoding="utf-8")
