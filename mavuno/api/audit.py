"""The review report for existing dataset files or DataFrames, with no recipe."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import polars as pl

from mavuno import pipeline
from mavuno.collect.init.proposal import for_an_audit
from mavuno.collect.init.roles import propose
from mavuno.collect.named_splits import named_split
from mavuno.curate.summary import CurateSummary, Overlap
from mavuno.errors import CheckFailed, InputError
from mavuno.io.files.frames import is_frame, write_frame
from mavuno.io.files.posts import data_files
from mavuno.io.overrides import no_overrides
from mavuno.recipe import parse_recipe
from mavuno.recipe.sources import NO_SPLIT, default_name
from mavuno.review.lists import file_name, list_files
from mavuno.review.page import framed, render
from mavuno.review.report import Report
from mavuno.review.run import PipelineRun
from mavuno.review.verdict import judge
from mavuno.runtime.atomic import replacing
from mavuno.runtime.listings import DUPLICATES
from mavuno.runtime.progress import say
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.summary import Finding
from mavuno.runtime.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_NAMES_IN_TITLE = 3
_STAGES = ["collect", "curate"]
_LEAKS = "test-in-train"
_LISTS = "audit-lists"
_ROW = ["id", "file", "line", "text"]


@dataclass(frozen=True)
class AuditResult:
    """What an audit found. It displays its page in a notebook, and its texts are redacted."""

    verdict: str
    html: str = field(repr=False)
    _findings: pl.DataFrame = field(repr=False)
    _overlaps: pl.DataFrame = field(repr=False)
    _lists: dict[str, pl.DataFrame] = field(repr=False)  # by the name of the CSV file

    @property
    def failures(self) -> list[str]:
        """The findings that make `mavuno audit` exit with 1, such as test rows in train."""
        return self._findings.filter(level="stop")["message"].to_list()

    @property
    def findings(self) -> pd.DataFrame:
        """One row for each finding: `level` (stop, decide, warn or note), `stage` and `message`."""
        return self._findings.to_pandas()

    @property
    def overlap(self) -> pd.DataFrame:
        """For each pair of files or splits, how many rows of one recur in the other."""
        return self._overlaps.to_pandas()

    @property
    def leaks(self) -> pd.DataFrame:
        """Each row that is also in an earlier split, and its closest row there (`duplicate_id`)."""
        columns = [
            "split",
            "duplicate_split",
            "similarity",
            *(f"duplicate_{name}" for name in _ROW),
        ]
        return self._list(columns, _LEAKS, "validation-overlap")

    @property
    def duplicates(self) -> pd.DataFrame:
        """Every row that has an exact or near duplicate. Duplicates share a `group`."""
        return self._list(["group", "kept"], "duplicates")

    @property
    def conflicts(self) -> pd.DataFrame:
        """The rows whose copies were labelled differently."""
        return self._list(["reason"], "label-conflicts")

    @property
    def removed(self) -> pd.DataFrame:
        """The rows that curation would remove."""
        return self._list(["step", "reason", "value"], "removed")

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows that curation would flag and keep."""
        return self._list(["step", "reason", "value"], "flagged")

    @property
    def personal_data(self) -> pd.DataFrame:
        """The rows that hold personal data, with its kinds as their `reason`."""
        return self._list(["reason"], "personal-data")

    def _list(self, columns: list[str], *names: str) -> pd.DataFrame:
        files = [file_name("curate", name) for name in names]
        found = [self._lists[file].select(_ROW + columns) for file in files if file in self._lists]
        return pl.concat(found or [pl.DataFrame(schema=_ROW + columns)]).to_pandas()

    def save(self, page: str | PathLike[str] = "audit.html") -> Path:
        """Write the page, and its lists as CSV files in a folder beside it."""
        page = check_page_name(Path(page))
        folder = page.with_name(f"{page.stem}-lists")
        for stage in _STAGES:  # an earlier audit's lists, and no file of the user's
            for stale in folder.glob(file_name(stage, "*")):
                stale.unlink()
        for name, rows in self._lists.items():
            write_csv(rows, folder / name)
        html = self.html.replace(f'href="{_LISTS}/', f'href="{quote(folder.name)}/')
        with replacing(page) as aside:
            aside.write_text(html, encoding="utf-8")
        return page

    def _repr_html_(self) -> str:
        return framed(self.html)


def check_page_name(page: Path) -> Path:
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise InputError(f"{page} is not the name of a page. Use one such as audit.html.")
    return page


def audit(data: Any, *, text: str | None = None, encoding: str | None = None) -> AuditResult:
    """Find leaks between splits, duplicates, conflicting labels and personal data.

    `data` is a file, folder or DataFrame, a list of them, or a dict of them by split, such as
    `{"train": train, "test": test}` or a `datasets.DatasetDict`. Otherwise a file's split comes
    from its name or a column. `text` names the text's column, if it is misjudged, and
    `encoding` that of files that are not UTF-8. A DataFrame's `line` counts its rows from 1.
    Nothing is written until you call `save`.
    """
    with TemporaryDirectory(prefix="mavuno-audit-") as scratch:
        folder = Path(scratch)
        files = _files(data, folder)
        recipe = parse_recipe(_recipe(files, text, encoding), folder, "The audit's recipe")
        workspace = Workspace(folder, recipe.name)
        try:
            pipeline.run(recipe, workspace, "curate", pipeline.Options(writes_review=False))
        except CheckFailed:  # the summaries say what stopped it
            if not workspace.folder("collect").exists():
                raise
        ran = [stage for stage in _STAGES if workspace.folder(stage).exists()]
        run = PipelineRun(title=_title(list(files)), pipeline=_STAGES, stages=ran)
        return _result(Report(run, workspace), workspace)


