"""A quick model's scores, for picking the rows that people should label."""

import numpy as np
import polars as pl

from mavuno.recipe import Recipe
from mavuno.recipe.train import model_settings
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task
from mavuno.train.embeddings import quick_model
from mavuno.train.examples import Examples
from mavuno.train.learner import Learner
from mavuno.train.model import Setup

_MOST_EMBEDDED = 10_000  # more would keep a laptop busy for many minutes


def quick_scores(
    recipe: Recipe, workspace: Workspace, task: Task, known: pl.DataFrame, texts: pl.Series
) -> np.ndarray:
    """Learn from rows with `clean_text`, `group`, `value` and `codebook`, and score the texts."""
    few = known.height + len(texts) <= _MOST_EMBEDDED
    settings = quick_model(recipe) if few else model_settings("ngram")
    target = task.encode(known["value"], known["codebook"] if task.type == "multi" else None)
    rows = Examples.of(known["clean_text"]).rows.with_columns(known["group"])
    train = Examples(rows, {task.name: target})
    learner = Learner(
        settings, Setup([task], 0, workspace.work / "checkpoints", store=workspace.work)
    )
    learner.fit(train, train.take(np.arange(0)))
    return learner.predict(Examples.of(texts), {task.name: np.ones(len(texts), bool)})[task.name]
