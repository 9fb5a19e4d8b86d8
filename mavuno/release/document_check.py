"""The gate's look at the card, changelog, manifest and every other file that is not a table."""

import ast
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl

import mavuno
from mavuno.io.private import as_phrase
from mavuno.release import personal
from mavuno.release.draft import Draft
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan

# Credits are made of links and names, and the card's header counts bytes.
_HARMLESS = r"https?://\S+|@\w+\{|\b[0-9a-f]{24,}\b|num_\w+: [0-9]+|doi:\S+"
_SHAPES = {
    "a link to a post": r"(?i)\b(?:twitter|x)\.com/\w+/status/[0-9]",
    "a local path": r"(?:^|[\s\"'(`=])(?:/(?:home|Users|root|tmp|mnt)/\w|[A-Z]:(?:\\|&#92;)\w)",
    "a secret": r"\b(?:hf_|sk-|ghp_)[A-Za-z0-9_-]{20}|\bBearer [\w%-]{20}|://[^/\s:@]+:[^/\s@]+@",
}


def refusals_in_documents(context: Context, draft: Draft, prose: str) -> pl.DataFrame:
    """The `place` and `problem` of personal data, local paths, secrets and annotators' names."""
    files = sorted(file for file in draft.folder.rglob("*") if _is_document(file))
    places, lines = map(pl.Series, zip(*(line for f in files for line in _lines(f)), strict=True))
    lines = lines.str.replace_all(r"\\([^\w\s]|_)", "$1")  # Markdown's escapes
    if contact := context.recipe.release.contact:
        lines = lines.str.replace_all(contact, " ", literal=True)
    root = context.workspace.root
    shapes = _SHAPES | {"the vault's key": context.vault.key().hex()}
    if len(root.parts) > 2:
        shapes["a local path"] += "|" + pl.escape_regex(str(root))
    if names := _annotators(context, draft, prose, "\n".join(lines)):
        shapes["an annotator's name"] = rf"\b(?:{'|'.join(map(pl.escape_regex, names))})\b"
    plain = lines.str.replace_all(_HARMLESS, " ")
    found = [_personal_data(context, draft, plain), _private_values(context, draft, plain)]
    for problem, shape in shapes.items():
        positions = lines.str.contains(shape).arg_true().to_frame("position")
        found.append(positions.with_columns(problem=pl.lit(problem)))
    refused = pl.concat(found)
    return refused.select(places.gather(refused["position"]).alias("place"), "problem")


def _is_document(file: Path) -> bool:
    return file.suffix in (".md", ".json", ".tex", ".csv") or file.name == "LICENSE"


def _private_values(context: Context, draft: Draft, lines: pl.Series) -> pl.DataFrame:
    """Values of the sources' private columns, bar those of people whom the recipe credits."""
    recipe = context.recipe
    credits = [*recipe.release.authors, *(source.credit or "" for source in recipe.sources)]
    credited = as_phrase(" ".join([*credits, recipe.release.repo or ""]))
    found = draft.private.find(lines)
    own = [p for p in found["phrase"].unique() if _has(credited, p) or _is_own_wording(p)]
    return found.filter(~pl.col("phrase").is_in(own)).select("position", "problem")


def _lines(file: Path) -> Iterator[tuple[str, str]]:
    content = file.read_text(encoding="utf-8")
    if file.suffix == ".json":
        for key, value in json.loads(content).items():
            if key != "@context":
                yield from ((f"{file.name} under {key}", text) for text in set(_strings(value)))
    else:
        for number, line in enumerate(content.split("\n"), start=1):
            yield f"{file.name} line {number}", line


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (key for key in value if key not in ("@id", "@type"))
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner)


def _personal_data(context: Context, draft: Draft, lines: pl.Series) -> pl.DataFrame:
    found = personal.find_personal_data(lines, draft.handles)
    # An export's file name, which names its source, often holds a timestamp.
    names = [context.recipe.name, *(source.name for source in context.recipe.sources)]
    stamps = re.findall("[0-9]{9,}", " ".join(names))
    unstamped = lines.str.replace_all("|".join(stamps), " ") if stamps else lines
    explained = (~unstamped.str.contains("[0-9]{9}")).arg_true().implode()
    problem, position = pl.col("problem"), pl.col("position")
    found = found.filter(
        ~problem.is_in([personal.LINK, personal.HANDLE, personal.AUTHOR]),
        ~((problem == personal.DIGITS) & position.is_in(explained)),
    )
    named = draft.handles.named_in(lines)
    words = [w for w in named["word"].unique() if w.startswith("@") or not _is_own_wording(w)]
    authors = named.filter(pl.col("word").is_in(words))
    return pl.concat([found, authors.select(position, problem=pl.lit(personal.AUTHOR))])


def _annotators(context: Context, draft: Draft, prose: str, documents: str) -> list[str]:
    """Humans who are named, unless the maintainer credits them or the word means more."""
    recipe = context.recipe
    votes = scan(context.workspace.folder("label") / "votes").filter(pl.col("kind") == "human")
    names = votes.select(pl.col("annotator").unique()).collect().to_series().drop_nulls()
    public = [prose, recipe.name, *recipe.release.authors, recipe.release.repo or ""]
    public += [f"{source.name} {source.credit}" for source in recipe.sources]
    public += [f"{column.name} {' '.join(column.labels)}" for column in draft.columns]
    public += [f"{task.column} {' '.join(task.columns)}" for task in recipe.tasks.values()]
    named = [name for name in names if sum(map(str.isalpha, name)) >= 3 and name in documents]
    return [n for n in named if not (any(_has(text, n) for text in public) or _is_own_wording(n))]


def _is_own_wording(word: str) -> bool:
    """Whether Mavuno itself could write it. Some author is called sha256, and some sheet Data."""
    return any(_has(source, word) and _has(_without_notes(source), word) for source in _sources())


@cache
def _sources() -> list[str]:
    package = Path(mavuno.__file__).parent
    files = (file for file in package.rglob("*.py") if package / "text" not in file.parents)
    return [file.read_text(encoding="utf-8") for file in files]


@cache
def _without_notes(source: str) -> str:
    """Comments and docstrings reach no release, and their examples are people's names."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def _has(text: str, word: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE) is not None
