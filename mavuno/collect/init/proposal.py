"""Guesses, from the start of a file, which columns hold text, labels and people's details."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.collect import exports
from mavuno.collect.consent import consent_columns
from mavuno.collect.exports import USUAL_DEMOGRAPHICS, USUAL_ROLES, usual_column
from mavuno.errors import InputError
from mavuno.io.files.dates import DateReader
from mavuno.io.files.headers import first_column
from mavuno.io.files.numbers import parse_numbers
from mavuno.io.files.post_tables import KNOWN_HEADERS, names_x, recognise
from mavuno.io.files.posts import ReadOptions, data_files, holds_dump, stream_posts
from mavuno.io.files.tables import stream_rows

_SAMPLE_ROWS = 5_000
_MOST_CLASSES = 50
_LABEL = re.compile(
    r"\b(labels?|lebo|class|category|sentiment|emotions?|hisia|topic|target|polarity|stance|intent"
    r"|hate|toxic\w*|offensive|abusive|rating|stars|annotation)\b"
)
_IDENTIFYING = re.compile(
    r"\b(\w*name|jina|phone|mobile|msisdn|simu|tel|e?mail|ip|address|national id|id (no|number)"
    r"|gps|latitude|longitude|geopoint|dob|birth ?date|date of birth|imei|device ?id|description"
    r"|bio|submitted by|external reference)\b"
)
_PERSONAL_VALUE = r"^(\+?254|0)[ 0-9]{9,12}$|^[^@\s]+@[^@\s]+\.[A-Za-z]+$"
_METADATA = re.compile(
    r"\b(count|ids?|index|annotator|lang|language|verified|source|type|hashtags|followers|following"
    r"|views|pred|sensitive|truncated|favorited|retweeted|protected|status|column|uuid|time)\b"
)
_VOTER = re.compile(r"(.+) ([0-9]{1,2}|[a-z]|llm|gpt\w*|chatgpt)")
_TAKEN_NAMES = {"id", "text", "source", "split", "question", "language", "county", "author"}


@dataclass
class Proposal:
    source: dict[str, Any]  # a recipe's source, without its path
    tasks: dict[str, dict[str, Any]] = field(default_factory=dict)
    identifying: list[str] = field(default_factory=list)
    other_labels: list[str] = field(default_factory=list)  # might be labels too
    scales: dict[str, tuple[list[str], int, int]] = field(default_factory=dict)  # items and range


def _words(header: str) -> str:
    spaced = re.sub(
        r"([a-z])([A-Z0-9])|([A-Z])([A-Z][a-z])", r"\1\3 \2\4", header.partition("(")[0]
    )
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def _name(header: str, taken: Collection[str], drop: str = "") -> str:
    words = _words(header).split()
    name = "_".join([word for word in words if word != drop][:4] or words)
    name = name if name[:1].isalpha() else f"q{name}"
    while name in taken or name in _TAKEN_NAMES:
        name += "_2"
    return name


def _wordiness(column: pl.Series) -> float:
    """The mean number of words, weighted by how many of the cells differ."""
    cells = column.drop_nulls()
    cells = cells.filter(~cells.str.contains(r"^[\[{]|^https?://\S*$|^\S*[0-9]\S*$"))
    words = cells.unique().str.count_matches(r"\p{L}{2,}").sum()
    return int(words) / max(column.count(), 1)


def _identifying(cells: pl.DataFrame) -> list[str]:
    return [
        column.name
        for column in cells
        if (len(_words(column.name).split()) <= 5 and _IDENTIFYING.search(_words(column.name)))
        or column.str.contains(_PERSONAL_VALUE).sum() > column.count() / 2
    ]


def _task_for(column: pl.Series) -> dict[str, Any] | None:
    distinct = column.drop_nulls().unique()
    numbers = parse_numbers(distinct)
    if len(distinct) < 2:
        return None
    if distinct.str.contains(r"^\[.*\]$").all():
        return {"type": "multi", "column": column.name}
    if not numbers.has_nulls() and (len(distinct) > 12 or (numbers != numbers.round()).any()):
        return {"type": "continuous", "column": column.name}
    return {"column": column.name} if len(distinct) <= _MOST_CLASSES else None


def _grouped(found: dict[str, dict[str, Any]], cells: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Tasks by name. `label_1` and `label_2` are two annotators if they use the same labels."""
    stems: dict[str, list[str]] = {}
    for header in found:
        voter = _VOTER.fullmatch(_words(header))
        stems.setdefault(voter[1] if voter else header, []).append(header)
    tasks: dict[str, dict[str, Any]] = {}
    for stem, headers in stems.items():
        if len(headers) > 1 and set.intersection(*(set(cells[h].drop_nulls()) for h in headers)):
            by_model = {h: re.search("llm|gpt", h.lower()) for h in headers}
            voters = {h: {"column": h} | ({"by": "llm"} if by_model[h] else {}) for h in headers}
            shape = {key: value for key, value in found[headers[0]].items() if key != "column"}
            tasks[_name(stem, tasks)] = shape | {"annotators": voters}
        else:
            for header in headers:
                tasks[_name(header, tasks, drop="label")] = found[header]
    return tasks


