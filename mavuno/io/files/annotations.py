"""Votes as doccano and Argilla export them, and as a column of counts for each class."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import first_column
from mavuno.io.files.numbers import parse_numbers
from mavuno.io.files.rows import Rows
from mavuno.io.platforms import Shape
from mavuno.io.platforms.table import ARGILLA, DOCCANO
from mavuno.tasks import Task

Tasks = dict[str, dict[str, Any]]

SPANS = r'^\[\s*\[\s*[0-9]+\s*,\s*[0-9]+\s*,|^\[\s*\{.*["\']start(_offset)?["\']'
NO_SPANS = "spans, which are not supported: only labels of a whole text are"
JOINED_LABELS = r"^[^#\s][^#]*(#[^#\s][^#]*)+$"  # doccano's `price#network`

LABEL_HEADERS = ("label", "labels", "cats", "annotations", "entities")
_RESPONSES = re.compile(r"responses\.([^.]+)|([^.]+)\.responses")
_MOST_VOTES, _MOST_COLUMNS = 50, 40
_NOT_VOTES = re.compile(
    r"like|upvote|downvote|share|view|repl|comment|retweet|follow|react|score|rating"
    r"|^ups|^downs|^column "
)


def _listed(cell: str | None) -> list[Any]:
    try:
        value = json.loads(cell or "[]")
    except (ValueError, RecursionError):
        return [cell]
    return value if isinstance(value, list) else [cell]


def with_responses(rows: Rows) -> Rows:
    """Argilla's flat export lists values, users and statuses apart. This puts them together."""
    cells = rows.cells
    for header in (h for h in cells.columns if h.endswith(".responses")):
        if f"{header}.users" not in cells.columns:
            continue
        lists = cells.select(header, f"{header}.users", pl.col(f"^{re.escape(header)}.status$"))
        keys = ("value", "user_id", "status")
        responses = [
            json.dumps([dict(zip(keys, one, strict=False)) for one in zip(*parts, strict=False)])
            for parts in (map(_listed, row) for row in lists.iter_rows())
        ]
        cells = cells.with_columns(pl.Series(header, responses, pl.String))
    return replace(rows, cells=cells)


def responses_in(cell: str) -> list[tuple[str, Any]]:
    """Each annotator with their value, from a cell that lists objects."""
    given: dict[str, list[Any]] = {}
    for response in _listed(cell):
        if isinstance(response, dict) and response.get("status") not in ("discarded", "draft"):
            value = response.get("value", response.get("label"))
            user = str(response.get("user_id", response.get("user", "unnamed")))
            given.setdefault(user, []).append(value)
    return [(user, values[0] if len(values) == 1 else values) for user, values in given.items()]


def _votes_in(cell: str, task: Task) -> list[dict[str, str | None]]:
    given: list[tuple[str | None, Any]] = [(None, cell)]
    if re.match(r"\[\s*\{", cell):
        given = list(responses_in(cell))
    elif task.type != "multi" and len(listed := _listed(cell)) < 2:
        given = [(None, label) for label in listed]
    elif task.type == "multi" and re.match(JOINED_LABELS, cell) and "#" not in "".join(task.labels):
        given = [(None, cell.split("#"))]
    return [
        {"annotator": name, "value": value if isinstance(value, str) else json.dumps(value)}
        for name, value in given
        if value is not None
    ]


def cast_votes(cells: pl.Series, task: Task, place: str) -> pl.DataFrame:
    """The `row` and `value` of each vote in a column, and any `annotator` that a cell names."""
    votes = pl.DataFrame({"value": cells}).with_row_index("row").drop_nulls()
    packed = votes["value"].filter(votes["value"].str.contains(r"^\[|#")).unique()
    if packed.is_empty():
        return votes.with_columns(annotator=pl.lit(None, pl.String))
    if packed.str.contains(SPANS).any():
        raise InputError(f"{place} holds {NO_SPANS}. Remove the task from the recipe.")
    vote = pl.Struct({"annotator": pl.String, "value": pl.String})
    distinct = votes["value"].unique()
    inside = pl.Series("vote", [_votes_in(cell, task) for cell in distinct], pl.List(vote))
    votes = votes.join(pl.DataFrame([distinct, inside]), on="value", maintain_order="left")
    return votes.drop("value").explode("vote").unnest("vote").drop_nulls("value")


def counted_votes(counts: pl.DataFrame, texts: pl.Series, source: str) -> pl.DataFrame:
    """The `row`, `annotator` and `value` of one vote for each count under a class's header.

    Nobody knows who cast which, so each row starts numbering its voters at another place.
    Otherwise `vote 1` would seem to be someone who favours the first class.
    """
    numbers = pl.DataFrame([parse_numbers(column).alias(column.name) for column in counts])
    for given, number in zip(counts, numbers, strict=True):
        whole = (number.is_between(0, 1000) & (number % 1 == 0)).fill_null(False)
        if (given.is_not_null() & ~whole).any():
            raise InputError(
                f"{source}: the column {given.name!r} holds more than whole numbers from 0 to "
                "1,000, so it cannot be one of a task's `counts`. Correct the cells."
            )
    grid = numbers.fill_null(0).cast(pl.Int64).to_numpy()
    totals = grid.sum(axis=1)
    rows = np.repeat(np.arange(len(totals)), totals)
    classes = np.repeat(np.tile(np.arange(counts.width), len(totals)), grid.ravel())
    turn = np.arange(len(rows)) - (totals.cumsum() - totals)[rows]
    places = (turn + texts.str.len_bytes().to_numpy()[rows]) % totals[rows]
    voters = "vote " + pl.Series(places + 1).cast(pl.String)
    return pl.DataFrame(
        {"row": rows, "annotator": voters, "value": pl.Series(counts.columns)[classes]}
    )


