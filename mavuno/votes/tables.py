"""Votes in a table: long, wide, or one annotator's own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.headers import find_column, first_column, header_key, require_column, shown
from mavuno.io.files.rows import Rows
from mavuno.recipe.votes import VoteFile
from mavuno.tasks import VoteKind

ID_HEADERS = ("record_id", "tweet_id", "post_id", "text_id", "item_id", "id", "item")
_PLAINLY_VOTES = ("label", "labels", "vote", "annotation")
LABEL_HEADERS = (*_PLAINLY_VOTES, "value", "score", "answer")
_HEADERS = {
    "id": ID_HEADERS,
    "label": LABEL_HEADERS,
    "annotator": (
        *("annotator", "annotator_id", "annotator_name", "rater", "coder"),
        *("worker", "worker_id", "labeller", "labeler", "model"),
    ),
    "task": ("task",),
    "kind": ("kind",),
}
# A header such as sentiment_notes goes with the votes, and is not an annotator.
_REMARKS = {
    "note",
    "comment",
    "conf",
    "confidence",
    "reason",
    "probability",
    "score",
    "source",
    "id",
}
# A name that suggests a model's labels, or labels that are already merged.
MACHINE = re.compile(
    r"llm|gpt|gemini|llama|model|pred|final|gold|majority|consensus|merged|(?<![a-z])ai(?![a-z])",
    re.IGNORECASE,
)
_RUINED_ID = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]+$|^[0-9]{16,}\.0+$"


def known_headers(settings: VoteFile, tasks: Sequence[str]) -> list[str]:
    given = filter(None, settings.columns.model_dump().values())
    return [*given, *settings.annotators, *tasks, *(h for each in _HEADERS.values() for h in each)]


def only_task(settings: VoteFile, tasks: Sequence[str], place: str) -> str:
    """The task of votes that do not name theirs."""
    if settings.task is None and len(tasks) > 1:
        raise InputError(
            f"{place} does not say which task it votes on. Name the labels' column after one of "
            f"{', '.join(tasks)}, or give the file a `task` in the recipe."
        )
    return settings.task or tasks[0]


@dataclass(frozen=True)
class VoteTable:
    rows: Rows
    place: str
    voter: str | None  # whom the sheet or file is named after
    task: str | None  # the task that it is named after
    settings: VoteFile
    tasks: Sequence[str]

    @cached_property
    def _headers(self) -> list[str]:
        return self.rows.cells.columns

    def _column(self, field: str) -> str | None:
        if given := getattr(self.settings.columns, field):
            return require_column(self._headers, given, self.place)
        taken = [*self.settings.annotators, *(self.tasks if field != "label" else ())]
        others = [h for h in self._headers if header_key(h) not in map(header_key, taken)]
        return first_column(others, _HEADERS[field])

    @property
    def vote_columns(self) -> list[str]:
        return [column for column, *_ in self._vote_columns()]

    @property
    def key_columns(self) -> list[str | None]:
        return [self._column("id"), self._column("annotator")]

    def votes(self) -> pl.DataFrame:
        if {"annotation_id", "lead_time"} <= set(self._headers):
            raise InputError(
                f"{self.place} is a flattened Label Studio export, which does not mark skipped "
                "tasks or a model's suggestions. Export the project as JSON instead."
            )
        id_column = self._column("id")
        if id_column is None:
            raise InputError(
                f"{self.place} has no id column among: {', '.join(shown(self._headers))}. Name it "
                "in `columns: {id: ...}`, or list only the `sheets` that hold votes."
            )
        cells = self.rows.cells
        parts = [
            cells.select(
                id=cells[id_column],
                task=task,
                annotator=annotator,
                kind=self._kind,
                value=cells[column],
                line=self.rows.lines,
            ).drop_nulls("value")
            for column, task, annotator in self._vote_columns()
        ]
        if not parts:
            raise InputError(
                f"{self.place} has no column of labels among: {', '.join(shown(self._headers))}. "
                "Name one after its task, or give `columns: {label: ...}` or, for a column per "
                "annotator, `annotators: [...]`."
            )
        return self._checked(pl.concat(parts))

    def _vote_columns(self) -> Iterator[tuple[str, pl.Expr, pl.Expr]]:
        """Each column of votes, with its task and its annotator."""
        settings, label = self.settings, self._column("label")
        tasks = [settings.task] if settings.task else self.tasks
        named = {task: column for task in tasks if (column := find_column(self._headers, task))}
        if settings.annotators:
            for name in settings.annotators:
                yield require_column(self._headers, name, self.place), self._task(), pl.lit(name)
            return
        if label and settings.columns.label:
            yield label, self._task(), self._annotator()
            return
        long = self._column("annotator") and (named or label)
        wide = [] if long else list(self._wide_columns(tasks))
        # Beside other votes, `score` or `answer` is a confidence or a survey's text.
        if named or wide:
            others = [header for header in self._headers if header not in named.values()]
            label = first_column(others, _PLAINLY_VOTES)
        shapes = [list(named.values()), [label] if label else [], [column for column, *_ in wide]]
        machines = settings.by != "llm" and any(map(MACHINE.search, shapes[-1]))
        if machines or sum(map(bool, shapes)) > 1:
            columns = ", ".join(shown([column for shape in shapes for column in shape]))
            raise InputError(
                f"{self.place}: which of {columns} hold these votes? List them in `annotators`, "
                "or name one in `columns: {label: ...}`."
            )
        yield from wide
        if label:
            yield label, self._task(), self._annotator()
        for task, column in named.items():
            yield column, pl.lit(task), self._annotator()

    def _wide_columns(self, tasks: Sequence[str]) -> Iterator[tuple[str, pl.Expr, pl.Expr]]:
        """Columns such as sentiment_amina, or label_1 with the voter's name in annotator_1."""
        prefixes = sorted([*tasks, "label"], key=len, reverse=True)
        for column in self._headers:
            spaced = column.replace("_", " ").replace("-", " ").replace(".", " ")
            for prefix in prefixes:
                start, name = spaced[: len(prefix)], spaced[len(prefix) :]
                if header_key(start) != header_key(prefix):
                    continue
                if (name[:1] == " " or name.isdecimal()) and not _is_remark(name):
                    voter = find_column(self._headers, f"annotator{name}")
                    annotator = self._cells(voter) if voter else pl.lit(name.strip())
                    yield column, pl.lit(prefix) if prefix in tasks else self._task(), annotator
                break

    def _cells(self, column: str) -> pl.Expr:
        return _without_decimal_zero(pl.lit(self.rows.cells[column]))

    def _annotator(self) -> pl.Expr:
        if column := self._column("annotator"):
            return self._cells(column)
        if voter := self.settings.annotator or self.voter:
            return pl.lit(voter)
        raise InputError(
            f"{self.place} does not say who voted: its name and its folder's are both shared with "
            "other files. Add an `annotator` column, or list it with an `annotator` in the recipe."
        )

    def _task(self) -> pl.Expr:
        if (column := self._column("task")) and column != self._column("id"):
            typed = self.rows.cells[column]
            meant = {
                name: find_column(self.tasks, name) or name for name in typed.drop_nulls().unique()
            }
            return pl.lit(typed.replace(meant))
        known = self.settings.task or self.task
        return pl.lit(known or only_task(self.settings, self.tasks, self.place))

    @cached_property
    def _kind(self) -> pl.Expr:
        """Only the recipe can make a vote human, but a file may say that one is an LLM's."""
        column = self._column("kind")
        if column is None:
            return pl.lit(self.settings.by)
        typed = self._cells(column).str.to_lowercase()
        if self.settings.columns.kind:
            return typed
        by_machine = typed.str.contains(r"llm|gpt|model|machine|^ai$")
        return pl.when(by_machine).then(pl.lit("llm")).otherwise(pl.lit(self.settings.by))

    def _checked(self, votes: pl.DataFrame) -> pl.DataFrame:
        kind = pl.col("kind").fill_null("")
        faults = {
            "a vote has no id. Fill it in, or remove the row.": pl.col("id").is_null(),
            "a vote has no annotator. Fill in the name.": pl.col("annotator").is_null(),
            "a vote has no task. Fill it in.": pl.col("task").is_null(),
            "a spreadsheet has rounded this id. Go back to the original file, and import its id "
            "column as text.": pl.col("id").str.contains(_RUINED_ID),
            "the kind must be human, llm or unstated.": ~kind.is_in(get_args(VoteKind)),
        }
        for message, fault in faults.items():
            if (faulty := votes.filter(fault)).height:
                raise InputError(f"{self.place}, row {faulty['line'][0]}: {message}")
        if (unknown := votes.filter(~pl.col("task").is_in(self.tasks))).height:
            task = unknown["task"][0][:40]
            raise InputError(
                f"{self.place}, row {unknown['line'][0]}: the recipe has no task {task!r}. "
                + did_you_mean(task, self.tasks)
            )
        return votes.with_columns(_without_decimal_zero(pl.col("id").str.strip_prefix("'")))


def _is_remark(name: str) -> bool:
    word = name.strip().casefold()
    return not word or word.removesuffix("s") in _REMARKS


def _without_decimal_zero(cells: pl.Expr) -> pl.Expr:
    """pandas writes 69 as 69.0 in a column with gaps."""
    return cells.str.replace(r"^([0-9]+)\.0$", "$1")
