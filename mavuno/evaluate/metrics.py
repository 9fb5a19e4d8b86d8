"""The table of metrics. One more entry is scored, compared, tabulated and exported."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.runs import Run
from mavuno.stats import metrics
from mavuno.stats.bootstrap import Bootstrap, Floats, Mask
from mavuno.stats.outcomes import Outcomes
from mavuno.tasks import HIGH, TaskType


@dataclass(frozen=True)
class Judged:
    """One run on one set of rows, with the work that several metrics share."""

    rows: LabelledRows
    run: Run
    bootstrap: Bootstrap
    # A baseline's answer moves a little from fold to fold, which pooled ranks would take for skill.
    trivial: bool

    @cached_property
    def outcomes(self) -> Outcomes:
        return metrics.class_outcomes(self.rows.truth, self.run.predicted, self.bootstrap)

    @cached_property
    def averages(self) -> dict[str, Floats]:
        return metrics.averaged(self.outcomes)

    @cached_property
    def audited(self) -> tuple[Mask, Floats]:
        """The truth and scores of the classes that stand against the rest."""
        return self.rows.truth[:, self.rows.audited], self.run.scores[:, self.rows.audited]

    @cached_property
    def aucs(self) -> Floats:
        truth, scores = self.audited
        ranks = 0 * scores if self.trivial else scores
        return metrics.class_aucs(truth, ranks, self.bootstrap)

    @cached_property
    def fit(self) -> dict[str, Floats]:
        assert self.run.values is not None
        fit = metrics.regression(self.rows.values, self.run.values, self.bootstrap)
        return fit | {"r": np.full_like(fit["r"], np.nan)} if self.trivial else fit


def forecasts(rows: LabelledRows, run: Run) -> tuple[Mask, Floats]:
    """What calibration judges: the top label's probability, or each yes-or-no probability."""
    if rows.spec.type == "single":
        return rows.truth[run.predicted][:, None], run.scores[run.predicted][:, None]
    return rows.truth[:, rows.audited], run.scores[:, rows.audited]


@dataclass(frozen=True)
class Metric:
    name: str
    wording: str
    draws: Callable[[Judged], Floats]  # the figure, then its value in each resample
    types: tuple[TaskType, ...] = ("single", "multi", "continuous")
    # Models are compared on a type's key metrics, and the first of them names the best.
    key_for: tuple[TaskType, ...] = ()
    lower_is_better: bool = False
    needs: Callable[[Run], bool] = lambda run: True
    undefined: str = "no row has a label"
    beats_trivial: bool = True  # whether beating the trivial answer on it means anything


def _average(name: str, wording: str, key_for: tuple[TaskType, ...] = ()) -> Metric:
    return Metric(name, wording, lambda judged: judged.averages[name], key_for=key_for)


def _of_high(name: str, wording: str, key_for: tuple[TaskType, ...] = ()) -> Metric:
    def draws(judged: Judged) -> Floats:
        return np.nan_to_num(getattr(judged.outcomes, name)[:, HIGH])

    return Metric(name, f"{wording} of high", draws, _SCORES, key_for)


def _of_values(name: str, wording: str, key_for: tuple[TaskType, ...], lower: bool) -> Metric:
    return Metric(
        *(name, wording, lambda judged: judged.fit[name], _SCORES, key_for, lower),
        needs=lambda run: run.values is not None,
        undefined="the predictions or the labels are constant",
    )


_LABELS: tuple[TaskType, ...] = ("single", "multi")
_SCORES: tuple[TaskType, ...] = ("continuous",)
_TABLE = (
    _average("macro_f1", "macro F1", _LABELS),
    _average("weighted_f1", "weighted F1", _LABELS),
    Metric(
        "accuracy",
        "accuracy",
        lambda j: metrics.accuracy(j.rows.truth, j.run.predicted, j.bootstrap),
        key_for=("single",),
    ),
    Metric(
        "auc",
        "AUC",
        lambda j: metrics.macro_average(j.aucs),
        key_for=(*_LABELS, *_SCORES),
        undefined="only one class occurs",
    ),
    _of_high("f1", "F1", _SCORES),
    _of_values("rmse", "RMSE", _SCORES, lower=True),
    _of_values("r", "r", _SCORES, lower=False),
    _of_values("mse", "MSE", (), lower=True),
    _of_high("precision", "precision"),
    _of_high("recall", "recall"),
    _average("macro_precision", "macro precision"),
    _average("macro_recall", "macro recall"),
    _average("weighted_precision", "weighted precision"),
    _average("weighted_recall", "weighted recall"),
    Metric(
        "brier",
        "Brier score",
        lambda j: metrics.brier(*j.audited, j.bootstrap),
        lower_is_better=True,
        needs=lambda run: run.probabilities,
    ),
    Metric(
        "ece",
        "calibration error",
        lambda j: metrics.calibration_error(*forecasts(j.rows, j.run), j.bootstrap),
        lower_is_better=True,
        needs=lambda run: run.probabilities,
        beats_trivial=False,  # a constant answer is calibrated by construction
    ),
)
METRICS = {metric.name: metric for metric in _TABLE}


def key_metrics(task_type: TaskType) -> list[str]:
    return [name for name, metric in METRICS.items() if task_type in metric.key_for]


def measure(judged: Judged) -> dict[str, Floats]:
    """The draws of every metric that suits the task and the run."""
    return {
        name: metric.draws(judged)
        for name, metric in METRICS.items()
        if judged.rows.spec.type in metric.types and metric.needs(judged.run)
    }
