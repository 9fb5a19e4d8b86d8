"""`mavuno themes`."""

from typing import Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project


def themes(
    recipe: RecipeFile,
    question: Annotated[str | None, typer.Option(help="The survey's open question.")] = None,
    count: Annotated[int, typer.Option(min=2, max=50, help="How many themes to propose.")] = 8,
    llm: Annotated[
        bool, typer.Option(help="Let the recipe's LLM name them, from its budget.")
    ] = True,
) -> None:
    """Propose a first codebook, as recipe text to edit."""
    from mavuno.label.theme_names import recipe_text

    typer.echo(recipe_text(open_project(recipe).themes(question, count, name=llm)))
