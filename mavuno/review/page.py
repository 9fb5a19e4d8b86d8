"""The offline page: one HTML file that needs no network and shows all text as text."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from html import escape
from pathlib import Path
from secrets import token_hex
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mavuno.errors import InputError
from mavuno.io.overrides import Overrides, no_overrides, read_sheet, rulings_in
from mavuno.io.overrides_editing import draft_for_page, holds_free_text
from mavuno.review import lists
from mavuno.review.layout import column_styles, embedded, tags_in, with_changes
from mavuno.review.report import Report
from mavuno.review.run import PipelineRun
from mavuno.review.verdict import judge
from mavuno.runtime.atomic import replacing
from mavuno.runtime.blocks import TaggedText, cell_text
from mavuno.runtime.workspace import Workspace

_FOLDER = Path(__file__).parent
_LISTS = "review-lists"
_DRAFT = "private-rulings.js"
_MOST_DRAFTED_LINES = 20_000


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([_FOLDER / "templates", _FOLDER / "static"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=cell_text,
        styles=column_styles,
        tags=tags_in,
        with_changes=with_changes,
        embedded=embedded,
        kind=lambda block: type(block).__name__,
        words=lambda name: name.replace("_", " "),
    )
    environment.tests["tagged"] = lambda cell: isinstance(cell, TaggedText)
    environment.globals.update(file_name=lists.file_name, table_file=lists.table_file)
    return environment


@cache
def scripted(*names: str) -> dict[str, str]:
    """A page's script, and a policy under which nothing else runs or is fetched."""
    script = "".join((_FOLDER / "static" / name).read_text(encoding="utf-8") for name in names)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'"
    return {"script": script, "policy": f"{policy}; script-src 'sha256-{digest}'"}


def verdict_context(report: Report, overrides: Overrides) -> dict[str, Any]:
    issues = report.issues(overrides)
    verdict = judge(report.run, issues)
    return {"report": report, "run": report.run, "issues": issues, "verdict": verdict}


def render(report: Report, lists_folder: str, **rulings: Any) -> str:
    """The page, with links to the CSV files in `lists_folder` beside it."""
    overrides = rulings.pop("overrides", None) or no_overrides()
    context = verdict_context(report, overrides) | scripted("page.js", "offline.js")
    context |= {"draft": None, "draft_file": None, "nonce": (nonce := token_hex(16))} | rulings
    context["policy"] += f" 'nonce-{nonce}'"
    sample = partial(lists.sample, report)
    page = templates().get_template("report.html")
    return page.render(context, live=False, sample=sample, lists_folder=lists_folder)


def _rulings(path: Path, draft_file: Path) -> dict[str, Any]:
    """The overrides, and the draft of their file that the page's buttons add to.

    The page gets shared, so a draft with masked names or notes stays behind in a file of its own.
    """
    draft_file.unlink(missing_ok=True)
    try:
        sheet = read_sheet(path)
        rulings: dict[str, Any] = {"overrides": rulings_in(sheet, path)}
    except InputError:
        return {}  # the curate stage names the slip; until it is mended, the page has no buttons
    if len(sheet.lines) > _MOST_DRAFTED_LINES:
        return rulings
    if not holds_free_text(sheet):
        return rulings | {"draft": draft_for_page(sheet)}
    with replacing(draft_file) as aside:
        aside.write_text(f"window.privateDraft = {json.dumps(draft_for_page(sheet))};")
    return rulings | {"draft_file": draft_file.name}


def write_review(run: PipelineRun, workspace: Workspace) -> None:
    """Write the page to `workspace.review_page`, with its lists beside it."""
    run.save(workspace)
    report = Report(run, workspace)
    rulings = _rulings(run.overrides, workspace.work / _DRAFT) if run.overrides else {}
    with replacing(workspace.review_page) as aside, ThreadPoolExecutor(1) as pool:
        listed = pool.submit(lists.write_lists, report, workspace.work / _LISTS)
        aside.write_text(render(report, _LISTS, **rulings), encoding="utf-8")
        listed.result()


def framed(html: str) -> str:
    """The page for a notebook. In a frame of its own, its styles and script reach nothing else."""
    return (
        f'<iframe srcdoc="{escape(html)}" sandbox="allow-scripts allow-downloads" '
        'title="Review report" style="width: 100%; height: 45rem; border: 0"></iframe>'
    )


@dataclass(frozen=True)
class ReportPage:
    """A written report, which displays itself in a notebook."""

    path: Path

    def _repr_html_(self) -> str:
        return framed(self.path.read_text(encoding="utf-8"))
