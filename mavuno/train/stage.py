"""The train stage: every model on the train split and on each fold, for each seed."""

import shutil
from functools import partial

import polars as pl

from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import AverageSettings, FewShotSettings
from mavuno.runtime.handover import TRIVIAL, Labelled
from mavuno.runtime.schemas import PREDICTIONS, SWAPS
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import write_table
from mavuno.train import swaps
from mavuno.train.inputs import SELECTION, UNLABELLED, Inputs
from mavuno.train.jobs import TrainingJob, pool_size, prune, run_job
from mavuno.train.learner import require_libraries
from mavuno.train.planning import TrainingPlan, gpu_models
from mavuno.train.results import TrainResults
from mavuno.train.summary import TrainSummary

_SMALL_WORK = 1_500_000  # characters times jobs; less is done before workers could start


def run(context: Context) -> TrainSummary:
    settings, workspace = context.recipe.train, context.workspace
    for model in settings.listed:
        require_libraries(model)
    tasks = workspace.summary("label", Labelled).tasks
    pool = max(map(pool_size, [*settings.listed, *gpu_models(settings)]), default=0)
    inputs = Inputs.read(workspace, tasks, pool).with_unlabelled(workspace, tasks)
    plan = TrainingPlan(context, tasks, inputs)
    if len(inputs.labelled):
        plan.fill()
    jobs = {job.done: job for own in plan.jobs.values() for job in own}
    _run_all(context, inputs, [job for job in jobs.values() if not job.is_kept()])
    outcome = TrainResults(inputs, tasks, context.out / "models")
    for model in plan.models:
        if isinstance(model, AverageSettings):
            outcome.add_average(model)
        else:
            outcome.add(plan.jobs[model.name])
    _write(context, outcome.predictions.filter(pl.col("fold") != SELECTION))
    shutil.rmtree(workspace.work / "checkpoints", ignore_errors=True)
    prune(workspace.work / "fits", set(jobs))
    return outcome.summary(settings.seeds)


def _run_all(context: Context, inputs: Inputs, jobs: list[TrainingJob]) -> None:
    work = partial(run_job, inputs)
    light: list[TrainingJob] = []
    neural: list[TrainingJob] = []
    here: list[TrainingJob] = []
    for job in jobs:
        if job.settings.model == TRIVIAL or isinstance(job.settings, FewShotSettings):
            here.append(job)
        else:
            (neural if MODELS[job.settings.model].needs_torch else light).append(job)
    characters = inputs.labelled.texts.str.len_bytes().cast(pl.Int64).sum()
    context.executor.map(work, light, "Fitting", small=characters * len(light) < _SMALL_WORK)
    # A network takes all the local cores or the GPU itself; a cluster still gets one a worker.
    context.executor.map(work, neural, "Training networks", small=True)
    for job in here:  # requests share one budget, and one key that stays on this machine
        work(job)


def _write(context: Context, scores: pl.DataFrame) -> None:
    is_unlabelled = pl.col("id").str.starts_with(UNLABELLED)
    unlabelled = scores.filter(is_unlabelled).with_columns(
        pl.col("id").str.strip_prefix(UNLABELLED)
    )
    predictions, swapped = swaps.set_apart(scores.filter(~is_unlabelled))
    write_table(predictions, context.out / "predictions", PREDICTIONS, context.shard_rows)
    write_table(swapped, context.out / "swaps", SWAPS, context.shard_rows)
    write_table(unlabelled, context.out / "unlabelled", PREDICTIONS, context.shard_rows)
