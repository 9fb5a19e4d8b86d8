"""The evaluate stage's summary. Its `public()` form is a release's machine-readable results."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import PlainSerializer

from mavuno.runtime.handover import Evaluated, Score
from mavuno.runtime.summary import Facts
from mavuno.stats.estimate import Estimate
from mavuno.tasks import Task

Scope = Literal["test", "validation", "cross-validation", "all labelled"]
# Against the best trivial answer: `unclear` is better, but by less than the paired interval.
Verdict = Literal["beats", "unclear", "no"]
Measure = Literal["delta_xauc", "disparate_impact", "true_positive_gap", "false_positive_gap"]

LOWER_IS_BETTER = frozenset({"rmse", "mse", "brier", "ece"})
# What models are compared on, by task type. The first decides which are marked and named best.
KEY_METRICS = {
    "single": ("macro_f1", "weighted_f1", "accuracy", "auc"),
    "multi": ("macro_f1", "weighted_f1", "auc"),
    "continuous": ("auc", "f1", "rmse", "r"),
}
SIGNIFICANCE = 0.05
FEWEST_RESAMPLED = 6  # people: five all favour the same of two equal models one time in 16
# Exact figures for two large groups that differ by three people would give those three away.
GROUP_DIGITS = 2
MOST_AUDIT_ROWS = 500  # of comparisons, of violations and of scores by group, in one audit


class Spread(Facts):
    mean: float
    deviation: float  # the sample standard deviation
    count: int


class ClassScores(Facts):
    label: str
    rows: int
    precision: Estimate
    recall: Estimate
    f1: Estimate
    auc: Estimate
    verdict: Verdict | None = None


class ModelScores(Facts):
    """One model on one set of rows. With several seeds, a figure is the mean over them."""

    model: str
    trivial: bool = False
    reads_respondent: bool = False
    unanswered: int = 0  # rows with no prediction, which count as the trivial answer
    metrics: dict[str, Estimate]
    verdicts: dict[str, Verdict] = {}
    classes: list[ClassScores]
    over_folds: dict[str, Spread] = {}
    over_seeds: dict[str, Spread] = {}
    # The rest describe the first seed.
    confusion: list[list[int]] = []  # rows are labels, columns predictions
    predicted: list[int] = []  # by class
    reliability: list[tuple[float, float, int]] = []  # probability, share that happened, count
    grid: list[list[int]] = []  # continuous tasks: true by predicted value, over `edges`


class Difference(Facts):
    """The first model's figure minus the second's. P-values are Holm-corrected within a table."""

    first: str
    second: str
    metric: str
    difference: Estimate
    bootstrap_p: float | None
    folds_p: float | None


class Scoreboard(Facts):
    scope: Scope
    rows: int
    people: int
    models: list[ModelScores]
    differences: list[Difference] = []

    def scores(self, model: str) -> ModelScores | None:
        return next((scores for scores in self.models if scores.model == model), None)


class GroupSize(Facts):
    name: str
    people: int


class Grouping(Facts):
    """One way to divide people: an attribute, a named group or an intersection."""

    name: str
    kind: Literal["attribute", "named", "intersection"]
    depth: int | None = None  # among the intersections; their base has 1
    people: int  # the population
    left_out: int  # people with a missing or refused value
    groups: list[GroupSize]
    too_small: int  # how many groups were too small to tell
    extremes_too_small: bool = False  # an intersection's all-privileged or all-protected cell
    small_groups: list[GroupSize] = []  # the largest of those


class Comparison(Facts):
    """One group, taken as privileged, against another, for one class of one model."""

    grouping: str
    group: str
    against: str
    people: int
    against_people: int
    leading: bool  # False for one cell of an intersection, which is kept only when flagged
    model: str
    label: str
    delta_xauc: Estimate
    disparate_impact: Estimate
    adjusted_disparate_impact: Estimate
    fairness_violation: Estimate
    true_positive_gap: Estimate
    false_positive_gap: Estimate
    p_value: float = 1.0  # its measures' smallest, corrected for the whole audit
    flags: dict[Measure, Literal["higher", "lower"]] = {}  # how the group is scored


class Violation(Facts):
    """The fairness violation over all of a grouping's groups that are large enough."""

    grouping: str
    model: str
    label: str
    estimate: Estimate


class GroupScores(Facts):
    grouping: str
    group: str
    people: int
    model: str
    metrics: dict[str, Estimate]  # F1, the error rate and, for scores, RMSE and the mean error


