"""`mavuno annotate`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from mavuno.cli.common import RecipeFile, open_recipe

if TYPE_CHECKING:
    import polars as pl

    from mavuno.runtime.workspace import Workspace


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
    from functools import partial

    from mavuno import pipeline
    from mavuno.label.batches import Order, write_batch

    loaded, workspace = open_recipe(recipe)
    order = Order(annotators or [], pick, size, overlap, task or [], format == Format.label_studio)
    with workspace.opened():
        pipeline.run(loaded, workspace, "label")
        batch = write_batch(loaded, workspace, order, partial(_certainty, workspace, order.tasks))
    if not batch.rows:
        ties = pick == Pick.disagreements
        typer.echo(
            "No tie is open." if ties else "Every such row is labelled or in an earlier batch."
        )
        return
    typer.echo(
        f"{batch.rows:,} rows: {batch.evaluation_rows:,} for validation and test, "
        f"{batch.shared_rows:,} dealt to two people."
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
    folder = os.path.relpath(loaded.votes.batches)
    typer.echo(f"Drop the filled files into {folder}, then run `mavuno label {recipe}`.")


def _certainty(workspace: Workspace, chosen: Sequence[str], texts: pl.Series) -> pl.Series | None:
    """The n-gram model's narrowest margin on each text. Only this layer may join two stages."""
    import numpy as np
    import polars as pl

    from mavuno.recipe.train import model_settings
    from mavuno.runtime.schemas import HOLDOUT
    from mavuno.summaries.label import LabelSummary
    from mavuno.train.examples import HIGH, Examples
    from mavuno.train.inputs import Inputs
    from mavuno.train.learner import Learner
    from mavuno.train.model import Setup

    specs = workspace.summary("label", LabelSummary).tasks
    tasks = [t for t in specs if t.truth != "survey" and (t.name in chosen or not chosen)]
    tasks = [t for t in tasks if t.type != "single" or len(t.labels) > 1]
    parts = Inputs.read(workspace, tasks, pool_size=0).parts(HOLDOUT)
    learner = Learner(model_settings("ngram"), Setup(tasks, 0, workspace.work / "checkpoints"))
    learner.fit(parts.train, parts.validation)
    if not learner.tasks:
        typer.echo("No training row has a label yet, so all rows are equally uncertain.")
        return None
    everywhere = {task.name: np.ones(len(texts), bool) for task in learner.tasks}
    scores = learner.predict(Examples.of(texts), everywhere)
    margins = []
    for task in learner.tasks:
        own = scores[task.name][:, [HIGH]] if task.type == "continuous" else scores[task.name]
        gaps = np.diff(np.sort(own)[:, -2:]) if task.type == "single" else np.abs(2 * own - 1)
        margins.append(gaps.min(axis=1))
    return pl.Series(np.min(margins, axis=0))
