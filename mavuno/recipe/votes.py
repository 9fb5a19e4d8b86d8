"""The recipe's `votes`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from mavuno.settings import RecipePath, Settings
from mavuno.tasks import VoteKind

if TYPE_CHECKING:
    from mavuno.recipe import Recipe


class VoteColumns(Settings):
    """Headers of a vote file, where they are not recognised."""

    id: str | None = None
    """The record's id."""
    annotator: str | None = None
    """Who voted."""
    label: str | None = None
    """The vote."""
    task: str | None = None
    """The task that the row votes on."""
    kind: str | None = None
    """A column that says `human` or `llm` on each row, in place of `by`."""


class VoteFile(Settings):
    """A table, workbook or Label Studio export that holds votes."""

    path: RecipePath
    """A file, folder or glob."""
    by: VoteKind = "unstated"
    """Who voted."""
    task: str | None = None
    """The task, where the file does not name it and the recipe has several."""
    annotator: str | None = None
    """The voter, where no column names one. Left out, it is the sheet's or the file's name."""
    annotators: list[str] = []
    """For a wide table: the columns that each hold one annotator's votes."""
    sheets: list[str] = []
    """The sheets to read. Left out, every sheet with an id column."""
    encoding: str | None = None
    """The file's encoding, such as windows-1252, if it is not UTF-8."""
    columns: VoteColumns = VoteColumns()
    """Headers that are not recognised."""


class VoteSettings(Settings):
    """Votes that are not columns of a source."""

    files: list[VoteFile] = []
    """Long or wide tables, workbooks with a sheet per annotator, and Label Studio exports."""
    batches: RecipePath = Path("annotations/{name}/filled")
    """The folder that filled batches are dropped into. Its votes count as human."""

    def check_against(self, recipe: Recipe) -> None:
        for index, file in enumerate(self.files):
            recipe.check_tasks([file.task or None], f"votes.files[{index}].task")
