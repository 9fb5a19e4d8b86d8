"""A recipe's model over all its tasks: fitted as one or in parts, saved and loaded."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from mavuno.errors import newer_format, require
from mavuno.recipe.train import model_settings
from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import AverageSettings, ModelSettings, NeuralSettings, NgramSettings
from mavuno.tasks import VALUE, Task
from mavuno.train.balance import oversampled
from mavuno.train.examples import Examples, Scores, labelled
from mavuno.train.model import Model, Setup
from mavuno.train.swaps import with_swapped_copies
from mavuno.train.thresholds import label_shares, tuned_offsets

FORMAT = 1
MANIFEST = "model.json"

_NEURAL_LIBRARIES = ("torch", "transformers")
_SEED_STEP = 7919  # between repeats, so that seeds 1, 2 and 3 share no network


class SavedModel(BaseModel):
    format: int = FORMAT
    settings: dict[str, Any]
    parts: list[list[Task]]


def has_torch() -> bool:
    return all(map(find_spec, _NEURAL_LIBRARIES))


def require_libraries(settings: ModelSettings) -> None:
    for library in _NEURAL_LIBRARIES if MODELS[settings.model].needs_torch else ():
        require(library, extra="neural")


def _model(settings: ModelSettings, setup: Setup) -> Model:
    require_libraries(settings)
    module, _, name = MODELS[settings.model].code.rpartition(".")
    return getattr(import_module(f"mavuno.train.{module}"), name)(settings, setup)


class Learner:
    def __init__(self, settings: ModelSettings, setup: Setup) -> None:
        self.settings, self.setup = settings, setup
        self.reads_respondent = MODELS[settings.model].reads_respondent
        self.parts: list[Model] = []

    @property
    def tasks(self) -> list[Task]:
        return list({task.name: task for part in self.parts for task in part.tasks}.values())

    def fit(self, train: Examples, validation: Examples) -> None:
        """Fit every task that has a training label."""
        by_part: dict[object, list[Task]] = {}
        for task in self.setup.tasks:
            if train.labelled_for([task]).any():
                by_part.setdefault(self._part_of(task, train), []).append(task)
        self._assemble(list(by_part.values()) * getattr(self.settings, "repeats", 1))
        for part in self.parts:
            part.fit(self._training_rows(part, train), self._own(part, validation))
        if getattr(self.settings, "balance", None) == "tuned":
            untuned = [part for part in self.parts if not part.tunes_itself]
            self.tune(train, validation, validation, untuned)

    def tune(
        self, train: Examples, reference: Examples, validation: Examples, parts: Sequence[Model]
    ) -> None:
        """Move the parts' thresholds, so that `reference` gets about the shares of `train`."""
        for part in parts if len(validation) else []:
            tasks = [task for task in part.tasks if task.type != "continuous"]
            judged = validation.take(validation.labelled_for(part.tasks))
            asked = judged if reference is validation else reference
            if not (tasks and len(judged)):
                continue
            scores = part.predict(judged)
            found = scores if asked is judged else part.predict(asked)
            for task in tasks:
                name = task.name
                rows = asked.answering(train.questions_of(task))
                if asked is judged:
                    rows = labelled(judged.targets[name])
                if rows.any():
                    shares, target = label_shares(train.targets[name]), judged.targets[name]
                    part.shift(
                        task, tuned_offsets(task, found[name][rows], shares, scores[name], target)
                    )

    def refine(self, train: Examples, pseudo: Examples, epoch: int, epochs: int) -> None:
        for part in self.parts:
            part.refine(self._training_rows(part, train), self._own(part, pseudo), epoch, epochs)

    def _part_of(self, task: Task, train: Examples) -> object:
        """Tasks with equal answers are learnt together."""
        settings = self.settings
        if self.reads_respondent or (isinstance(settings, NeuralSettings) and settings.shared):
            return None
        if isinstance(settings, NgramSettings):
            return train.questions_of(task)
        return task.name

    def _assemble(self, parts: list[list[Task]]) -> None:
        setup, self.parts = self.setup, []
        for index, tasks in enumerate(parts):
            own = replace(
                setup,
                tasks=tasks,
                seed=setup.seed + _SEED_STEP * parts[:index].count(tasks),
                checkpoints=setup.checkpoints / str(index),
                shared=setup.scratch,
            )
            self.parts.append(_model(self.settings, own))

    def _own(self, part: Model, examples: Examples) -> Examples:
        if self.reads_respondent or not len(examples):
            return examples
        return examples.take(examples.labelled_for(part.tasks))

    def _training_rows(self, part: Model, train: Examples) -> Examples:
        own = self._own(part, train)
        if getattr(self.settings, "name_swaps", False):
            own = with_swapped_copies(own, self.setup.seed)
        if getattr(self.settings, "balance", None) == "oversample":
            return oversampled(own, part.tasks, self.setup.seed)
        return own

    def predict(self, examples: Examples, wanted: dict[str, np.ndarray] | None = None) -> Scores:
        """Scores by task, at least for its `wanted` rows: by default, those that have its label."""
        found = {task.name: np.full((len(examples), task.width), np.nan) for task in self.tasks}
        repeats = getattr(self.settings, "repeats", 1)
        if wanted is None:
            wanted = {name: labelled(target) for name, target in examples.targets.items()}
        for part in self.parts:
            rows = np.logical_or.reduce(
                [wanted.get(task.name, np.zeros(len(examples), bool)) for task in part.tasks]
            )
            if rows.any():
                rows |= self.reads_respondent
                for name, scores in part.predict(examples.take(rows)).items():
                    found[name][rows] = np.nan_to_num(found[name][rows]) + scores / repeats
        for task in self.tasks:
            if task.range:
                found[task.name][:, VALUE] = found[task.name][:, VALUE].clip(*task.range)
        return found

    def _folders(self, folder: Path) -> list[Path]:
        several = len(self.parts) > 1
        return [folder / f"part-{i + 1}" if several else folder for i in range(len(self.parts))]

    def save(self, folder: Path) -> None:
        for part, place in zip(self.parts, self._folders(folder), strict=True):
            place.mkdir(parents=True, exist_ok=True)
            part.save(place)
        write_manifest(self.settings, [part.tasks for part in self.parts], folder)

    def restore(self, parts: list[list[Task]], folder: Path) -> None:
        self._assemble(parts)
        for part, place in zip(self.parts, self._folders(folder), strict=True):
            part.restore(place)