def _files(data: Any, folder: Path) -> dict[Path, str | None]:
    """Each file with the split that was given for it. A DataFrame is written into `folder`."""
    several = data if isinstance(data, list | tuple) else [data]
    named = list(data.items()) if isinstance(data, Mapping) else [(None, each) for each in several]
    files: dict[Path, tuple[Path, str | None]] = {}
    for number, (key, each) in enumerate(named, start=1):
        name = re.sub(r"\W+", "-", str(key)) if key is not None else f"data-{number}"
        if isinstance(each, str | PathLike):
            found = data_files(Path(each).expanduser())
        elif is_frame(each) or hasattr(each, "to_pandas"):
            found = [folder / str(number) / f"{name}.parquet"]
            write_frame(each if is_frame(each) else each.to_pandas(), found[0])
        else:
            raise InputError(f"audit takes files and DataFrames, not {type(each).__name__}.")
        files |= {file.resolve(): (file.absolute(), named_split(Path(name))) for file in found}
    if not files:
        raise InputError("There is nothing to audit. Give at least one file or DataFrame.")
    return dict(files.values())


def _result(report: Report, workspace: Workspace) -> AuditResult:
    overlaps: list[Overlap] = []
    if "curate" in report.run.stages:
        summary = workspace.summary("curate", CurateSummary)
        overlaps = summary.overlaps
        report.chapters[-1].summary.findings = _findings(summary) + _unplaced(report, overlaps)
    issues = report.issues(no_overrides())
    findings = [(issue.state, issue.stage, issue.finding.message) for issue in issues]
    return AuditResult(
        judge(report.run, issues).headline,
        render(report, _LISTS),
        pl.DataFrame(
            findings, dict.fromkeys(["level", "stage", "message"], pl.String), orient="row"
        ),
        pl.DataFrame([pair.model_dump() for pair in overlaps], list(Overlap.model_fields)),
        {file.name: file.rows() for file in list_files(report)},
    )


def _findings(summary: CurateSummary) -> list[Finding]:
    """A release would keep leaks out of train and redact the text. These files have both."""
    findings = [
        finding.model_copy(update={"level": "stop"}) if finding.listing == _LEAKS else finding
        for finding in summary.findings
    ]
    found = [
        f"{kind} {rows:,}" for kind, (rows, _) in summary.personal_data.items() if kind != "url"
    ]
    if found:
        message = f"Rows of the files that hold personal data, by kind: {', '.join(found)}."
        listing = "personal-data" if summary.listed["personal-data"] else None
        findings.append(
            Finding(level="warn", message=message, needs_decision=True, listing=listing)
        )
        say(f"{'':<9}warning: {message}", style="yellow")
    return findings


def _unplaced(report: Report, overlaps: list[Overlap]) -> list[Finding]:
    """Shared rows may be a leak, when nothing says which split their file is."""
    splits = report.records.collected().group_by("source").agg(pl.col("official_split").count())
    unsplit = set(splits.filter(official_split=0).collect()["source"])
    for pair in overlaps:  # the largest first
        if pair.duplicates and (names := sorted(unsplit & {pair.part, pair.other})):
            message = (
                f"Rows of {pair.part} that are also in {pair.other}: {pair.duplicates:,}. The "
                f"split of {' and '.join(names)} is unknown, so they may be a leak. To check, put "
                "train, dev or test in each name."
            )
            say(f"{'':<9}warning: {message}", style="yellow")
            return [Finding(level="warn", message=message, needs_decision=True, listing=DUPLICATES)]
    return []


def _recipe(
    files: dict[Path, str | None], text_column: str | None, encoding: str | None
) -> dict[str, Any]:
    """What `mavuno init --from` would draft for each file, with splits read from their names."""
    sources: list[dict[str, Any]] = []
    tasks: dict[str, Any] = {}
    for file, name in zip(files, _names(list(files)), strict=True):
        proposal = propose(file, text_column, encoding)
        proposal.decide(for_an_audit)
        source: dict[str, Any] = proposal.source | {"name": name, "path": file, "minors": "release"}
        source["split"] = NO_SPLIT if proposal.has_splits else files[file] or named_split(file)
        sources.append(source)
        tasks = proposal.tasks | tasks
    unreleased = {"name": "audit", "version": "0.0.0", "license": "unknown"}
    return unreleased | {"sources": sources, "tasks": tasks}


def _names(files: list[Path]) -> list[str]:
    """The shortest names that tell the files apart."""
    candidates = (
        [default_name(file.name) for file in files],
        [file.name for file in files],
        [f"{file.parent.name} {default_name(file.name)}" for file in files],
        [f"{number} {file.name}" for number, file in enumerate(files, start=1)],
    )
    names = next(names for names in candidates if len(set(names)) == len(files))
    return [name.replace("\\", " ") for name in names]


def _title(files: list[Path]) -> str:
    names = ", ".join(file.name for file in files[:_NAMES_IN_TITLE])
    more = len(files) - _NAMES_IN_TITLE
    return f"{names} and {more} more" if more > 0 else names
