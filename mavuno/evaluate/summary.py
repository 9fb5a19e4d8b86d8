"""The evaluate stage's summary. Its `public()` form is a release's machine-readable results."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import PlainSerializer

from mavuno.runtime.handover import Evaluated
from mavuno.runtime.summary import Facts
from mavuno.stats.estimate import Estimate
from mavuno.tasks import Task

Scope = str  # cross-validation, all labelled, or the name of a held-out split
# Against the best trivial answer: `unclear` is better, but by less than the paired interval.
Verdict = Literal["beats", "unclear", "no"]
Measure = Literal["delta_xauc", "disparate_impact", "true_positive_gap", "false_positive_gap"]
GroupingKind = Literal["attribute", "named", "intersection", "mention"]
ShareMethod = Literal[
    "as labelled", "human sample", "LLM, corrected", "model, corrected", "LLM, uncorrected"
]

ANY_GROUP = "any"  # the texts that name any group of a kind
OVERALL = "overall"
WITHHELD = "withheld"
SIGNIFICANCE = 0.05
FEWEST_RESAMPLED = 6  # people: five all favour the same of two equal models one time in 16
# Exact figures for two large groups that differ by three people would give those three away.
GROUP_DIGITS = 2
FEWEST_NAMED = 10  # people: a smaller group is not even named in public
MOST_AUDIT_ROWS = 500  # of comparisons, of violations and of scores by group, in one audit
# The complete lists behind the tables of the review page.
FAIRNESS, VIOLATIONS, GROUP_SCORES, SHARE_LIST = "fairness", "violations", "group-scores", "shares"


def _in_tens(facts: Facts, *counts: str) -> dict[str, int]:
    """Exact sizes of the large groups, taken from the total, would give a small one's."""
    return {name: (getattr(facts, name) + 5) // 10 * 10 for name in counts}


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
    """One way to divide people: an attribute, a named group, an intersection, or whom they name."""

    name: str
    kind: GroupingKind
    attribute: str  # what it divides by, which for a named group is not its name
    depth: int | None = None  # among the intersections; each of their parts has 1
    people: int  # the population
    left_out: int  # people with a missing or refused value
    groups: list[GroupSize]
    too_small: int  # how many groups were too small to tell
    extremes_too_small: bool = False  # an intersection's all-privileged or all-protected cell
    small_groups: list[GroupSize] = []  # the largest of those
    small_names: list[str] = []  # those of them that may be named in public
    withheld: list[str] = []  # large groups whose figures would show a small one's by subtraction

    def public(self) -> Self:
        groups = [own.model_copy(update=_in_tens(own, "people")) for own in self.groups]
        sizes = _in_tens(self, "people", "left_out")
        return self.model_copy(update={"groups": groups, "small_groups": [], **sizes})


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
    true_positive_rates: tuple[float, float] | None = None  # the group's, then the other's
    false_positive_rates: tuple[float, float] | None = None
    p_value: float = 1.0  # its measures' smallest, corrected for the whole audit
    flags: dict[Measure, Literal["higher", "lower"]] = {}  # how the group is scored

    def public(self, withheld: bool) -> Self:
        rates = {
            name: tuple(round(r, GROUP_DIGITS) for r in pair) if pair and not withheld else None
            for name in ("true_positive_rates", "false_positive_rates")
            for pair in [getattr(self, name)]
        }
        # Unlike the rates, a figure of ranks does not add up to a total, so it is always shown.
        ranks = {"delta_xauc": self.delta_xauc.rounded(GROUP_DIGITS)}
        sizes = _in_tens(self, "people", "against_people")
        return self.model_copy(update=_coarse(vars(self), withheld) | rates | ranks | sizes)


class Depth(Facts):
    """The intersections of so many attributes together, for the task's main label."""

    model: str
    depth: int
    compared: int
    disparate_impact: Estimate  # their mean
    fairness_violation: Estimate  # their largest


class Flips(Facts):
    """What happens to a model's answer when a group's name is swapped for another's."""

    model: str
    attribute: str
    group: str  # or ANY_GROUP
    texts: int
    rate: Estimate  # of swaps that change the answer
    pull: Estimate  # how much more often the main label is given with the name than without


class Remedy(Facts):
    """A model that was trained on name-swapped copies. Each pair has its control's figure first."""

    model: str
    control: str
    attribute: str
    flips: tuple[float, float]
    false_positive_gaps: tuple[float, float] | None
    scores: tuple[float, float]  # of the task's first key metric
    difference: Estimate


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
    depths: list[Depth] = []
    flips: list[Flips] = []
    remedies: list[Remedy] = []
    compared: int = 0  # these two count the comparisons that the summary has no room for as well
    flagged: int = 0

    def public(self) -> Self:
        withheld = {own.name: set(own.withheld) for own in self.groupings}
        parts = {
            "groupings": [own.public() for own in self.groupings],
            "comparisons": [
                own.public(not withheld[own.grouping].isdisjoint((own.group, own.against)))
                for own in self.comparisons
            ],
            "depths": [d.model_copy(update=_coarse(vars(d))) for d in self.depths],
            "violations": [  # the worst group may be the one withheld
                own.model_copy(update=_coarse(vars(own), bool(withheld[own.grouping])))
                for own in self.violations
            ],
            "group_scores": [
                own.model_copy(update={"metrics": _coarse(own.metrics), **_in_tens(own, "people")})
                for own in self.group_scores
                if own.group not in withheld[own.grouping]
            ],
        }
        return self.model_copy(update=parts)


def _coarse(fields: Mapping[str, object], withheld: bool = False) -> dict[str, Estimate]:
    figures = ((name, own) for name, own in fields.items() if isinstance(own, Estimate))
    blank = Estimate(None, reason=WITHHELD)
    return {name: blank if withheld else own.rounded(GROUP_DIGITS) for name, own in figures}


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


_PUBLIC_TASK = {"name", "type", "labels", "range", "median", "ties", "truth"}  # no column or person


class TaskResults(Facts):
    spec: Annotated[Task, PlainSerializer(lambda task: task.model_dump(include=_PUBLIC_TASK))]
    labels: list[str]  # the task's, or low and high
    main_label: str  # the class that matters most, where only one is shown
    chosen: str | None = None  # the model to quote: never picked on the test rows
    boards: list[Scoreboard] = []  # the one to quote comes first
    edges: list[float] = []  # continuous tasks: the bins of `distribution`
    distribution: list[int]  # labelled rows by bin or class
    audits: list[Audit] = []
    regressions: list[Regression] = []
    disputed: int = 0
    label_errors: str | None = None  # the listing of the disputed rows

    def public(self) -> Self:
        audits = [audit.public() for audit in self.audits]
        fits = [fit.public() for fit in self.regressions]
        return self.model_copy(update={"audits": audits, "regressions": fits, "label_errors": None})


class Timing(Facts):
    model: str
    train_seconds: float
    predict_seconds_per_1000: float


class Share(Facts):
    """A class's share, or a score's mean, in a group that is large enough to publish."""

    task: str
    population: str  # a survey's name, or posts
    label: str | None  # None for a mean
    by: str  # or OVERALL
    group: str
    people: int
    estimate: Estimate
    uncorrected: float | None  # as the machine has it
    method: ShareMethod
    weighted: bool

    def public(self) -> Self:
        raw = self.uncorrected and round(self.uncorrected, GROUP_DIGITS)
        size = {} if self.by == OVERALL else _in_tens(self, "people")
        return self.model_copy(update=_coarse(vars(self)) | {"uncorrected": raw, **size})


class Picture(Facts):
    """A figure under figures/, as PNG, PDF and SVG. All are fit to publish."""

    name: str
    section: str
    caption: str


class EvaluateSummary(Evaluated):
    resamples: int = 0
    min_group: int = 0
    human_flags: bool = False  # a source says which texts have the features of the error analysis
    models: dict[str, str] = {}  # what each trained model is
    tasks: list[TaskResults] = []
    shares: list[Share] = []
    timings: list[Timing] = []
    figures: list[Picture] = []

    def audits(self) -> list[tuple[TaskResults, Audit]]:
        return [(task, audit) for task in self.tasks for audit in task.audits]

    def public(self) -> Self:
        """A copy with no rows, ids, timings, file names or figures of small groups."""
        parts = {"tasks": [task.public() for task in self.tasks], "timings": [], "findings": []}
        return self.model_copy(update=parts | {"shares": [own.public() for own in self.shares]})
