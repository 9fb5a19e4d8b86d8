"""What the last run did. The page and the app both start from it."""

import os
import shlex
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import Field

from mavuno.runtime.atomic import replacing
from mavuno.runtime.fingerprints import content_hash
from mavuno.runtime.summary import Facts
from mavuno.runtime.workspace import Workspace


def overrides_hash(path: Path) -> str:
    return content_hash(path) if path.is_file() else ""


class Failure(Facts):
    """An error that ended a stage before it had a result."""

    stage: str
    message: str


class Run(Facts):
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

    @property
    def reached(self) -> str:
        return self.failure.stage if self.failure else self.stages[-1]

    @property
    def overrides_place(self) -> str:
        return os.path.relpath(self.overrides) if self.overrides else ""

    @property
    def recipe_argument(self) -> str:
        return shlex.quote(os.path.relpath(self.recipe_file)) if self.recipe_file else "RECIPE"
