"""What the last run did. The page and the app both start from it."""

import os
import shlex
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Self

from pydantic import Field

from mavuno.runtime.atomic import replacing
from mavuno.runtime.fingerprints import content_hash
from mavuno.runtime.summary import Facts
from mavuno.runtime.workspace import Workspace

_NOTICE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{0}</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 1rem/1.5 system-ui; max-width: 44rem; margin: 4rem auto; padding: 0 1rem">
<h1>{0}</h1><p>{1}</p><p style="white-space: pre-wrap">{2}</p>
<p>The report returns when a run ends.</p></body></html>"""


def overrides_hash(path: Path) -> str:
    return content_hash(path) if path.is_file() else ""


class Failure(Facts):
    """Why a run has no result for a stage, or for any if the recipe is at fault."""

    stage: str | None = None
    headline: str = "Failed"
    message: str


class PipelineRun(Facts):
    title: str
    version: str | None = None  # an audit has none
    finished: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    pipeline: list[str]  # every stage that a whole run has
    stages: list[str]  # those whose results are current
    failure: Failure | None = None
    recipe_file: Path | None = None
    repo: str | None = None  # where the recipe publishes
    overrides: Path | None = None
    overrides_hash: str = ""  # of the file as the run found it

    @staticmethod
    def path(workspace: Workspace) -> Path:
        return workspace.work / "review.json"

    @classmethod
    def load(cls, workspace: Workspace) -> Self:
        return cls.model_validate_json(cls.path(workspace).read_bytes())

    def save(self, workspace: Workspace) -> None:
        with replacing(self.path(workspace)) as aside:
            aside.write_text(self.model_dump_json(), encoding="utf-8")

    def ended(self, stages: list[str], failure: Failure | None) -> Self:
        outcome = {"stages": stages, "failure": failure}
        return self.model_validate(self.model_dump(exclude={"finished"}) | outcome)

    def withdraw_page(self, workspace: Workspace) -> None:
        """Put the failure alone in the page's place. This is quick, and reads no stage's files."""
        assert self.failure
        self.save(workspace)
        parts = (self.failure.headline, self.date, self.failure.message)
        with replacing(workspace.review_page) as aside:
            aside.write_text(_NOTICE.format(*map(escape, parts)), encoding="utf-8")

    @property
    def date(self) -> str:
        return f"{self.finished.day} {self.finished:%B %Y, %H:%M %Z}"

    @property
    def reached(self) -> str:
        return (self.failure and self.failure.stage) or (self.stages or self.pipeline[:1])[-1]

    @property
    def overrides_place(self) -> str:
        return os.path.relpath(self.overrides) if self.overrides else ""

    @property
    def recipe_argument(self) -> str:
        return shlex.quote(os.path.relpath(self.recipe_file)) if self.recipe_file else "RECIPE"