def _add_tasks(proposal: Proposal, cells: pl.DataFrame, used: Iterable[str], guess: bool) -> None:
    """Columns named like labels become tasks. With `guess` and none of those, so do the rest."""
    skipped = {*used, *proposal.identifying}
    free = [c for c in cells if c.name not in skipped and not _METADATA.search(_words(c.name))]
    found = {column.name: task for column in free if (task := _task_for(column))}
    named = {header: task for header, task in found.items() if _LABEL.search(_words(header))}
    classes = [
        h
        for h, task in found.items()
        if guess and task.get("type") != "continuous" and h not in named
    ]
    binary = [h for h in found if guess and set(cells[h].drop_nulls()) == {"0", "1"}]
    if len(binary) >= 3 and not named.keys() - binary:
        proposal.tasks, named = {"labels": {"columns": binary}}, {}
        classes = [header for header in classes if header not in binary]
    elif not named and len(classes) == 1 and cells[classes[0]].is_duplicated().any():
        named, classes = {classes[0]: found[classes[0]]}, []
    proposal.tasks |= _grouped(named, cells)
    proposal.other_labels = classes


def _scales(cells: pl.DataFrame) -> dict[str, tuple[list[str], int, int]]:
    """Runs of numbered columns that hold small whole numbers."""
    groups: dict[str, dict[str, pl.Series]] = {}
    for column in cells:
        stem = column.name.rstrip("0123456789")
        if stem and stem != column.name:
            numbers = parse_numbers(column).drop_nulls()
            if 0 < column.count() == len(numbers) and set(numbers) <= set(range(11)):
                groups.setdefault(stem, {})[column.name] = numbers
    scales: dict[str, tuple[list[str], int, int]] = {}
    for stem, items in groups.items():
        if len(items) >= 3 and len(seen := sorted(set(pl.concat(items.values())))) > 1:
            scales[_name(stem, scales)] = (list(items), int(seen[0]), int(seen[-1]))
    return scales


def _free_text(cells: pl.DataFrame, skipped: Iterable[str | None], path: Path) -> list[str]:
    """The columns of free text, or else the one that comes nearest."""
    free = [column for column in cells if column.name not in set(skipped)]
    scores = {c.name: _wordiness(c) for c in free if not c.name.startswith("_")}
    if not any(scores.values()):
        raise InputError(f"{path} has no column of text. Check that it is the right file.")
    return [h for h, score in scores.items() if score >= 2] or [max(scores, key=scores.__getitem__)]


def _demographics(cells: pl.DataFrame) -> dict[str, str]:
    found = {name: usual_column(cells.columns, names) for name, names in USUAL_DEMOGRAPHICS.items()}
    return {name: header for name, header in found.items() if header}


