"""A run's report, gathered from the stages' folders for the page or the app."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from mavuno.io.overrides import Overrides
from mavuno.review import verdict
from mavuno.review.records import Records
from mavuno.review.run import PipelineRun
from mavuno.runtime.blocks import Section, read_report
from mavuno.runtime.handover import Collected, Curated
from mavuno.runtime.summary import Finding, Summary
from mavuno.runtime.workspace import Workspace

_STATES = ("stop", "decide", "warn", "settled", "note")


@dataclass(frozen=True)
class Chapter:
    """One stage's part of the report."""

    stage: str
    summary: Summary
    folder: Path  # holds its figures
    sections: list[Section]


class Report:
    def __init__(self, run: PipelineRun, workspace: Workspace) -> None:
        self.run, self.records = run, Records(workspace, run.stages)
        self.chapters = [
            Chapter(
                stage,
                workspace.summary(stage, Summary),
                workspace.folder(stage),
                read_report(workspace.folder(stage), public=False),
            )
            for stage in run.stages
        ]

    @property
    def released(self) -> bool:
        return "release" in self.run.stages and not self.chapters[-1].summary.stops

    @cached_property
    def funnel(self) -> list[verdict.FunnelStep]:
        if "curate" not in self.run.stages:
            return []
        steps = list(self.records.workspace.summary("curate", Curated).removed)
        unreadable = self.records.workspace.summary("collect", Collected).quarantined
        return verdict.funnel(self.records, steps, self.released, unreadable)

    @cached_property
    def _findings(self) -> list[tuple[str, Finding, pl.Series | None]]:
        return [
            (chapter.stage, finding, verdict.listed_ids(self.records, chapter.stage, finding))
            for chapter in self.chapters
            for finding in chapter.summary.findings
        ]

    def finding_with(self, listing: str | None) -> Finding | None:
        """The finding whose rows are this list, named as STAGE/LIST."""
        own = (f for stage, f, _ in self._findings if listing == f"{stage}/{f.listing}")
        return next(own, None)

    def issues(self, overrides: Overrides) -> list[verdict.Issue]:
        """Every finding as these rulings leave it, the most pressing first."""
        issues = [verdict.issue_of(*found, overrides) for found in self._findings]
        return sorted(issues, key=lambda issue: _STATES.index(issue.state))
