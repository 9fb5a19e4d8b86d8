"""A batch as Label Studio tasks with their config, and the votes in its JSON export."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl
from pydantic import BaseModel, TypeAdapter, ValidationError

from mavuno.errors import InputError
from mavuno.io.files.headers import find_column, first_column
from mavuno.io.files.json_values import PARSE_ERRORS, repaired, stream_values
from mavuno.io.files.streams import format_of
from mavuno.recipe.votes import VoteFile
from mavuno.runtime.schemas import VOTES
from mavuno.tasks import Task
from mavuno.text.cells import SKIPPED
from mavuno.votes.batch import FORMAT, SKIP, Workload, check_format, choices, how_to_vote
from mavuno.votes.tables import ID_HEADERS, only_task

SUGGESTIONS = "label-studio-suggestion"
_CODEBOOKS = TypeAdapter(dict[str, list[str]])
_SKIP_CONTROL, _NOTE_CONTROL = "mavuno_skip", "mavuno_remark"
_CONTROLS = ("choices", "number", "rating")


def write_tasks(share: Workload, path: Path) -> None:
    labels = {task.name: task.labels for task in share.tasks}
    tasks = [
        {
            "data": {
                "record_id": row["id"],
                "context": row["context"] or "",
                "text": row["clean_text"],
                "note": f"Vote on: {', '.join(row['tasks'])}. {row['earlier'] or ''}".strip(),
                "assigned_to": share.annotator,
                "codebooks": json.dumps({name: labels[name] for name in row["tasks"]}),
                "batch_format": FORMAT,
            }
        }
        for row in share.rows.iter_rows(named=True)
    ]
    path.write_text(json.dumps(tasks, indent=1), encoding="ascii")


def write_config(tasks: Sequence[Task], path: Path) -> None:
    view = Element("View")
    quoted = SubElement(view, "View", style="color: #666; font-style: italic")
    SubElement(quoted, "Text", name="mavuno_context", value="$context")
    SubElement(view, "Text", name="mavuno_text", value="$text")
    SubElement(view, "Text", name="mavuno_note", value="$note")
    for task in tasks:
        _add(view, "Header", value=f"{task.name}: {how_to_vote(task)}")
        if task.guidelines:
            _add(view, "Header", value=task.guidelines, size="6")
        link = {"name": task.name, "toName": "mavuno_text"}
        if task.type == "continuous":
            bounds = dict(zip(("min", "max"), map(str, task.range or ()), strict=False))
            _add(view, "Number", **link, **bounds)
            continue
        several = "multiple" if task.type == "multi" else "single-radio"
        control = _add(view, "Choices", **link, choice=several)
        for label in choices(task):
            _add(control, "Choice", value=label, hint=task.meanings.get(label, ""))
    _add(view, "Header", value="If you cannot tell, or have a remark")
    _add(_add(view, "Choices", name=_SKIP_CONTROL, toName="mavuno_text"), "Choice", value=SKIP)
    _add(view, "TextArea", name=_NOTE_CONTROL, toName="mavuno_text", placeholder="Note")
    indent(view)
    path.write_bytes(tostring(view, encoding="utf-8") + b"\n")


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    # Label Studio takes $word for a variable. The full-width sign reads back as the same label.
    return SubElement(parent, tag, {k: v.replace("$", "＄") for k, v in attributes.items() if v})


class _Result(BaseModel):
    from_name: str = ""
    type: str = "choices"
    value: dict[str, Any] = {}
    origin: str | None = None


class _Annotation(BaseModel):
    completed_by: int | str | dict[str, Any] | None = None
    was_cancelled: bool = False
    result: list[_Result] = []

    @property
    def user(self) -> str:
        user = self.completed_by
        if isinstance(user, dict):
            user = user.get("id") or user.get("email")
        return f"label-studio-{user}"

    @property
    def note(self) -> str | None:
        written = (r.value.get("text") for r in self.result if r.from_name == _NOTE_CONTROL)
        return " ".join(map(_typed, filter(None, written))) or None

    def answers(self, wanted: Iterable[str]) -> dict[str, tuple[str, bool]]:
        """By control: the value, and whether it is a suggestion that was left unchanged."""
        given = {
            result.from_name: (_typed(value), result.origin == "prediction")
            for result in self.result
            if result.type in _CONTROLS and (value := result.value.get(result.type)) is not None
        }
        skipped = given.pop(_SKIP_CONTROL, None) or (self.note and not given)
        return dict.fromkeys(wanted if skipped else (), (SKIPPED, False)) | given


class _Task(BaseModel):
    """`predictions` and `drafts` are never read: nobody submitted them."""

    data: dict[str, Any]
    annotations: list[_Annotation] = []

    @property
    def submitted(self) -> list[_Annotation]:
        return [annotation for annotation in self.annotations if not annotation.was_cancelled]

    @property
    def codebooks(self) -> dict[str, str | None]:
        """By task that it was to be voted on: the labels on offer, if it came from a batch."""
        try:
            stated = _CODEBOOKS.validate_json(self.data.get("codebooks", ""))
        except ValidationError:
            return {}
        return {name: json.dumps(labels) if labels else None for name, labels in stated.items()}


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    for block in stream_values(path):
        for line, raw in zip(block.lines, block.raw, strict=True):
            if raw.strip():
                try:
                    yield line, json.loads(repaired(raw))
                except PARSE_ERRORS as error:
                    raise InputError(
                        f"{path}, line {line}: the JSON is broken. Export it again."
                    ) from error


def is_export(path: Path) -> bool:
    if format_of(path) != "json":
        return False
    for _, first in _values(path):
        return isinstance(first, dict) and isinstance(first.get("data"), dict)
    return True  # the export of a project in which nothing is done yet


def _tasks(path: Path, settings: VoteFile) -> Iterator[tuple[str, _Task]]:
    """Each task with its record's id. Label Studio's own `id` is only a row number."""
    for line, value in _values(path):
        try:
            task = _Task.model_validate(value)
        except ValidationError as error:
            raise InputError(
                f"{path}, line {line}: this is not a Label Studio task. Export the project as JSON."
            ) from error
        if "annotations" not in task.model_fields_set:
            raise InputError(
                f"{path} holds tasks without annotations. Use Label Studio's JSON export instead."
            )
        check_format(task.data.get("batch_format"), path)
        key = first_column(task.data, [settings.columns.id] if settings.columns.id else ID_HEADERS)
        if key is None or not isinstance(task.data[key], str | int):
            raise InputError(
                f"{path}, line {line}: the task's data has no exact record id. Name its key in "
                "`columns: {id: ...}`, and import ids into Label Studio as text."
            )
        yield str(task.data[key]).strip(), task


def read_export(path: Path, settings: VoteFile, tasks: Sequence[str]) -> pl.DataFrame:
    """The submitted votes. A suggestion that was submitted unchanged is the model's vote."""
    exported = list(_tasks(path, settings))
    # Where people shared a file's tasks, its one name no longer says who voted.
    shared = {
        task.data.get("assigned_to")
        for _, task in exported
        if len({a.user for a in task.submitted}) > 1
    }
    votes = []
    for id, task in exported:
        assigned_to = task.data.get("assigned_to")
        name = None if assigned_to in shared else assigned_to or settings.annotator
        codebooks = task.codebooks
        for annotation in task.submitted:
            for control, (value, suggested) in annotation.answers(codebooks).items():
                voter = (
                    (SUGGESTIONS, "llm")
                    if suggested
                    else (str(name or annotation.user), settings.by)
                )
                votes.append((id, control, *voter, value, codebooks.get(control), annotation.note))
    return _with_tasks(pl.DataFrame(votes, VOTES, orient="row"), settings, tasks, path)


def _typed(value: object) -> str:
    if isinstance(value, list):
        return str(value[0]) if len(value) == 1 else json.dumps(value, ensure_ascii=False)
    return str(value)


def _with_tasks(
    votes: pl.DataFrame, settings: VoteFile, tasks: Sequence[str], path: Path
) -> pl.DataFrame:
    """Controls are matched to tasks by name; a project's only control needs no matching name."""
    controls = votes["task"].unique().sort().to_list()
    meant = {c: task for c in controls if (task := find_column(tasks, c))}
    if chosen := settings.columns.label:
        meant = {c: only_task(settings, tasks, str(path)) for c in controls if c == chosen}
    elif not meant and len(controls) == 1:
        meant = {controls[0]: only_task(settings, tasks, str(path))}
    if controls and not meant:
        raise InputError(
            f"{path}: none of the controls {', '.join(controls)} is named after a task. Choose "
            "one with `columns: {label: ...}`."
        )
    return votes.filter(pl.col("task").is_in(list(meant))).with_columns(
        pl.col("task").replace(meant)
    )