def _survey(cells: pl.DataFrame, consent: list[str], proposal: Proposal, path: Path) -> str | None:
    roles = {role: usual_column(cells.columns, names) for role, names in USUAL_ROLES.items()}
    roles["consent"] = consent[0] if len(consent) == 1 else None  # else the run asks which
    attributes = _demographics(cells)
    used = [*filter(None, roles.values()), *consent, *attributes.values()]
    questions: dict[str, str] = {}
    for header in _free_text(cells, [*used, *proposal.identifying], path):
        questions[_name(header, questions, drop="text")] = header
    survey = {role: roles[role] for role in ("respondent", "consent", "duration") if roles[role]}
    proposal.source |= {"attributes": attributes} if attributes else {}
    proposal.source["survey"] = survey | {"questions": questions}
    _add_tasks(proposal, cells, [*used, *questions.values()], guess=False)
    for name, task in proposal.tasks.items():
        task |= {"question": name} if name in questions else {}
    proposal.scales = _scales(cells)
    return roles["created_at"]


def _table(cells: pl.DataFrame, proposal: Proposal, path: Path) -> str | None:
    fields, attributes = recognise(cells.columns), _demographics(cells)
    if "text" not in fields:
        texts = _free_text(cells, [*fields.values(), *proposal.identifying], path)
        fields["text"] = max(texts, key=lambda header: _wordiness(cells[header]))
    proposal.identifying = [h for h in proposal.identifying if h not in fields.values()]
    proposal.source["columns"] = {"text": fields["text"]} | fields
    proposal.source |= {"attributes": attributes} if attributes else {}
    _add_tasks(proposal, cells, [*fields.values(), *attributes.values()], guess=True)
    return fields.get("created_at")


def _is_survey(cells: pl.DataFrame, consent: list[str]) -> bool:
    if names_x(cells.columns):
        return False
    if first_column(cells.columns, ["respondent_id", "respondent", "response_id", "_uuid"]):
        return True
    signs = [usual_column(cells.columns, USUAL_ROLES["duration"]), *_demographics(cells)]
    return bool(consent) or ("text" not in recognise(cells.columns) and any(signs))


def _share(path: Path, columns: dict[str, str | None], encoding: str | None) -> str:
    """Ids only, where the rows are posts that have them."""
    posts = next(
        rows.cells
        for rows in stream_posts(path, ReadOptions(columns, encoding=encoding))
        if rows.cells.height
    )
    return "ids" if posts["platform_id"].count() > posts.height / 2 else "text"


def propose(pattern: Path, encoding: str | None = None) -> Proposal:
    path = data_files(pattern)[0]
    batches = stream_rows(path, known=[*KNOWN_HEADERS, *exports.KNOWN_HEADERS], encoding=encoding)
    rows = next((rows for rows in batches if rows.cells.height), None)
    if rows is None:
        raise InputError(f"{path} has no rows that can be read. Check that it is the right file.")
    cells, proposal = (
        rows.cells.head(_SAMPLE_ROWS),
        Proposal({"encoding": encoding} if encoding else {}),
    )
    if holds_dump(path):
        _add_tasks(proposal, cells, [name for name in cells.columns if "." in name], guess=False)
        proposal.source["share"] = _share(path, {}, encoding)
        return proposal
    proposal.identifying = _identifying(cells)
    if _is_survey(cells, consent := consent_columns(rows)):
        dated = _survey(cells, consent, proposal, path)
    else:
        dated = _table(cells, proposal, path)
    try:
        if dated:
            DateReader(path).read(rows.cells[dated], rows.lines)
    except InputError:  # the order of day and month is the maintainer's to state
        proposal.source.setdefault("columns", {})["created_at"] = None
    if "survey" not in proposal.source:
        proposal.source["share"] = _share(path, proposal.source["columns"], encoding)
    return proposal
