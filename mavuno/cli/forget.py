"""`mavuno forget`."""

from contextlib import suppress
from typing import Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project
from mavuno.errors import CheckFailed, InputError


def forget(
    recipe: RecipeFile,
    post: Annotated[
        list[str] | None, typer.Option(help="A post's id or address, or a released row's id.")
    ] = None,
    author: Annotated[
        list[str] | None, typer.Option(help="A handle, profile address or account number.")
    ] = None,
    respondent: Annotated[
        list[str] | None, typer.Option(help="ID, SOURCE/ID, or a released row's respondent.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would go, and change nothing.")
    ] = False,
) -> None:
    """Remove posts or people for good, and keep them out of later runs. Options can repeat."""
    from mavuno import pipeline
    from mavuno.release.forget import erase, still_held
    from mavuno.release.subjects import Withdrawal, find_subjects
    from mavuno.runtime.progress import say

    if not (post or author or respondent):
        raise InputError("Name what to forget, with --post, --author or --respondent.")
    project = open_project(recipe)
    loaded, workspace = project.recipe, project.workspace
    with workspace.opened():
        with suppress(CheckFailed):  # a check that stops a release must not stop a withdrawal
            pipeline.run(loaded, workspace, "collect")
        request = Withdrawal(post or [], author or [], respondent or [])
        subjects = find_subjects(loaded, workspace, request)
        for argument in subjects.unmatched:
            say(f"warning: {argument} matches nothing collected so far. Check it.", style="yellow")
        typer.echo(
            f"Their records: {subjects.records:,}. Quotes and retweets: {subjects.copies:,}."
        )
        if dry_run:
            typer.echo("Nothing was changed.")
            return
        posts, answers = erase(workspace, subjects)
        typer.echo(
            f"Forgotten, and removed from the vault (stored posts: {posts:,}, LLM answers: "
            f"{answers:,}). The cache and the trained models are deleted."
        )
        if places := list(still_held(loaded, workspace, subjects.sources)):
            typer.echo("These still hold withdrawn records, and are yours to edit or delete:")
            typer.echo("\n".join(f"  {place}" for place in places))
