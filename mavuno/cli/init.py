"""`mavuno init`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from mavuno.errors import InputError


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the project.")],
    template: Annotated[
        Literal["tweets", "survey"] | None,
        typer.Option(help="The sample to start from. Default: tweets."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Draft the recipe from your export or dump."),
    ] = None,
) -> None:
    """Start a project, from a sample or from your own file."""
    from mavuno.collect.init import scaffold

    if file and template:
        raise InputError("Give --template or --from, not both: a file's kind is recognised.")
    if file:
        written = scaffold.from_file(folder, file)
    else:
        written = scaffold.from_template(folder, template or "tweets")
    typer.echo(f"Wrote {', '.join(written)} in {folder}.")
    first = "Confirm the proposals in recipe.yaml, then" if file else "Next"
    typer.echo(f"{first}: cd {shlex.quote(str(folder))} && make collect curate release")
