"""`mavuno forget`."""

from typing import Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project


def forget(
    recipe: RecipeFile,
    post: Annotated[
        list[str] | None, typer.Option(help="A post's id or address, or a released row's id.")
    ] = None,
    author: Annotated[
        list[str] | None,
        typer.Option(help="A handle, PLATFORM:HANDLE, profile address or account number."),
    ] = None,
    respondent: Annotated[
        list[str] | None, typer.Option(help="ID, SOURCE/ID, or a released row's respondent.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would go, and change nothing.")
    ] = False,
) -> None:
    """Remove posts or people for good, and keep them out of later runs. Options can repeat."""
    done = open_project(recipe).forget(
        posts=post or (), authors=author or (), respondents=respondent or (), dry_run=dry_run
    )
    typer.echo(f"Their records: {done.records:,}. Copies, quotes and retweets: {done.copies:,}.")
    if dry_run:
        typer.echo("Nothing was changed.")
        return
    typer.echo(
        f"Forgotten, and removed from the vault (stored posts: {done.stored_posts:,}, LLM answers: "
        f"{done.llm_answers:,}). The cache and the trained models are deleted."
    )
    if done.still_held:
        typer.echo("These still hold withdrawn records, and are yours to edit or delete:")
        typer.echo("\n".join(f"  {place}" for place in done.still_held))
