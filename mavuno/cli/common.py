"""Arguments that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from mavuno.project import Project

RecipeFile = Annotated[Path, typer.Argument(metavar="RECIPE", help="The dataset's YAML file.")]


def open_project(path: Path, **options: Any) -> Project:
    from mavuno.project import Project

    return Project(path, **options)
