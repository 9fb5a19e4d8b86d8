"""The train stage: every model on the train split and on each fold, for each seed."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from secrets import token_hex

import polars as pl

from mavuno import __version__
from mavuno.recipe.train import model_settings
from mavuno.recipe.train_models import (
    AverageSettings,
    FewShotSettings,
    ModelSettings,
    NeuralSettings,
)
from mavuno.runtime.fingerprints import files_under, hash_of
from mavuno.runtime.handover import TRIVIAL, Labelled
from mavuno.runtime.schemas import PREDICTIONS
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import write_table
from mavuno.settings import paths_in
from mavuno.tasks import Task
from mavuno.train.inputs import Inputs
from mavuno.train.jobs import Job, plan, run_job
from mavuno.train.learner import require_libraries
from mavuno.train.model import Setup
from mavuno.train.results import TrainResults
from mavuno.train.summary import TrainSummary

_SMALL_WORK = 1_500_000  # characters times jobs; less is done before workers could start
_FASTTEXT_POOL = 100_000


def run(context: Context) -> TrainSummary:
    settings = context.recipe.train
    for model in settings.listed:
        require_libraries(model)
    tasks = context.workspace.summary("label", Labelled).tasks
    inputs = Inputs.read(context.workspace, tasks, max(map(_pool_size, settings.listed), default=0))
    models = list(_models(settings.models, inputs)) if len(inputs.labelled) else []
    checkpoints = context.workspace.work / "checkpoints"
    jobs = _planned(context, models, tasks, inputs, checkpoints)
    _run_all(context, inputs, [job for own in jobs.values() for job in own])
    outcome = TrainResults(inputs, tasks, context.out / "models")
    for model in models:
        if isinstance(model, AverageSettings):
            outcome.add_average(model)
        else:
            outcome.add(jobs[model.name])
    write_table(outcome.predictions, context.out / "predictions", PREDICTIONS, context.shard_rows)
    shutil.rmtree(checkpoints, ignore_errors=True)
    return outcome.summary(settings.seeds)


def _pool_size(model: ModelSettings) -> int:
    rule = getattr(model, "pseudo_labels", None)
    vectors = getattr(model, "vectors", None) == "fasttext"
    return max(rule.pool if rule else 0, _FASTTEXT_POOL * vectors)


def _models(listed: list[ModelSettings] | None, inputs: Inputs) -> Iterator[ModelSettings]:
    if all(model.name != TRIVIAL for model in listed or []):
        yield model_settings(TRIVIAL)
    if listed is not None:
        yield from listed
        return
    yield model_settings("ngram")
    if inputs.labelled.rows["person"].drop_nulls().is_duplicated().any():
        yield model_settings("respondent")


def _planned(
    context: Context,
    models: list[ModelSettings],
    tasks: list[Task],
    inputs: Inputs,
    checkpoints: Path,
) -> dict[str, list[Job]]:
    """Each model's jobs, under a folder that only the same settings and data lead back to."""
    frames = [inputs.labelled.rows, inputs.pool.rows]
    frames += map(pl.DataFrame, inputs.labelled.targets.values())
    data = [frame.with_row_index("at").hash_rows().sum() for frame in frames]
    jobs = {}
    for model in models:
        if isinstance(model, AverageSettings):
            continue
        own = [task for task in tasks if task.name in (model.tasks or [task.name])]
        # An LLM's answers are kept in the vault, and every run looks there again.
        fresh = isinstance(model, FewShotSettings) and token_hex()
        dumped = model.model_dump()
        files = [file.stat().st_mtime_ns for path in paths_in(dumped) for file in files_under(path)]
        setup = Setup(
            tasks=own,
            seed=0,
            checkpoints=checkpoints / hash_of([__version__, dumped, own, data, files, fresh])[:16],
            vault=context.vault,
            may_spend=context.may_spend,
        )
        jobs[model.name] = plan(model, setup, context.recipe.train.seeds, inputs.folds)
    return jobs


def _run_all(context: Context, inputs: Inputs, jobs: list[Job]) -> None:
    work = partial(run_job, inputs)
    light: list[Job] = []
    neural: list[Job] = []
    here: list[Job] = []
    for job in jobs:
        if job.settings.model == TRIVIAL or isinstance(job.settings, FewShotSettings):
            here.append(job)
        else:
            (neural if isinstance(job.settings, NeuralSettings) else light).append(job)
    characters = inputs.labelled.texts.str.len_bytes().cast(pl.Int64).sum()
    context.executor.map(work, light, "Fitting", small=characters * len(light) < _SMALL_WORK)
    # A network takes all the local cores or GPUs itself; a cluster still gets one a worker.
    context.executor.map(work, neural, "Training networks", small=True)
    for job in here:  # requests share one budget, and one key that stays on this machine
        work(job)
