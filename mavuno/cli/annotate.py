"""`mavuno annotate`."""

from __future__ import annotations

import os
from enum import StrEnum
from typing import Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project


class Pick(StrEnum):
    random = "random"
    uncertain = "uncertain"
    disagreements = "disagreements"


class Format(StrEnum):
    workbook = "workbook"
    label_studio = "label-studio"


def annotate(
    recipe: RecipeFile,
    annotators: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,NAME", help="Who will label it. Default: first,second."),
    ] = None,
    pick: Annotated[
        Pick, typer.Option(help="Random rows (for test sets), the least certain, or open ties.")
    ] = Pick.random,
    size: Annotated[int, typer.Option(min=1, max=100_000, help="Rows in the batch.")] = 200,
    overlap: Annotated[
        float, typer.Option(min=0, max=1, help="Share of training rows that go to two people.")
    ] = 0.2,
    task: Annotated[list[str] | None, typer.Option(help="Only this task; repeatable.")] = None,
    format: Annotated[Format, typer.Option(help="What annotators work in.")] = Format.workbook,
) -> None:
    """Write the next batch of rows for people to label."""
    from mavuno.label.batches import Order

    project = open_project(recipe)
    order = Order(annotators or [], pick, size, overlap, task or [], format == Format.label_studio)
    batch = project.annotate(order)
    if not batch.rows:
        ties = pick == Pick.disagreements
        typer.echo(
            "No tie is open." if ties else "Every such row is labelled or in an earlier batch."
        )
        return
    typer.echo(
        f"{batch.rows:,} rows: {batch.evaluation_rows:,} for validation and test, "
        f"{batch.shared_rows:,} assigned to two people."
    )
    for path, rows in batch.files.items():
        typer.echo(f"  {os.path.relpath(path)} ({rows:,} rows)")
    if batch.shared_rows < batch.evaluation_rows and pick != Pick.disagreements:
        typer.echo("Evaluation rows should go to two people: name a second annotator next time.")
    if batch.config:
        typer.echo(
            f"Make a project for each file with {os.path.relpath(batch.config)} as its labelling "
            "interface, import the file, and export the finished project as JSON."
        )
    folder = os.path.relpath(project.recipe.votes.batches)
    typer.echo(f"Drop the filled files into {folder}, then run `mavuno label {recipe}`.")
