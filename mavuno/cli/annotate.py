"""`mavuno annotate`."""

from __future__ import annotations

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mavuno.cli.common import RecipeFile, open_project

if TYPE_CHECKING:
    from mavuno.label.batches import Batch


class Pick(StrEnum):
    random = "random"
    uncertain = "uncertain"
    disagreements = "disagreements"
    llm_disagreements = "llm-disagreements"
    rare = "rare"
    words = "words"
    errors = "errors"
    uncoded = "uncoded"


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
        Pick,
        typer.Option(
            help="Random rows (for test sets), the least certain, open ties, rows that "
            "divide the LLMs, "
            "those of a rare class or with listed words, likely label errors, or rows "
            "that were coded before a label existed."
        ),
    ] = Pick.random,
    size: Annotated[int, typer.Option(min=1, max=100_000, help="Rows in the batch.")] = 200,
    overlap: Annotated[
        float, typer.Option(min=0, max=1, help="Share of training rows that go to two people.")
    ] = 0.2,
    task: Annotated[list[str] | None, typer.Option(help="Only this task; repeatable.")] = None,
    format: Annotated[Format, typer.Option(help="What annotators work in.")] = Format.workbook,
    label: Annotated[
        list[str] | None,
        typer.Option(help="A class that `rare` seeks; repeatable. Default: the rarest."),
    ] = None,
    words: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="The list for `words`."),
    ] = None,
    per_author: Annotated[
        int, typer.Option(min=1, help="The most sought-out rows by one author.")
    ] = 5,
    control: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Share of a search that is random. Default: 0.1."),
    ] = None,
) -> None:
    """Write the next batch of rows for people to label."""
    from mavuno.io.files.word_lists import read_entries

    project = open_project(recipe)
    batch = project.annotate(
        annotators=annotators or [],
        pick=pick.value,
        size=size,
        overlap=overlap,
        tasks=task or [],
        label_studio=format == Format.label_studio,
        labels=label or [],
        words=read_entries(words) if words else (),
        per_author=per_author,
        control=control,
    )
    if not batch.rows:
        ties = "No tie is open, and the LLMs agree on every training row that is left."
        typer.echo(ties if pick == Pick.disagreements else "No such row is left to assign.")
        return
    if batch.pick != pick:
        typer.echo("No tie between people is open, so these are rows on which the LLMs disagree.")
    _describe(batch)
    folder = os.path.relpath(project.recipe.votes.batches)
    typer.echo(f"Drop the filled files into {folder}, then run `mavuno label {recipe}`.")


def _describe(batch: Batch) -> None:
    control = f", {batch.control_rows:,} as a random control" if batch.control_rows else ""
    typer.echo(
        f"{batch.rows:,} rows: {batch.evaluation_rows:,} for validation and test, "
        f"{batch.shared_rows:,} assigned to two people{control}."
    )
    for path, rows in batch.files.items():
        typer.echo(f"  {os.path.relpath(path)} ({rows:,} rows)")
    if batch.shared_rows < batch.evaluation_rows and batch.pick != Pick.disagreements:
        typer.echo("Evaluation rows should go to two people: name a second annotator next time.")
    if batch.config:
        typer.echo(
            f"Make a project for each file with {os.path.relpath(batch.config)} as its labelling "
            "interface, import the file, and export the finished project as JSON."
        )
