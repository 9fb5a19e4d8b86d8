"""`mavuno publish`, the only command that uploads."""

import re
from typing import Annotated, Literal

import typer

from mavuno.cli.common import RecipeFile, open_project
from mavuno.errors import InputError


def publish(
    recipe: RecipeFile,
    repo: Annotated[
        str | None, typer.Option(metavar="OWNER/NAME", help="Default: the recipe's release.repo.")
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Let anyone see it. Without this it is private.")
    ] = False,
    gated: Annotated[
        Literal["auto", "manual"] | None,
        typer.Option(help="Make users ask for access, granted at once or by you."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and list the files, and send nothing.")
    ] = False,
) -> None:
    """Upload the recipe's released version to the Hugging Face Hub, check it and tag it."""
    from mavuno.recipe.release import REPO_PATTERN
    from mavuno.release import publish as publishing

    project = open_project(recipe)
    settings, workspace = project.recipe, project.workspace
    repo = repo or settings.release.repo
    if not repo or not re.fullmatch(REPO_PATTERN, repo):
        raise InputError(
            "Name the Hub repository: --repo OWNER/NAME, or release.repo in the recipe."
        )
    request = publishing.Upload(settings.version, repo, public, gated)
    with workspace.opened():
        for line in (publishing.dry_run if dry_run else publishing.publish)(workspace, request):
            typer.echo(line)
