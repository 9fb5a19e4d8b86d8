"""`mavuno predict`."""

from pathlib import Path
from typing import Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project


def predict(
    recipe: RecipeFile,
    file: Annotated[Path, typer.Argument(help="A table of texts, a survey export or a dump.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="A .csv for spreadsheets, or a .parquet, which keeps texts exactly.",
        ),
    ],
    model: Annotated[
        str | None, typer.Option(help="Default: for each task, the best on validation.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The text's header, if it is unusual.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The file's, if it is not UTF-8.")] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Add each label's score.")] = False,
) -> None:
    """Write the file's rows with a column of predicted labels for each task."""
    project = open_project(recipe)
    rows, models = project.predict_file(
        file, output, model=model, scores=scores, column=column, sheet=sheet, encoding=encoding
    )
    typer.echo(f"Wrote {rows:,} rows to {output} ({models}).")
