"""Arguments that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mavuno.recipe import Recipe
    from mavuno.runtime.workspace import Workspace

RecipeFile = Annotated[Path, typer.Argument(metavar="RECIPE", help="The dataset's YAML file.")]


def open_recipe(path: Path) -> tuple[Recipe, Workspace]:
    """The validated recipe, and its folders under the current one."""
    from mavuno.recipe import load_recipe
    from mavuno.runtime.workspace import Workspace

    recipe = load_recipe(path)
    return recipe, Workspace(Path.cwd(), recipe.name)
