"""How sure a quick model is of each text, for picking the rows that people should label."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from mavuno.recipe.train import model_settings
from mavuno.runtime.handover import Labelled
from mavuno.runtime.progress import say
from mavuno.runtime.schemas import HOLDOUT
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import HIGH
from mavuno.train.examples import Examples
from mavuno.train.inputs import Inputs
from mavuno.train.learner import Learner
from mavuno.train.model import Setup


def certainty(workspace: Workspace, chosen: Sequence[str], texts: pl.Series) -> pl.Series | None:
    """The n-gram model's narrowest margin on each text."""
    specs = workspace.summary("label", Labelled).tasks
    tasks = [t for t in specs if t.truth != "survey" and (t.name in chosen or not chosen)]
    tasks = [t for t in tasks if t.type != "single" or len(t.labels) > 1]
    parts = Inputs.read(workspace, tasks, pool_size=0).parts(HOLDOUT)
    learner = Learner(model_settings("ngram"), Setup(tasks, 0, workspace.work / "checkpoints"))
    learner.fit(parts.train, parts.validation)
    if not learner.tasks:
        say("No training row has a label yet, so all rows are equally uncertain.")
        return None
    everywhere = {task.name: np.ones(len(texts), bool) for task in learner.tasks}
    scores = learner.predict(Examples.of(texts), everywhere)
    margins = []
    for task in learner.tasks:
        own = scores[task.name][:, [HIGH]] if task.type == "continuous" else scores[task.name]
        gaps = np.diff(np.sort(own)[:, -2:]) if task.type == "single" else np.abs(2 * own - 1)
        margins.append(gaps.min(axis=1))
    return pl.Series(np.min(margins, axis=0))
