"""A fit as a job for any worker. It is kept by content, so it is never done twice."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits

from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import EncoderSettings, ModelSettings, PretrainedSettings
from mavuno.runtime.atomic import replacing_folder, sweep
from mavuno.runtime.fingerprints import files_under, folder_key, hash_of
from mavuno.runtime.schemas import PREDICTIONS
from mavuno.runtime.tables import conform
from mavuno.train import swaps
from mavuno.train.examples import Examples, labelled
from mavuno.train.fitting import Parts, Result, fit
from mavuno.train.inputs import Inputs
from mavuno.train.keys import code_key, encoder_key, frame_key
from mavuno.train.model import Setup
from mavuno.train.summary import TrainedModel

_REPORTS = TypeAdapter(list[TrainedModel])
_SEAL = ".seal"  # the hash of a fit's files, which a half-finished copy would not match
_PRETRAINING_POOL = 100_000
_MOST_UNUSED_BYTES = 5 << 30
# What a fit's weights do not depend on, or depend on only through what else is in its key.
_NOT_IN_KEY = {"name", "preset", "tasks", "folds", "processes", "path", "checkpoint", "revision"}
_TASK_IN_KEY = {"name", "type", "labels", "range", "median", "ties"}


def pool_size(settings: ModelSettings) -> int:
    rule = getattr(settings, "pseudo_labels", None)
    pretrains = isinstance(settings, EncoderSettings) and settings.pretrain
    reads_pool = pretrains or getattr(settings, "vectors", None) == "fasttext"
    return max(rule.pool if rule else 0, _PRETRAINING_POOL if reads_pool else 0)


@dataclass(frozen=True)
class TrainingJob:
    settings: ModelSettings
    setup: Setup
    fold: int
    saves: bool = False
    probes: bool = False  # it also predicts copies of its texts with groups' names swapped
    surveys: bool = False  # it also predicts its share of the unlabelled rows
    done: Path = Path()  # its finished files

    def parts(self, inputs: Inputs) -> Parts:
        """Only the rows that it reads, so that no others are in its key."""
        parts = inputs.parts(self.fold, pool_size(self.settings))
        parts = parts.about(self.setup.tasks, MODELS[self.settings.model].reads_respondent)
        extra = parts.test.take(np.arange(0))
        if self.probes:
            extra = extra.joined(swaps.probes(parts.validation.joined(parts.test)))
        if self.surveys:
            extra = extra.joined(inputs.unlabelled_in(self.fold))
        return replace(parts, extra=extra)

    def key(self, inputs: Inputs) -> str:
        settings, parts = self.settings, self.parts(inputs)
        made_with = [
            code_key(),
            settings.model_dump(mode="json", exclude=_NOT_IN_KEY),
            isinstance(settings, PretrainedSettings) and encoder_key(settings),
            [task.model_dump(mode="json", include=_TASK_IN_KEY) for task in self.setup.tasks],
            [self.setup.seed, self.fold, self.saves],
            [_examples_key(examples) for examples in vars(parts).values()],
        ]
        # Groups are numbered anew in every run, and only their order matters.
        groups = np.concatenate([e.groups for e in (parts.train, parts.validation, parts.pool)])
        return frame_key(
            pl.DataFrame({"group": np.unique(groups, return_inverse=True)[1]}), made_with
        )

    def is_kept(self) -> bool:
        seal = self.done / _SEAL
        return seal.exists() and seal.read_text() == folder_key(self.done)

    def copy_model(self, destination: Path) -> None:
        shutil.copytree(self.done / "model", destination, copy_function=_link_or_copy)

    def results(self) -> tuple[list[TrainedModel], pl.DataFrame]:
        """Under the model's present name. Scores are null where an LLM has not answered yet."""
        reports = _REPORTS.validate_json((self.done / "reports.json").read_bytes())
        then, now = reports[0].name, self.settings.name
        names = {report.name: now + report.name.removeprefix(then) for report in reports}
        for report in reports:
            report.name, report.phase_of = names[report.name], report.phase_of and now
        predictions = pl.read_parquet(self.done / "predictions.parquet", glob=False)
        return reports, predictions.with_columns(pl.col("model").replace(names))


def _examples_key(examples: Examples) -> str:
    rows = examples.rows.select(pl.col("^(id|text|question|person)$"))
    targets = {name: frame_key(pl.DataFrame(target)) for name, target in examples.targets.items()}
    return frame_key(rows, hash_of(targets)) if len(examples) else ""


def _link_or_copy(source: str, destination: str) -> None:
    """An encoder is a gigabyte, which a link does not store twice. Google Drive has no links."""
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


def run_job(inputs: Inputs, job: TrainingJob) -> None:
    parts = job.parts(inputs)
    # One thread sums in one order, so the number of workers changes no score.
    threads = None if MODELS[job.settings.model].needs_torch else 1
    with replacing_folder(job.done) as folder, threadpool_limits(threads):
        results = fit(job.settings, job.setup, parts, folder / "model" if job.saves else None)
        _table(job, parts, results).write_parquet(folder / "predictions.parquet")
        (folder / "reports.json").write_bytes(_REPORTS.dump_json([r.report for r in results]))
        (folder / _SEAL).write_text(folder_key(folder))
    shutil.rmtree(job.setup.checkpoints, ignore_errors=True)


def _table(job: TrainingJob, parts: Parts, results: list[Result]) -> pl.DataFrame:
    asked = parts.validation.joined(parts.test).joined(parts.extra)
    frames = [pl.DataFrame(schema=PREDICTIONS)]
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


def prune(fits: Path, used: set[Path]) -> None:
    """Fits that the recipe no longer asks for stay, newest first, while they take little room."""
    sweep(fits)
    room = _MOST_UNUSED_BYTES
    for folder in sorted(set(fits.glob("*")) - used, key=os.path.getmtime, reverse=True):
        room -= sum(file.stat().st_size for file in files_under(folder))
        if room < 0:
            shutil.rmtree(folder, ignore_errors=True)