class Average:
    """The mean of saved models' scores, on the tasks that all of them have."""

    def __init__(
        self, settings: ModelSettings, members: list["Learner | Average"], tasks: list[Task]
    ) -> None:
        self.settings, self.members, self.tasks = settings, members, tasks
        self.reads_respondent: bool = any(member.reads_respondent for member in members)

    def predict(self, examples: Examples, wanted: dict[str, np.ndarray]) -> Scores:
        each = [member.predict(examples, wanted) for member in self.members]
        return {task.name: np.mean([one[task.name] for one in each], axis=0) for task in self.tasks}


def write_manifest(settings: ModelSettings, parts: list[list[Task]], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    manifest = SavedModel(settings=settings.model_dump(mode="json"), parts=parts)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")


def load(folder: Path, setup: Setup, listed: Sequence[ModelSettings] = ()) -> Learner | Average:
    """A saved model. Its files are safetensors, skops, Parquet or JSON, never a pickle.

    The recipe's `listed` models say where a frozen encoder's folder is on this machine.
    """

    class Stamped(BaseModel):
        format: int

    content = (folder / MANIFEST).read_bytes()
    if (found := Stamped.model_validate_json(content).format) > FORMAT:
        raise newer_format(folder, found, FORMAT)
    manifest = SavedModel.model_validate_json(content)
    moved = (m.model_dump(include={"name", "path"}) for m in listed if m.name == folder.name)
    settings = model_settings(manifest.settings | next(moved, {}))
    if isinstance(settings, AverageSettings):
        members = [load(folder.parent / name, setup, listed) for name in settings.of]
        return Average(settings, members, manifest.parts[0])
    learner = Learner(settings, setup)
    learner.restore(manifest.parts, folder)
    return learner
