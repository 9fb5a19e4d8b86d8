"""A fit as a job for any worker. A finished job outlives a kill, so it is never done twice."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from secrets import token_hex

import polars as pl
from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits

from mavuno.recipe.train_models import ModelSettings, NeuralSettings
from mavuno.runtime.atomic import replacing_folder
from mavuno.runtime.schemas import HOLDOUT, PREDICTIONS
from mavuno.runtime.tables import conform
from mavuno.train.examples import labelled
from mavuno.train.fitting import Parts, Result, fit
from mavuno.train.inputs import Inputs
from mavuno.train.model import Setup
from mavuno.train.summary import TrainedModel

_REPORTS = TypeAdapter(list[TrainedModel])


@dataclass(frozen=True)
class Job:
    settings: ModelSettings
    setup: Setup
    fold: int
    saves: bool

    @property
    def done(self) -> Path:
        return self.setup.checkpoints / "done"

    def move_model(self, destination: Path) -> None:
        """The job then counts as not done, should the run be killed before it ends."""
        taken = self.done.rename(self.done.with_name(f"taken-{token_hex(4)}"))
        (taken / "model").rename(destination)

    def reports(self) -> list[TrainedModel]:
        return _REPORTS.validate_json((self.done / "reports.json").read_bytes())

    def predictions(self) -> pl.DataFrame:
        """Scores are null where an LLM has not answered yet."""
        return pl.read_parquet(self.done / "predictions.parquet", glob=False)


def run_job(inputs: Inputs, job: Job) -> None:
    if job.done.exists():
        return
    parts, progress = inputs.parts(job.fold), job.setup.checkpoints / "progress"
    # One thread sums in one order, so the number of workers changes no score.
    threads = None if isinstance(job.settings, NeuralSettings) else 1
    with replacing_folder(job.done) as folder, threadpool_limits(threads):
        setup = replace(job.setup, checkpoints=progress)
        results = fit(job.settings, setup, parts, folder / "model" if job.saves else None)
        _table(job, parts, results).write_parquet(folder / "predictions.parquet")
        (folder / "reports.json").write_bytes(_REPORTS.dump_json([r.report for r in results]))
    shutil.rmtree(progress, ignore_errors=True)


def _table(job: Job, parts: Parts, results: list[Result]) -> pl.DataFrame:
    asked, frames = parts.validation.joined(parts.test), [pl.DataFrame(schema=PREDICTIONS)]
    for result in results:
        for task, scores in result.scores.items():
            frame = pl.DataFrame({"id": asked.rows["id"], "scores": scores}).with_columns(
                pl.when(pl.Series(labelled(scores))).then(pl.col("scores").arr.to_list()),
                task=pl.lit(task),
                model=pl.lit(result.report.name),
                fold=job.fold,
                seed=job.setup.seed,
            )
            frames.append(conform(frame.filter(labelled(asked.targets[task])), PREDICTIONS))
    return pl.concat(frames)


def plan(settings: ModelSettings, setup: Setup, seeds: list[int], folds: list[int]) -> list[Job]:
    """The model's jobs, the one that is saved first."""
    return [
        Job(
            settings,
            replace(setup, seed=seed, checkpoints=setup.checkpoints / f"{seed}-{fold}"),
            fold,
            saves=(seed, fold) == (seeds[0], HOLDOUT),
        )
        for seed in seeds
        for fold in [HOLDOUT, *(folds if settings.folds else [])]
    ]
