"""Writes the review report: one HTML file that needs no network and shows all text as text."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from html import escape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mavuno.recipe import Recipe
from mavuno.review.layout import column_styles, embedded, tags_in
from mavuno.runtime.atomic import replacing
from mavuno.runtime.blocks import Section, TaggedText, cell_text, read_report
from mavuno.runtime.summary import Finding, Summary
from mavuno.runtime.workspace import Workspace

_ASSETS = Path(__file__).parent
_LEVELS = ("stop", "warn", "note")


@dataclass(frozen=True)
class Chapter:
    """One stage's part of the page."""

    stage: str
    headline: str
    folder: Path  # holds its figures
    sections: list[Section]


def write_review(recipe: Recipe, workspace: Workspace, summaries: dict[str, Summary]) -> None:
    """Render the current stages' summaries, in order, to `workspace.review_page`."""
    subtitle = f"Review of version {recipe.version}"
    page = render(recipe.name, subtitle, workspace, summaries, recipe.curate.overrides.name)
    with replacing(workspace.review_page) as aside:
        aside.write_text(page, encoding="utf-8")


def render(
    title: str,
    subtitle: str,
    workspace: Workspace,
    summaries: Mapping[str, Summary],
    overrides_file: str | None = None,
) -> str:
    """The page. With an `overrides_file`, rows get buttons that draft lines for it."""
    chapters = [_chapter(stage, summary, workspace) for stage, summary in summaries.items()]
    findings = [(stage, f) for stage, summary in summaries.items() for f in summary.findings]
    findings.sort(key=lambda found: _LEVELS.index(found[1].level))
    script = (_ASSETS / "page.js").read_text(encoding="utf-8")
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=cell_text,
        styles=column_styles,
        tags=tags_in,
        embedded=embedded,
        kind=lambda block: type(block).__name__,
    )
    environment.tests["tagged"] = lambda cell: isinstance(cell, TaggedText)
    return environment.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        verdict=_verdict([finding for _, finding in findings]),
        findings=findings,
        opened=[stage for stage, f in findings if f.level == "stop"] or [_latest(chapters)],
        funnel=None,
        chapters=chapters,
        overrides_file=overrides_file,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _chapter(stage: str, summary: Summary, workspace: Workspace) -> Chapter:
    sections = read_report(workspace.folder(stage), public=False)
    return Chapter(stage, summary.headline, workspace.folder(stage), sections)


def _latest(chapters: list[Chapter]) -> str | None:
    """The last stage that ran is the one being worked on, so the others start folded."""
    return next((chapter.stage for chapter in reversed(chapters) if chapter.sections), None)


def _verdict(findings: list[Finding]) -> tuple[str, str]:
    stops, warnings = (sum(f.level == level for f in findings) for level in ("stop", "warn"))
    if stops:
        return (
            "stop",
            f"Stopped: {stops} {'problem needs' if stops == 1 else 'problems need'} a fix",
        )
    if warnings:
        return (
            "warn",
            f"Passed, with {warnings} {'warning' if warnings == 1 else 'warnings'} to read",
        )
    return "pass", "Passed, with no warnings"


@dataclass(frozen=True)
class Page:
    """A written report, which displays itself in a notebook."""

    path: Path

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles and script cannot reach the notebook.
        content = escape(self.path.read_text(encoding="utf-8"))
        return (
            f'<iframe srcdoc="{content}" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 45rem; border: 0"></iframe>'
        )
