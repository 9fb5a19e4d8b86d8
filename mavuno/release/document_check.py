"""The gate's look at the card, changelog, manifest and every other file that is not a table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from mavuno.release.draft import Draft
from mavuno.release.gate import refusals
from mavuno.release.personal import find_personal_data
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan

# Credits are made of links and names, and the card's header counts bytes.
_EXPECTED_IN_DOCUMENTS = ("a link", "a handle")
_HARMLESS = r"https?://\S+|@\w+\{|\b[0-9a-f]{24,}\b|num_\w+: [0-9]+|annotator-[0-9a-f]+|doi:\S+"
_SHAPES = {
    "a link to a post": r"(?i)\b(?:twitter|x)\.com/\w+/status/[0-9]",
    "a local path": r"(?:^|[\s\"'(`=])(?:/(?:home|Users|root|tmp|mnt)/\w|[A-Z]:(?:\\|&#92;)\w)",
    "a secret": r"\b(?:hf_|sk-|ghp_)[A-Za-z0-9_-]{20}|\bBearer [\w%-]{20}|://[^/\s:@]+:[^/\s@]+@",
}
# Annotators are often named for their part, in words that any card uses.
_ROLES = re.compile(
    r"(?i)(?:annotator|adjudicator|human|lead|expert|gold|rater|coder|judge|label|sheet|vote|"
    r"crowd|first|second|third|one|two|three|train|test|worker|reviewer)s?[ _-]?\w?[0-9]*"
)


def refusals_in_documents(context: Context, draft: Draft, prose: str) -> pl.DataFrame:
    """Lines that hold personal data, a local path, a secret or an annotator's name."""
    files = sorted(f for f in draft.folder.iterdir() if f.suffix in (".md", ".json"))
    places = refusals(line for file in files for line in _lines(file)).rename({"problem": "line"})
    lines = places["line"].str.replace_all(r"\\([^\w\s]|_)", "$1")
    if contact := context.recipe.release.contact:
        lines = lines.str.replace_all(contact, " ", literal=True)
    found = find_personal_data(lines.str.replace_all(_HARMLESS, " "), draft.handles)
    found = found.filter(~pl.col("problem").is_in(_EXPECTED_IN_DOCUMENTS))
    root = context.workspace.root
    shapes = _SHAPES | {"the vault's key": context.vault.key().hex()}
    if len(root.parts) > 2:
        shapes["a local path"] += "|" + pl.escape_regex(str(root))
    if names := _annotators(context, draft, prose):
        shapes["an annotator's name"] = rf"\b(?:{'|'.join(map(pl.escape_regex, names))})\b"
    refused = [found.select(places["place"].gather(found["position"]), "problem")]
    for problem, shape in shapes.items():
        matched = places.filter(lines.str.contains(shape))
        refused.append(matched.select("place", problem=pl.lit(problem)))
    return pl.concat(refused)


def _lines(file: Path) -> Iterator[tuple[str, str]]:
    content = file.read_text(encoding="utf-8")
    if file.suffix == ".json":
        yield from _strings(json.loads(content), file.name)
    else:
        for number, line in enumerate(content.split("\n"), start=1):
            yield f"{file.name} line {number}", line


def _strings(value: object, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key != "@context":
                yield place, key.removeprefix("@")
                yield from _strings(inner, f"{place} {key}" if " " not in place else place)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, place)


def _annotators(context: Context, draft: Draft, prose: str) -> list[str]:
    """Humans' names, bar those that the maintainer credits or that name something else too."""
    recipe = context.recipe
    votes = scan(context.workspace.folder("label") / "votes").filter(pl.col("kind") == "human")
    names = votes.select(pl.col("annotator").unique()).collect().to_series().drop_nulls()
    public = [prose, recipe.name, *recipe.release.authors, recipe.release.contact or ""]
    public += [recipe.release.repo or "", *(f"{s.name} {s.credit}" for s in recipe.sources)]
    public += [f"{column.name} {' '.join(column.labels)}" for column in draft.columns]
    public += [f"{task.column} {' '.join(task.columns)}" for task in recipe.tasks.values()]
    words = "\n".join(public)
    return [
        name
        for name in names
        if sum(map(str.isalpha, name)) >= 3
        and not _ROLES.fullmatch(name)
        and not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", words)
    ]
