"""One fit: a model, a fold and a seed, with its grid search and its pseudo-labelling."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mavuno.recipe.train import PHASES
from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import FittedSettings, ModelSettings, NeuralSettings, NgramSettings
from mavuno.tasks import Task
from mavuno.train.examples import Examples, Scores, group_folds
from mavuno.train.learner import Learner
from mavuno.train.model import Setup
from mavuno.train.pseudo import self_train
from mavuno.train.scoring import mean_score, task_scores
from mavuno.train.summary import PseudoRun, TrainedModel, Trial

_VALIDATION_SHARE = 8  # one group in this many is set aside when there is no validation split


@dataclass(frozen=True)
class Parts:
    """The rows that one fit may see, by what it may do with them."""

    train: Examples
    validation: Examples
    test: Examples  # only predicted
    pool: Examples = field(default_factory=lambda: Examples.of([]))
    extra: Examples = field(default_factory=lambda: Examples.of([]))  # predicted, and never scored

    def safe_pool(self) -> Examples:
        """A group is an author with all duplicates, so no judged row has a relative in it."""
        judged = np.concatenate([self.validation.groups, self.test.groups])
        return self.pool.take(~np.isin(self.pool.groups, judged))

    def about(self, tasks: list[Task], whole_people: bool) -> "Parts":
        """Without other tasks' labels, nor the rows that have only those."""

        def own(examples: Examples) -> Examples:
            narrow = Examples(examples.rows, {t.name: examples.targets[t.name] for t in tasks})
            return narrow if whole_people else narrow.take(narrow.labelled_for(tasks))

        return Parts(own(self.train), own(self.validation), own(self.test), self.safe_pool())


@dataclass(frozen=True)
class Result:
    report: TrainedModel
    scores: Scores  # of the validation rows, then the test rows, then the extra ones


def _needs_validation(settings: ModelSettings, tasks: list[Task]) -> bool:
    stops_early = isinstance(settings, NeuralSettings) and settings.patience is not None
    chooses = isinstance(settings, FittedSettings) and (settings.grid or settings.pseudo_labels)
    tunes = getattr(settings, "balance", None) == "tuned" and not isinstance(
        settings, NgramSettings
    )
    return stops_early or bool(chooses) or (tunes and any(t.type != "continuous" for t in tasks))


def _with_validation(parts: Parts, setup: Setup) -> Parts:
    """Set training groups aside for the tasks that have no validation label."""
    lacking = [task for task in setup.tasks if not parts.validation.labelled_for([task]).any()]
    if not lacking:
        return parts
    train = parts.train
    groups = np.unique(train.groups[train.labelled_for(lacking)])
    if len(groups) < _VALIDATION_SHARE:
        return parts
    aside = np.isin(train.groups, groups[group_folds(groups, _VALIDATION_SHARE, setup.seed) == 0])
    validation = parts.validation.joined(train.take(aside))
    return replace(parts, train=train.take(~aside), validation=validation)


def _search(settings: ModelSettings, setup: Setup, parts: Parts) -> tuple[Learner, list[Trial]]:
    """The model at the grid's best point. Only validation rows judge."""
    points = settings.trials() if isinstance(settings, FittedSettings) else [settings]
    trials: list[Trial] = []
    for index, point in enumerate(points):
        learner = Learner(point, replace(setup, checkpoints=setup.checkpoints / f"trial-{index}"))
        learner.fit(parts.train, parts.validation)
        if not (grid := getattr(settings, "grid", None)):
            return learner, []
        score = mean_score(learner.tasks, parts.validation, learner.predict(parts.validation))
        if all(score > trial.score for trial in trials):
            best = learner
        trials.append(Trial(values={key: str(getattr(point, key)) for key in grid}, score=score))
    return best, trials


class _Fit:
    def __init__(self, settings: ModelSettings, setup: Setup, parts: Parts) -> None:
        self.settings, self.given = settings, parts
        self.parts = (
            _with_validation(parts, setup) if _needs_validation(settings, setup.tasks) else parts
        )
        self.rule = getattr(settings, "pseudo_labels", None)
        pool = self.parts.safe_pool()
        self.setup = replace(setup, unlabelled=pool.texts, shared=setup.scratch)
        self.pool = pool.take(np.arange(min(len(pool), self.rule.pool if self.rule else 0)))

    def run(self, save: Callable[[Learner], None]) -> list[Result]:
        started = time.perf_counter()
        learner, trials = _search(self.settings, self.setup, self.parts)
        self._match_shares(learner)
        control, control_score = self._judge(learner, time.perf_counter() - started)
        control.report.trials = trials
        save(learner)
        if not (self.rule and len(self.pool)):
            return [control]
        started = time.perf_counter()
        counts = self_train(learner, self.parts.train, self.pool, self.rule)
        self._match_shares(learner)
        seconds = control.report.train_seconds + time.perf_counter() - started
        pseudo, pseudo_score = self._judge(learner, seconds)
        run = PseudoRun(
            seed=self.setup.seed,
            rule=self.rule.rule,
            pool=len(self.pool),
            control_score=control_score,
            pseudo_score=pseudo_score,
            chosen=pseudo_score > control_score,
            counts=counts,
        )
        if run.chosen:
            save(learner)
        name, winner = self.settings.name, pseudo if run.chosen else control
        return [
            _revised(winner, trials=trials, pseudo=[run]),
            *(
                _revised(result, name=f"{name}-{phase}", phase_of=name, trials=[])
                for phase, result in zip(PHASES, (control, pseudo), strict=True)
            ),
        ]

    def _match_shares(self, learner: Learner) -> None:
        """With few labels this is most of what the pool is worth, so the control gets it too."""
        if self.rule and self.rule.rule != "percentile" and len(self.pool):
            learner.tune(self.parts.train, self.pool, self.parts.validation, learner.parts)

    def _judge(self, learner: Learner, train_seconds: float) -> tuple[Result, float]:
        """The model's answers, and its score on the rows that choose between models."""
        asked = self.given.validation.joined(self.given.test)
        started = time.perf_counter()
        scores = learner.predict(asked)
        seconds = time.perf_counter() - started
        if len(extra := self.given.extra):
            more = learner.predict(extra)
            scores = {task: np.vstack([own, more[task]]) for task, own in scores.items()}
        validation = self.given.validation
        found = {task: answers[: len(validation)] for task, answers in scores.items()}
        report = TrainedModel(
            name=self.settings.name,
            kind=self.settings.model,
            tasks=[task.name for task in learner.tasks],
            reads_respondent=learner.reads_respondent,
            description=MODELS[self.settings.model].description,
            train_seconds=train_seconds,
            predict_seconds_per_1000=1000 * seconds / max(len(asked), 1),
            validation=task_scores(learner.tasks, validation, found),
        )
        if self.rule and self.parts is not self.given:
            validation = self.parts.validation
            found = learner.predict(validation)
        return Result(report, scores), mean_score(learner.tasks, validation, found)


def _revised(result: Result, **changes: object) -> Result:
    return Result(result.report.model_copy(update=changes), result.scores)


def fit(
    settings: ModelSettings, setup: Setup, parts: Parts, folder: Path | None = None
) -> list[Result]:
    """The result of the chosen model, which is saved in `folder`, then those of its phases."""

    def save(learner: Learner) -> None:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
            learner.save(folder)

    return _Fit(settings, setup, parts).run(save)
