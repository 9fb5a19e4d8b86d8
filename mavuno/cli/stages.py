"""One command per stage, and `review`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from mavuno.cli.common import RecipeFile, open_project

Workers = Annotated[int | None, typer.Option(min=1, help="Local processes. Default: one a core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run shards and folds on this Dask cluster.")
]
ShardRows = Annotated[int | None, typer.Option(min=1, help="Rows a shard; lower saves memory.")]

_PURPOSES = {
    "collect": "Read the sources into records; fetch live ones within their budget.",
    "curate": "Clean, locate, identify language, redact, dedupe and validate.",
    "label": "Merge votes and split; ask the recipe's LLM within its budget.",
    "train": "Fit the baselines and the recipe's models.",
    "evaluate": "Score the predictions and audit their fairness.",
}


def register(app: typer.Typer) -> None:
    for stage, purpose in _PURPOSES.items():
        app.command(stage, help=purpose)(label if stage == "label" else _command_for(stage))
    app.command()(release)
    app.command()(review)


def _command_for(stage: str) -> Callable[..., None]:
    def command(
        recipe: RecipeFile,
        workers: Workers = None,
        scheduler: Scheduler = None,
        shard_rows: ShardRows = None,
    ) -> None:
        _run(recipe, stage, workers=workers, scheduler=scheduler, shard_rows=shard_rows)

    return command


def label(
    recipe: RecipeFile,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Say what the LLMs would cost, and spend nothing.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    shard_rows: ShardRows = None,
) -> None:
    options = {"workers": workers, "scheduler": scheduler, "shard_rows": shard_rows}
    if estimate:
        open_project(recipe, **options).update("label")
    else:
        _run(recipe, "label", False, **options)


def release(
    recipe: RecipeFile,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace this version, if it is unpublished.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    shard_rows: ShardRows = None,
) -> None:
    """Write the version's files and card, if they pass the gate."""
    _run(
        recipe,
        "release",
        replace=replace,
        workers=workers,
        scheduler=scheduler,
        shard_rows=shard_rows,
    )


def review(
    recipe: RecipeFile,
    serve: Annotated[
        bool, typer.Option("--serve", help="Open it as an app, to search every row and rule on it.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any free one.")] = 0,
) -> None:
    """Write the review report, with every stage that is up to date."""
    project = open_project(recipe)
    if not serve:
        project.update("curate")  # a script learns of a stop from the exit status
        typer.echo(f"Review report: {os.path.relpath(project.workspace.review_page)}")
        return
    from mavuno.review.app import open_browser, open_server

    project.review()
    server, address = open_server(project, port)
    typer.echo(f"Review app: {address}\nIt shows raw personal data. Press Ctrl-C to stop it.")
    if sys.stdout.isatty():
        open_browser(project, address)
    server.serve_forever()


def _run(path: Path, stage: str, replace: bool = False, **options: Any) -> None:
    project = open_project(path, **options)
    for line in project.run(stage, replace=replace).closing_lines:
        typer.echo(line)
    if stage == "release" and not project.workspace.root.samefile("."):
        typer.echo(f"That path is from the project's folder, {project.workspace.root}.")
    if stage != "collect":
        typer.echo(f"Review report: {os.path.relpath(project.workspace.review_page)}")
