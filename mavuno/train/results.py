"""Finished jobs, gathered into the predictions table, the saved models and the summary."""

from pathlib import Path

import numpy as np
import polars as pl

from mavuno.io.llm.account import Account
from mavuno.io.llm.cache import opened
from mavuno.recipe.train import SWAPPED
from mavuno.recipe.train_models import AverageSettings, FewShotSettings
from mavuno.runtime.handover import TRIVIAL
from mavuno.runtime.schemas import HOLDOUT, PREDICTIONS
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import conform
from mavuno.tasks import Task
from mavuno.text.wording import count
from mavuno.train.inputs import SELECTION, Inputs
from mavuno.train.jobs import TrainingJob
from mavuno.train.learner import write_manifest
from mavuno.train.scoring import ranks_by_chance, task_score
from mavuno.train.summary import TrainedModel, TrainSummary

_KEY = ["id", "task", "fold", "seed"]


class TrainResults:
    def __init__(self, inputs: Inputs, tasks: list[Task], folder: Path) -> None:
        self._inputs, self._tasks, self._folder = inputs, tasks, folder
        self._models: dict[str, TrainedModel] = {}
        self._paid: set[str] = set()  # models that cost money to ask
        self._findings: list[Finding] = []
        self._can_buy_more = False
        self._judges = {
            HOLDOUT: inputs.parts(HOLDOUT).validation,
            SELECTION: inputs.parts(SELECTION).test,
        }
        self.predictions = pl.DataFrame(schema=PREDICTIONS)

    def add(self, jobs: list[TrainingJob]) -> None:
        """One model's jobs, the saved one first."""
        results = [job.results() for job in jobs]
        settings, reports = jobs[0].settings, results[0][0]
        predictions = pl.concat(table for _, table in results)
        if getattr(settings, "name_swaps", False):
            reports[0].control = settings.name.removesuffix(SWAPPED)
        if getattr(settings, "pretrain", False):
            reports[0].description += " after masked-language training on this dataset's texts"
        if isinstance(settings, FewShotSettings):
            self._paid.add(settings.name)
            predictions = self._fully_answered(jobs[0], settings, reports[0], predictions)
        holdouts = (own for job, (own, _) in zip(jobs, results, strict=True) if job.fold == HOLDOUT)
        reports[0].pseudo = [run for own in holdouts for run in own[0].pseudo]
        if getattr(settings, "pseudo_labels", None) and not reports[0].pseudo:
            self._warn(
                f"{settings.name} stayed supervised: no unlabelled row is free to pseudo-label."
            )
        if reports[0].tasks:
            self._folder.mkdir(exist_ok=True)
            jobs[0].copy_model(self._folder / settings.name)
            self._keep(reports, predictions)

    def _fully_answered(
        self,
        job: TrainingJob,
        settings: FewShotSettings,
        report: TrainedModel,
        predictions: pl.DataFrame,
    ) -> pl.DataFrame:
        """A score on part of the rows cannot be compared with others, so none is given."""
        missing = predictions.filter(pl.col("scores").is_null())
        if missing.height:
            assert job.setup.vault
            with opened(job.setup.vault) as cache:
                exhausted = Account(settings.account, settings.llm, cache).exhausted()
            self._can_buy_more |= not exhausted
            waiting = missing["task"].unique(maintain_order=True).to_list()
            report.tasks = [task for task in report.tasks if task not in waiting]
            report.validation = {t: s for t, s in report.validation.items() if t not in waiting}
            self._warn(
                f"{settings.name} is not scored on {', '.join(waiting)} until it gives "
                f"{missing.height:,} more answers. "
                + (
                    exhausted
                    or "Run `mavuno train` to ask for them; no other stage spends on models."
                )
            )
        return predictions.filter(pl.col("task").is_in(report.tasks))

    def add_average(self, settings: AverageSettings) -> None:
        members = [self._models.get(name, TrainedModel(name=name)) for name in settings.of]
        tasks = [
            task
            for task in self._tasks
            if task.name in (settings.tasks or [task.name])
            and all(task.name in m.tasks for m in members)
        ]
        if not tasks:
            self._warn(f"{settings.name} is left out: the models that it averages share no task.")
            return
        own = self.predictions.filter(
            pl.col("model").is_in(settings.of), (pl.col("fold") < 0) | settings.folds
        )
        means = pl.concat(_mean(own, task, settings) for task in tasks)
        report = TrainedModel(
            name=settings.name,
            kind=settings.model,
            tasks=[task.name for task in tasks],
            reads_respondent=any(member.reads_respondent for member in members),
            train_seconds=sum(member.train_seconds for member in members),
            predict_seconds_per_1000=sum(member.predict_seconds_per_1000 for member in members),
            description=f"the mean of {' and '.join(settings.of)}",
        )
        if self._paid & set(settings.of):
            self._paid.add(settings.name)
        write_manifest(settings, [tasks], self._folder / settings.name)
        self._keep([report], means)

    def _judged(self, task: Task, own: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The labels that choose between models, and one model's scores for their rows."""
        fold = HOLDOUT if self._judges[HOLDOUT].labelled_for([task]).any() else SELECTION
        rows, target = self._judges[fold].rows, self._judges[fold].targets[task.name]
        first = own.filter(task=task.name, fold=fold).unique("id", keep="first")
        found = rows.select("id").with_row_index().join(first, "id", maintain_order="left")
        scores = found["scores"].list.to_array(task.width).to_numpy()
        return target[found["index"].to_numpy()], scores.reshape(-1, task.width)

    def _keep(self, reports: list[TrainedModel], predictions: pl.DataFrame) -> None:
        self._models |= {report.name: report for report in reports}
        self.predictions = pl.concat([self.predictions, predictions])
        model, useless = reports[0], []
        trivial = self._models.get(TRIVIAL, model)
        for task in (task for task in self._tasks if task.name in model.tasks):
            target, scores = self._judged(task, predictions.filter(model=model.name))
            if (score := task_score(task, target, scores)) is None:
                continue
            model.validation[task.name] = score
            floor = trivial.validation.get(task.name, 0.0) if trivial is not model else 0.0
            if score <= floor or ranks_by_chance(task, target, scores):
                useless.append(task.name)
        if useless and model.kind != TRIVIAL:
            self._warn(
                f"{model.name} is no better than the trivial baseline on {', '.join(useless)}, by "
                "the validation rows. Label more rows or try another model before you rely on it."
            )

    def _warn(self, message: str) -> None:
        self._findings.append(Finding(level="warn", message=message))

    def _serving(self, task: str) -> str | None:
        """The best on validation among free models that read one text."""
        able = [
            model
            for model in self._models.values()
            if task in model.tasks and not model.phase_of and model.name not in self._paid
        ]
        controls = {model.control for model in able}
        able = [model for model in able if model.name not in controls]

        def merit(model: TrainedModel) -> tuple[bool, bool, float]:
            return model.kind != TRIVIAL, not model.reads_respondent, model.validation.get(task, 0)

        return max(able, key=merit).name if able else None

    def summary(self, seeds: list[int]) -> TrainSummary:
        serving = {task.name: name for task in self._tasks if (name := self._serving(task.name))}
        for task in self._tasks:
            if task.name not in serving:
                self._warn(
                    f"No model was fitted for {task.name}: the train split has no label for it."
                )
        names = [model.name for model in self._models.values() if not model.phase_of]
        folds = len(self._inputs.folds)
        headline = f"{', '.join(names)} on {count(len(serving), 'task')}"
        return TrainSummary(
            headline=headline + f", {folds} folds" * bool(folds)
            if names
            else "nothing is labelled",
            findings=self._findings,
            can_buy_more=self._can_buy_more,
            models=list(self._models.values()),
            serving=serving,
            seeds=seeds,
            folds=folds,
        )


def _mean(predictions: pl.DataFrame, task: Task, settings: AverageSettings) -> pl.DataFrame:
    """The members' mean, on the folds that all of them ran."""
    own = predictions.filter(task=task.name).filter(pl.len().over(_KEY) == len(settings.of))
    columns = [pl.col("scores").list.get(index).mean() for index in range(task.width)]
    means = own.group_by(_KEY, maintain_order=True).agg(
        c.alias(str(i)) for i, c in enumerate(columns)
    )
    scores = pl.concat_list(pl.exclude(_KEY))
    return conform(means.with_columns(scores=scores, model=pl.lit(settings.name)), PREDICTIONS)
