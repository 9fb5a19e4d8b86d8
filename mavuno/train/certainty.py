"""How sure the default model is of unlabelled texts, so that annotators get the doubtful ones."""

import numpy as np
import polars as pl

from mavuno.recipe.train import model_settings
from mavuno.runtime.schemas import HOLDOUT
from mavuno.runtime.workspace import Workspace
from mavuno.summaries.label import LabelSummary, TaskSpec
from mavuno.train.examples import HIGH, Examples
from mavuno.train.inputs import Inputs
from mavuno.train.learner import Learner
from mavuno.train.model import Setup

_FEWEST_LABELS = 20


def certainty(workspace: Workspace, texts: pl.Series) -> pl.Series | None:
    """Each text's smallest margin over the tasks, from 0 to 1; None with too few labels."""
    tasks = [t for t in workspace.summary("label", LabelSummary).tasks if t.truth != "survey"]
    parts = Inputs.read(workspace, tasks, pool_size=0).parts(HOLDOUT)
    tasks = [task for task in tasks if parts.train.labelled_for([task]).sum() >= _FEWEST_LABELS]
    if not tasks:
        return None
    learner = Learner(model_settings("ngram"), Setup(tasks, 0, workspace.work))
    learner.fit(parts.train, parts.validation)
    everything = {task.name: np.ones(len(texts), bool) for task in tasks}
    scores = learner.predict(Examples.of(texts), everything)
    return pl.Series(np.min([_margin(task, scores[task.name]) for task in tasks], axis=0))


def _margin(task: TaskSpec, scores: np.ndarray) -> np.ndarray:
    if task.type == "single":
        ranked = np.sort(np.pad(scores, [(0, 0), (1, 0)]), axis=1)  # a task may have one class
        return ranked[:, -1] - ranked[:, -2]
    chances = scores[:, [HIGH]] if task.type == "continuous" else scores
    return np.abs(2 * chances - 1).min(axis=1)
