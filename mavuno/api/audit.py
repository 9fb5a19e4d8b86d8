"""The review report for existing dataset files, with no recipe."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mavuno import pipeline
from mavuno.collect.init.proposal import propose
from mavuno.curate.summary import CurateSummary
from mavuno.errors import CheckFailed, InputError
from mavuno.io.files.posts import data_files
from mavuno.recipe import parse_recipe
from mavuno.recipe.sources import default_name
from mavuno.review.page import render
from mavuno.runtime.atomic import replacing
from mavuno.runtime.progress import say
from mavuno.runtime.summary import Finding, Summary
from mavuno.runtime.workspace import Workspace

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_NAMES_IN_TITLE = 3


def audit(paths: Sequence[Path], page: Path, text_column: str | None = None) -> dict[str, Summary]:
    """Collect and curate the files in a folder that is then deleted, and write the page."""
    found = {file.resolve(): file.absolute() for path in paths for file in data_files(path)}
    files = list(found.values())
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise InputError(f"--output {page} is not the name of a page. Use one such as audit.html.")
    with TemporaryDirectory(prefix="mavuno-audit-") as folder:
        recipe = parse_recipe(_recipe(files, text_column), Path(folder), "The audit's recipe")
        workspace = Workspace(Path(folder), recipe.name)
        with suppress(CheckFailed):  # the summaries say what stopped it
            pipeline.run(recipe, workspace, "curate")
        ran = [stage for stage in pipeline.STAGES if workspace.folder(stage.name).exists()]
        summaries = {stage.name: workspace.summary(stage.name, stage.summary) for stage in ran}
        if isinstance(curated := summaries.get("curate"), CurateSummary):
            _warn_of_personal_data(curated)
        subtitle = "Audit: what curation would do. The files were not changed"
        html = render(_title(files), subtitle, workspace, summaries)
    with replacing(page) as aside:
        aside.write_text(html, encoding="utf-8")
    return summaries


def _warn_of_personal_data(summary: CurateSummary) -> None:
    """Curation would redact it, but the audited files hold it as they are."""
    found = [
        f"{kind} {rows:,}" for kind, (rows, _) in summary.personal_data.items() if kind != "url"
    ]
    if found:
        message = f"Rows of the files that hold personal data, by kind: {', '.join(found)}."
        summary.findings.append(Finding(level="warn", message=message))
        say(f"{'':<9}warning: {message}", style="yellow")


def _recipe(files: list[Path], text_column: str | None) -> dict[str, Any]:
    """What `mavuno init --from` would draft for each file, with splits read from their names."""
    sources: list[dict[str, Any]] = []
    tasks: dict[str, Any] = {}
    for file, name in zip(files, _names(files), strict=True):
        proposal = propose(file)
        source: dict[str, Any] = proposal.source | {"name": name, "path": file}
        if "split" not in source.get("columns", {}):
            source["split"] = _split(file)
        if text_column and "survey" in source:
            source["survey"] |= {"questions": {"text": text_column}}
            proposal.tasks = {}
        elif text_column:
            others = {f: h for f, h in source.get("columns", {}).items() if h != text_column}
            source["columns"] = others | {"text": text_column}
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


def _split(file: Path) -> str | None:
    """The split that a file's name gives, as in swa_dev.tsv, or its folder's, as in dev/swa.csv."""
    named = {_SPLITS[word] for word in re.findall("[a-z]+", file.name.lower()) if word in _SPLITS}
    return named.pop() if len(named) == 1 else _SPLITS.get(file.parent.name.lower())


def _title(files: list[Path]) -> str:
    names = ", ".join(file.name for file in files[:_NAMES_IN_TITLE])
    more = len(files) - _NAMES_IN_TITLE
    return f"{names} and {more} more" if more > 0 else names
