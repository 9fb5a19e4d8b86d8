"""Drafts a recipe from a real export or dump, for the maintainer to confirm."""

import json
import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mavuno.collect.init.proposal import Proposal, propose
from mavuno.recipe.sources import default_name

_COMMENTS = {
    "name": "Ids are made from this name, so keep it when the file is renamed or replaced.",
    "columns": "What each column was taken for. Set a wrong guess to null.",
    "attributes": "Demographics: audited for fairness, and released only k-anonymously.",
    "questions": "Each answer becomes a record. Use {column: ..., prompt: ...} to flag echoes.",
    "consent": "Only a yes enters the records. Other answers: {column: ..., accept: [...]}.",
    "share": "`ids` releases post ids and labels, as X's terms ask; `text` releases redacted text.",
}
_UNDATED = (
    "Day and month are ambiguous: remove the next line and set `dates: day-first` or `month-first`."
)
_YAML_WORDS = {"null", "true", "false", "yes", "no", "on", "off"}


def _flow(value: Any) -> str:
    """One line of YAML. Headers are the user's text, so anything unusual is quoted."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    plain = re.fullmatch(r"([A-Za-z_/]|\.\./)[A-Za-z0-9_./ -]*", value) and value == value.strip()
    if plain and value.lower() not in _YAML_WORDS:
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())


def _comment(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=indent + "# ", subsequent_indent=indent + "# ")


def _block(settings: Mapping[str, Any], indent: str, commented: bool = True) -> Iterator[str]:
    for key, value in settings.items():
        if value is None or (commented and key in _COMMENTS):
            yield from _comment(_UNDATED if value is None else _COMMENTS[key], indent)
        if isinstance(value, dict):
            yield f"{indent}{_flow(key)}:"
            yield from _block(value, indent + "  ", commented=key == "survey")
        else:
            yield f"{indent}{_flow(key)}: {_flow(value)}"


def _scales(proposal: Proposal) -> Iterator[str]:
    if proposal.scales:
        advice = (
            "Likely scales. Check each range, add `reverse: [...]`, and uncomment the true ones."
        )
        yield from _comment(advice, " " * 6)
        yield "      # scales:"
    for name, (items, lowest, highest) in proposal.scales.items():
        yield f"      #   {name}: {_flow({'items': items, 'range': [lowest, highest]})}"


def _tasks(proposal: Proposal) -> Iterator[str]:
    if proposal.tasks:
        yield "# Say who made the labels with `by: human`, `llm` or `survey`, or it is unstated."
        yield "tasks:"
    else:
        yield "# No labels were found, so the text is released unlabelled. To add a task:"
        yield "# tasks:"
        example = {"type": "continuous"} if proposal.scales else {"preset": "sentiment"}
        yield f"#   {next(iter(proposal.scales), 'sentiment')}: {_flow(example)}"
    for name, task in proposal.tasks.items():
        if "annotators" in task:
            yield f"  {_flow(name)}:"
            yield from (f"    {key}: {_flow(task[key])}" for key in task if key != "annotators")
            yield "    annotators:"
            yield from (f"      {_flow(n)}: {_flow(v)}" for n, v in task["annotators"].items())
        else:
            yield f"  {_flow(name)}: {_flow(task)}"
    if others := proposal.other_labels:
        yield from _comment(f"These columns might be labels too: {_flow(others)}")


def draft_recipe(path: Path, name: str, folder: Path = Path()) -> str:
    """Commented YAML that runs as it is, once saved in `folder`."""
    proposal = propose(path)
    whole, home = path.absolute(), folder.resolve()
    shares_a_folder = whole.parts[:2] == home.parts[:2]
    place = Path(os.path.relpath(whole, home)) if shares_a_folder else whole
    source = {"name": default_name(path.name)} | proposal.source
    source = dict(sorted(source.items(), key=lambda item: item[0] == "survey"))
    lines = [
        "# Drafted from the file's headers and first rows. Confirm each guess before you release.",
        f"name: {_flow(name)}",
        "version: 1.0.0",
        "license: unknown  # as the Hub names it, such as cc-by-4.0",
        "",
        "sources:",
        f"  - path: {_flow(place.as_posix())}",
        *_block(source, " " * 4),
        *_scales(proposal),
    ]
    if proposal.identifying:
        warning = (
            "These columns look identifying. They stay out as long as the recipe leaves them out"
        )
        lines += _comment(f"{warning}: {_flow(proposal.identifying)}", " " * 4)
    return "\n".join([*lines, "", *_tasks(proposal), ""])