def _task_of(header: str, cells: pl.Series) -> dict[str, Any] | None:
    """The task in a tool's column, unless it holds spans, free text or nothing."""
    if cells.str.contains(SPANS).any():
        return None
    values = [
        value
        for cell in cells
        for value in ([v for _, v in responses_in(cell)] if cell[:2] == "[{" else [_listed(cell)])
    ]
    sets = [value if isinstance(value, list) else [value] for value in values]
    classes = {str(label) for labels in sets for label in labels}
    if not classes or len(classes) > 100 or any(len(label.split()) > 6 for label in classes):
        return None
    several = any(len(labels) > 1 for labels in sets) or cells.str.contains(JOINED_LABELS).any()
    return {"type": "multi", "column": header} if several else {"column": header}


def _marks_a_tool(cells: pl.Series) -> bool:
    """Whether a plain table's labels are written as only doccano writes them."""
    joined = cells.filter(cells.str.contains(JOINED_LABELS)).str.split("#").explode()
    return cells.str.contains(SPANS).any() or joined.is_in(cells.implode()).any()


def _counted(numbers: pl.DataFrame) -> tuple[list[str], list[str]] | None:
    """Neighbouring columns that count votes, and the columns that prove it.

    The counts add up to one number or to another column, or another names their winner.
    """
    names, grid = numbers.columns, numbers.to_numpy()
    spans = [(a, b) for a in range(len(names)) for b in range(a + 2, len(names) + 1)]
    for start, stop in sorted(spans, key=lambda span: span[0] - span[1]):
        counts, others = grid[:, start:stop], [*range(start), *range(stop, len(names))]
        totals, top = counts.sum(axis=1), counts.max(axis=1)
        varied = (counts.min(axis=0) == 0).all() and counts.max(axis=0).all() and top.max() > 1
        if not varied or totals.min() < 2 or totals.max() > _MOST_VOTES:
            continue
        clear = (counts == top[:, None]).sum(axis=1) == 1
        winners = counts.argmax(axis=1)[clear]
        proofs = [
            names[other]
            for other in others
            if (grid[:, other] == totals).all() or _names_winner(grid[clear, other], winners)
        ]
        if proofs or (totals == totals[0]).all():
            return names[start:stop], proofs
    return None


def _names_winner(classes: np.ndarray, winners: np.ndarray) -> bool:
    pairs = len(np.unique(np.column_stack([classes, winners]), axis=0))
    return 2 * pairs <= len(winners) and 1 < pairs == len(set(classes)) == len(set(winners))


def _vote_counts(distinct: pl.DataFrame) -> tuple[Tasks, list[str]]:
    counted = _counted(distinct) if distinct.width > 1 and distinct.height > 2 else None
    if not counted:
        return {}, []
    return {"label": {"counts": counted[0]}}, [*counted[0], *counted[1]]


def _small_numbers(cells: pl.DataFrame, headers: Sequence[str]) -> pl.DataFrame:
    spellings = {form: n for n in range(_MOST_VOTES + 1) for form in (f"{n}", f"{n}.0")}
    whole = [h for h in headers if cells[h].is_in(spellings).all(ignore_nulls=False)]
    return pl.DataFrame([cells[h].replace_strict(spellings, return_dtype=pl.Int8) for h in whole])


def proven_tasks(
    shape: Shape | None, headers: Sequence[str], batches: Iterator[pl.DataFrame]
) -> tuple[Tasks, list[str]]:
    """Tasks by name, and the headers that they account for. It reads the whole file."""
    named = {h: found[1] or found[2] for h in headers if (found := _RESPONSES.fullmatch(h))}
    named |= {header: header for header in headers if f"{header}-suggestion" in headers}
    if shape is not ARGILLA:
        named = {header: "label"} if (header := first_column(headers, LABEL_HEADERS)) else {}
    countable = [h for h in headers if not _NOT_VOTES.search(h.lower())][:_MOST_COLUMNS]
    labels: dict[str, list[pl.Series]] = {header: [] for header in named}
    numbers = []
    for cells in (batch for batch in batches if batch.height):
        for header, parts in labels.items():
            parts.append(cells[header].drop_nulls().unique())
        numbers.append(_small_numbers(cells, countable))
        countable = numbers[-1].columns
        if len(countable) < 2 and not named:
            break
    distinct = {header: pl.concat(parts) for header, parts in labels.items() if parts}
    if shape in (ARGILLA, DOCCANO) or any(map(_marks_a_tool, distinct.values())):
        by = {"by": "human"} if shape is ARGILLA else {}
        each = {header: _task_of(header, cells) for header, cells in distinct.items()}
        tasks = {_task_name(named[header]): task | by for header, task in each.items() if task}
        by_models = (h for h in headers if re.search(r"suggestion|\.responses\.", h))
        return tasks, list(chain(named, by_models))
    return _vote_counts(pl.concat(n[countable] for n in numbers)) if numbers else ({}, [])


def _task_name(question: str) -> str:
    name = "_".join(re.findall("[a-z0-9]+", question.lower()))
    return name if name[:1].isalpha() else f"q{name}"