class Audit(Facts):
    scope: Scope
    people: int
    models: list[str]
    groupings: list[Grouping]
    comparisons: list[Comparison] = []
    violations: list[Violation] = []
    group_scores: list[GroupScores]
    compared: int = 0  # these two count the comparisons that the summary has no room for as well
    flagged: int = 0

    def public(self) -> Self:
        groupings = [own.model_copy(update={"small_groups": []}) for own in self.groupings]
        parts = {
            "groupings": groupings,
            "comparisons": [c.model_copy(update=_coarse(vars(c))) for c in self.comparisons],
            "violations": [v.model_copy(update=_coarse(vars(v))) for v in self.violations],
            "group_scores": [
                own.model_copy(update={"metrics": _coarse(own.metrics)})
                for own in self.group_scores
            ],
        }
        return self.model_copy(update=parts)


def _coarse(fields: Mapping[str, object]) -> dict[str, Estimate]:
    figures = ((name, own) for name, own in fields.items() if isinstance(own, Estimate))
    return {name: figure.rounded(GROUP_DIGITS) for name, figure in figures}


class Coefficient(Facts):
    features: list[str]
    rows: int | None
    value: float | None = None
    standard_error: float | None = None
    p_value: float | None = None
    corrected_p: float | None = None  # Holm, over every regression of this kind in the run
    reason: str | None = None  # why it is not estimable


class Regression(Facts):
    model: str
    scope: Scope
    rows: int
    interactions: bool
    coefficients: list[Coefficient]

    def public(self) -> Self:
        terms = [c.model_copy(update={"rows": None}) if c.reason else c for c in self.coefficients]
        return self.model_copy(update={"coefficients": terms})


class LabelError(Facts):
    id: str
    text: str
    label: str
    origin: str
    suggested: str
    margin: float


_PUBLIC_TASK = {"name", "type", "labels", "range", "median", "ties", "truth"}  # no column or person


class TaskResults(Facts):
    spec: Annotated[Task, PlainSerializer(lambda task: task.model_dump(include=_PUBLIC_TASK))]
    labels: list[str]  # the task's, or low and high
    chosen: str | None = None  # the model to quote: never picked on the test rows
    boards: list[Scoreboard] = []  # the one to quote comes first
    edges: list[float] = []  # continuous tasks: the bins of `distribution`
    distribution: list[int]  # labelled rows by bin or class
    audits: list[Audit] = []
    regressions: list[Regression] = []
    disputed: int = 0
    label_errors: list[LabelError] = []  # the most disputed; label-errors.csv has all

    def main_label(self, audit: Audit) -> str:
        """Where only one class is shown: the rarer of two, the most flagged, or the commonest."""
        if self.spec.type == "continuous":
            return self.labels[1]
        rows = dict(zip(self.labels, self.distribution, strict=True))
        if self.spec.type == "single" and len(rows) == 2:
            return min(self.labels, key=rows.__getitem__)
        flags = Counter(comparison.label for comparison in audit.comparisons if comparison.flags)
        return max(self.labels, key=lambda label: (flags[label], rows[label]))

    def public(self) -> Self:
        audits = [audit.public() for audit in self.audits]
        fits = [fit.public() for fit in self.regressions]
        return self.model_copy(update={"audits": audits, "regressions": fits, "label_errors": []})


class Timing(Facts):
    model: str
    train_seconds: float
    predict_seconds_per_1000: float


class EvaluateSummary(Evaluated):
    resamples: int = 0
    min_group: int = 0
    tasks: list[TaskResults] = []
    timings: list[Timing] = []
    figures: list[str] = []  # the names of the pictures under figures/, all fit to publish

    def headline_scores(self) -> list[Score]:
        """Each model's key metrics, on the rows that each task is quoted on."""
        return [
            Score(
                task=task.spec.name,
                model=scores.model,
                scope=task.boards[0].scope,
                metric=metric,
                value=figure.value,
                low=figure.low,
                high=figure.high,
            )
            for task in self.tasks
            for scores in task.boards[0].models
            for metric in KEY_METRICS[task.spec.type]
            if (figure := scores.metrics.get(metric)) and figure.value is not None
        ]

    def public(self) -> Self:
        """A copy with no rows, ids, timings, file names or small groups."""
        tasks = [task.public() for task in self.tasks]
        return self.model_copy(update={"tasks": tasks, "timings": [], "findings": []})
