"""What the app knows between requests: the last run, the rulings, and how to undo them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from secrets import token_hex
from threading import RLock
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from mavuno.errors import InputError, MavunoError
from mavuno.io.overrides import Overrides, no_overrides, read_overrides
from mavuno.io.overrides_editing import CellChange, Ruling, undo_changes, write_rulings
from mavuno.review.index import RowIndex
from mavuno.review.report import Report
from mavuno.review.run import PipelineRun, overrides_hash
from mavuno.review.verdict import settled_ids

if TYPE_CHECKING:
    from mavuno.project import Project


@dataclass(frozen=True)
class Selection:
    rows: NDArray[np.int64]
    counts: dict[str, int]  # by status, and under "" for all, with the other filters applied
    total: int  # with the rows that have a ruling, which a queue leaves out
    listed: pl.DataFrame | None  # the stage's list that was asked for


class Session:
    """The overrides file is the only store, so a hand edit and another tab are seen at once."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.lock = RLock()  # a rerun replaces the files that every request reads
        self.overrides: Overrides = no_overrides()
        self.overrides_error = ""
        self._overrides_hash: str | None = None
        self._undoable: dict[str, list[CellChange]] = {}
        self.furthest = "curate"
        self._open(PipelineRun.load(project.workspace))

    def _open(self, run: PipelineRun) -> None:
        report = Report(run, self.project.workspace)
        self.report, self.index = report, RowIndex(report)
        self.furthest = max(self.furthest, run.reached, key=run.pipeline.index)

    def refresh(self) -> None:
        """Catch up with any run, here or in a terminal, and with any edit of the overrides."""
        if (run := PipelineRun.load(self.project.workspace)) != self.report.run:
            self._open(run)
        path = self.project.recipe.curate.overrides
        if (current := overrides_hash(path)) != self._overrides_hash:
            self._overrides_hash, self.overrides_error = current, ""
            try:
                self.overrides = read_overrides(path)
            except InputError as error:
                self.overrides, self.overrides_error = no_overrides(), str(error)

    @property
    def needs_rerun(self) -> bool:
        return self._overrides_hash != self.report.run.overrides_hash

    def select(self, query: Mapping[str, str]) -> Selection:
        index, listed = self.index, None
        mask = index.matching(query)
        if name := query.get("list"):
            listed = self._listing(name)
            mask &= index.mask_of(listed["row"])
        status = index.statuses.get(query.get("status", ""), True)
        total = int((mask & status).sum())
        if query.get("queue") or query.get("ruling") == "none":
            finding = self.report.finding_with(name) if query.get("queue") else None
            mask &= ~index.having_ids(settled_ids(self.overrides, finding))
        elif query.get("ruling") == "any":
            mask &= index.having_ids(self.overrides.rows["id"])
        counts = {name: int((mask & rows).sum()) for name, rows in index.statuses.items()}
        return Selection(
            np.flatnonzero(mask & status), {"": int(mask.sum())} | counts, total, listed
        )

    def _listing(self, name: str) -> pl.DataFrame:
        """`name` is looked up among the lists that exist, and never joined to a path."""
        for chapter in self.report.chapters:
            for file in chapter.folder.glob("listings/*.parquet"):
                if name == f"{chapter.stage}/{file.stem}":
                    listed = self.index.listing(chapter.stage, file.stem)
                    if "row" in listed.columns:
                        return listed
        return pl.DataFrame(schema={"row": pl.UInt32})  # a rerun has emptied it

    def rule(self, rulings: list[Ruling]) -> str | None:
        """Write the rulings. Returns what `undo` takes, or None if they changed nothing."""
        with self._writing():
            changes = write_rulings(self.project.recipe.curate.overrides, rulings)
        if not changes:
            return None
        self._undoable[key := token_hex(8)] = changes
        return key

    def undo(self, key: str) -> bool:
        with self._writing():
            undone = undo_changes(self.project.recipe.curate.overrides, self._undoable.get(key, []))
        self._undoable.pop(key, None)
        return bool(undone)

    def _writing(self) -> FileLock:
        return FileLock(self.project.workspace.work / "overrides.lock")  # a second app may be open

    def rerun(self) -> None:
        """Run again as far as before. `update` replays the vault, and never spends."""
        started = datetime.now().astimezone()
        try:
            self.project.update(self.furthest)
        except MavunoError:
            workspace = self.project.workspace
            if (
                not PipelineRun.path(workspace).exists()
                or PipelineRun.load(workspace).finished < started
            ):
                raise  # no new report says what went wrong
        self.refresh()
