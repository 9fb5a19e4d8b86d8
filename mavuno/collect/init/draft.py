"""Writes a proposal as a commented recipe, and as a table of roles."""

import json
import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mavuno.collect.init.proposal import Answer, Choice, Proposal
from mavuno.recipe import UNDECIDED
from mavuno.recipe.sources import default_name
from mavuno.text.wording import printable

_COMMENTS = {
    "name": "Names the source in reports and in the card.",
    "attributes": "Demographics: audited for fairness, and released only k-anonymously.",
    "questions": "Each answer to one of these becomes a record.",
    "share": "`ids` releases post ids and labels, as X's terms ask; `text` releases redacted text.",
    "splits": "Further splits, which are held out. `{VALUE: train}` gives one another meaning.",
}
_UNDATED = (
    "Day and month are ambiguous: remove the next line and set `dates: day-first` or `month-first`."
)
_YAML_WORDS = {"null", "true", "false", "yes", "no", "on", "off"}
_SAMPLES = 2
_LONGEST_SAMPLE = 40
_MOST_LISTED = 12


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
    prefix = indent + "# "
    return textwrap.wrap(printable(text), 100, initial_indent=prefix, subsequent_indent=prefix)


def _choice(key: str, choice: Choice, indent: str) -> Iterator[str]:
    yield from _comment(f"{choice.question} Replace {UNDECIDED} with one of these:", indent)
    for said, value in choice.options.items():
        typed = f"({value.value})" if isinstance(value, Answer) else _flow(value)
        yield f"{indent}#   {typed}" + f"  # {printable(said)}" * (said != value)
    yield f"{indent}{_flow(key)}: {UNDECIDED}"


def _block(settings: Mapping[str, Any], indent: str, commented: bool = False) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Choice):
            yield from _choice(key, value, indent)
            continue
        if key == "created_at" and value is None:
            yield from _comment(_UNDATED, indent)
        elif commented and key in _COMMENTS:
            yield from _comment(_COMMENTS[key], indent)
        if isinstance(value, dict) and value:
            yield f"{indent}{_flow(key)}:"
            yield from _block(value, indent + "  ", commented=commented and key == "survey")
        else:
            yield f"{indent}{_flow(key)}: {_flow(value)}"


def _scales(proposal: Proposal) -> Iterator[str]:
    if proposal.scales:
        advice = (
            "Likely scales. Check each range, add `reverse: [...]`, and uncomment the true ones."
        )
        yield from _comment(advice, " " * 6)
        yield "      # scales:"
    yield from (f"      #   {name}: {_flow(scale)}" for name, scale in proposal.scales.items())


def _private_columns(proposal: Proposal) -> Iterator[str]:
    by_role: dict[str, list[str]] = {}
    for header in proposal.profiles:
        if (role := proposal.role(header)).startswith("private") and header not in proposal.used:
            by_role.setdefault(role, []).append(header[:60])
    for role, headers in sorted(by_role.items()):
        more = f" and {len(headers) - _MOST_LISTED:,} more" * (len(headers) > _MOST_LISTED)
        yield from _comment(f"{role.capitalize()}: {_flow(headers[:_MOST_LISTED])}{more}", " " * 4)


def _tasks(proposal: Proposal) -> Iterator[str]:
    if proposal.tasks:
        yield "# Say who made the labels with `by: human`, `llm` or `survey`, or it is unstated."
        yield from _block({"tasks": proposal.tasks}, "")
    else:
        yield "# No labels were found, so the text is released unlabelled. To add a task:"
        yield "# tasks:"
        example = {"type": "continuous"} if proposal.scales else {"preset": "sentiment"}
        yield f"#   {next(iter(proposal.scales), 'sentiment')}: {_flow(example)}"
    if proposal.brands:
        yield "\n# Brands that the posts are about. Their handles stay; every other is masked."
        yield from _block({"curate": {"keep_handles": proposal.brands}}, "")


def _seen_from(folder: Path, path: Path) -> str:
    whole, home = path.absolute(), folder.resolve()
    shares_a_folder = whole.parts[:2] == home.parts[:2]
    return (Path(os.path.relpath(whole, home)) if shares_a_folder else whole).as_posix()


def _sources(proposal: Proposal, path: Path, folder: Path) -> Iterator[str]:
    """One source, or one for each file of official splits, which repeat the first's settings."""
    source: dict[str, Any] = {"name": default_name(path.name)} | proposal.source
    if survey := source.pop("survey", None):
        form = {"form": _seen_from(folder, survey["form"])} if "form" in survey else {}
        source["survey"] = survey | form
    parts, seen = [], Counter[str]()
    for file, split in proposal.split_files.items():
        seen[name := f"{source['name']}-{split or 'other'}"] += 1
        name += f"-{seen[name]}" * (seen[name] > 1)
        parts.append({"path": _seen_from(folder, file), "split": split, "name": name})
    if parts:
        yield "  - &first"
        source = parts[0] | source | parts[0]
    else:
        yield f"  - path: {_flow(_seen_from(folder, path))}"
    yield from _block(source, " " * 4, commented=True)
    yield from _scales(proposal)
    yield from _private_columns(proposal)
    for part in parts[1:]:
        yield "  - <<: *first  # the settings of the first source"
        yield from _block(part, " " * 4)


def draft_recipe(proposal: Proposal, path: Path, name: str, folder: Path = Path()) -> str:
    """Commented YAML that runs once its choices are made and it is saved in `folder`."""
    lines = [
        f"# Drafted from {proposal.kind}. A column that is not named here is never released.",
        f"name: {_flow(name)}",
        "version: 1.0.0",
        "license: unknown  # as the Hub names it, such as cc-by-4.0",
        "",
        "sources:",
        *_sources(proposal, path, folder),
    ]
    return "\n".join([*lines, "", *_tasks(proposal), ""])


def role_table(proposal: Proposal) -> list[tuple[str, str, str]]:
    """Each column with its role and sample values. The private ones come first."""
    table = []
    for header, profile in proposal.profiles.items():
        commonest = sorted(profile.answers, key=lambda value: -profile.answers[value])[:_SAMPLES]
        samples = " | ".join(printable(value[:_LONGEST_SAMPLE]) for value in commonest)
        table.append((printable(header), proposal.role(header), samples))
    return sorted(table, key=lambda row: not row[1].startswith("private"))
