"""`mavuno predict`."""

from pathlib import Path
from typing import Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project
from mavuno.errors import InputError


def predict(
    recipe: RecipeFile,
    file: Annotated[Path, typer.Argument(help="A table of texts, a survey export or a dump.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    model: Annotated[
        str | None, typer.Option(help="Default: for each task, the best on validation.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The text's header, if it is unusual.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Add each label's score.")] = False,
) -> None:
    """Write the file's rows with a column of predicted labels for each task."""
    from mavuno import pipeline
    from mavuno.runtime.spreadsheets import write_csv
    from mavuno.settings import paths_in
    from mavuno.train.predict import Predictor
    from mavuno.train.predict_input import Sheet

    project = open_project(recipe)
    settings, workspace = project.recipe, project.workspace
    if output.suffix.lower() != ".csv" or output.is_dir():
        raise InputError(f"The output is a CSV file, so {output} cannot be it. Try OUT.csv.")
    inputs = [file, *paths_in(settings.model_dump())]
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input, and would be overwritten. Name another file.")
    given = Sheet.read(file, settings, column, sheet)
    with workspace.opened():
        pipeline.run(settings, workspace, "train")
        predictor = Predictor.open(settings, workspace, model, scores)
        write_csv(predictor.labelled(given), output)
    typer.echo(f"Wrote {given.cells.height:,} rows to {output} ({predictor.credits}).")
