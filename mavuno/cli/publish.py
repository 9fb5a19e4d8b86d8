"""`mavuno publish`, the only command that uploads."""

from typing import Annotated, Literal

import typer

from mavuno.cli.common import RecipeFile, open_project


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
    project = open_project(recipe)
    project.publish(repo, public=public, gated=gated, dry_run=dry_run, tell=typer.echo)
