"""Which models are fitted on this machine, and the jobs that each one needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from secrets import token_hex

from mavuno.recipe.train import TrainSettings, model_settings
from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import (
    AverageSettings,
    EncoderSettings,
    FewShotSettings,
    ModelSettings,
)
from mavuno.runtime.handover import TRIVIAL
from mavuno.runtime.schemas import HOLDOUT
from mavuno.runtime.stage import Context
from mavuno.tasks import Task
from mavuno.train.inputs import SELECTION, Inputs
from mavuno.train.jobs import TrainingJob
from mavuno.train.learner import has_torch
from mavuno.train.model import Setup

_BEST_ENCODER = {"model": "xlm-r", "repeats": 3}
_ENSEMBLE = {"model": "average", "name": "ensemble", "of": ["embeddings", "xlm-r"]}


def has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()


def gpu_models(settings: TrainSettings) -> list[ModelSettings]:
    """What the preset adds where there is a GPU."""
    wanted = settings.preset and has_torch()
    return [model_settings(_BEST_ENCODER), model_settings(_ENSEMBLE)] if wanted else []


@dataclass
class TrainingPlan:
    context: Context
    tasks: list[Task]
    inputs: Inputs
    models: list[ModelSettings] = field(default_factory=list)
    jobs: dict[str, list[TrainingJob]] = field(
        default_factory=dict
    )  # by model, the saved one first

    def fill(self) -> None:
        settings = self.context.recipe.train
        for model in self._asked_for(settings):
            self._add(model)
        if more := gpu_models(settings):
            encoder = more[0].model_copy(update={"pretrain": True})
            if encoder.name in self.jobs or self._within_reach(encoder):
                for model in more:
                    self._add(model)

    def _asked_for(self, settings: TrainSettings) -> Iterator[ModelSettings]:
        if all(model.name != TRIVIAL for model in settings.listed):
            yield model_settings(TRIVIAL)
        yield from settings.listed
        if settings.models is None or settings.preset:
            several_answers = self.inputs.labelled.rows["person"].drop_nulls().is_duplicated().any()
            names = ["ngram", "respondent"]
            if settings.preset and has_torch():
                names += ["embeddings", "respondent-embeddings"]
            for name in names:
                if several_answers or not MODELS[name].reads_respondent:
                    yield model_settings(name)

    def _add(self, model: ModelSettings) -> None:
        if any(model.name == earlier.name for earlier in self.models):
            return
        if isinstance(model, EncoderSettings) and model.pretrain == "auto":
            affordable = self._within_reach(model.model_copy(update={"pretrain": True}))
            model = model.model_copy(update={"pretrain": affordable})
        if not isinstance(model, AverageSettings):
            self.jobs[model.name] = list(self._jobs_of(model))
        self.models.append(model)

    def _within_reach(self, model: ModelSettings) -> bool:
        """Whether there is a GPU to fit it, or it was fitted on one and brought here."""
        return has_gpu() or all(job.is_kept() for job in self._jobs_of(model))

    def _jobs_of(self, model: ModelSettings) -> Iterator[TrainingJob]:
        context, inputs, kind = self.context, self.inputs, MODELS[model.model]
        work, seeds = context.workspace.work, context.recipe.train.seeds
        own = [task for task in self.tasks if task.name in (model.tasks or [task.name])]
        setup = Setup(own, 0, work, vault=context.vault, may_spend=context.may_spend, store=work)
        paid = isinstance(model, FewShotSettings)
        reads_one = not (paid or kind.reads_respondent or model.model == TRIVIAL)
        folds = inputs.folds if model.folds else []
        surveyed = any(job.surveys for jobs in self.jobs.values() for job in jobs)
        surveys = reads_one and not kind.needs_torch and not surveyed
        selects = not paid and inputs.needs_selection(own)
        for seed in seeds:
            first = seed == seeds[0]
            for fold in [HOLDOUT, *folds, *[SELECTION] * (first and selects)]:
                job = TrainingJob(
                    model,
                    replace(setup, seed=seed),
                    fold,
                    saves=first and fold == HOLDOUT,
                    probes=first and reads_one and fold != SELECTION,
                    surveys=first and surveys and fold in (folds or [HOLDOUT]),
                )
                yield self._placed(job, paid)

    def _placed(self, job: TrainingJob, paid: bool) -> TrainingJob:
        work = self.context.workspace.work
        scratch = work / "checkpoints"
        # An LLM's answers are kept in the vault, and every run looks there again.
        key = token_hex(16) if paid else job.key(self.inputs)
        setup = replace(job.setup, checkpoints=scratch / key, shared=scratch)
        return replace(job, setup=setup, done=(scratch / "asked" if paid else work / "fits") / key)
