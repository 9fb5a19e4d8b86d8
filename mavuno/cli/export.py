"""`mavuno export`."""

from pathlib import Path
from typing import Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project


def export(
    recipe: RecipeFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv, .xlsx or .parquet file.")],
    source: Annotated[str | None, typer.Option(help="Default: every source.")] = None,
) -> None:
    """Write your own file's rows with their final labels. The result is private."""
    rows = len(open_project(recipe).export(output, source=source))
    typer.echo(f"Wrote {rows:,} rows to {output}. It holds every private column: do not share it.")
