"""The evaluate stage's summary. Its `public()` form is a release's machine-readable results."""

from typing import Annotated, Literal, Self

from pydantic import PlainSerializer

from mavuno.evaluate.audit_facts import GROUP_DIGITS, Audit, coarse, in_tens
from mavuno.runtime.handover import Evaluated
from mavuno.runtime.summary import Facts
from mavuno.stats.estimate import Estimate
from mavuno.tasks import Task

Scope = str  # one of the next two, or the name of a held-out split
CROSS_VALIDATION, ALL_LABELLED = "cross-validation", "all labelled"
# Against the best trivial answer: `unclear` is better, but by less than the paired interval.
Standing = Literal["beats", "unclear", "no"]
ShareMethod = Literal[
    "as labelled", "human sample", "LLM, corrected", "model, corrected", "LLM, uncorrected"
]

OVERALL = "overall"
SIGNIFICANCE = 0.05
FEWEST_RESAMPLED = 6  # people: five all favour the same of two equal models one time in 16
# The complete lists behind the tables of the review page.
FAIRNESS, VIOLATIONS, GROUP_SCORES, SHARE_LIST = "fairness", "violations", "group-scores", "shares"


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
    verdict: Standing | None = None


class ModelScores(Facts):
    """One model on one set of rows. With several seeds, a figure is the mean over them."""

    model: str
    trivial: bool = False
    reads_respondent: bool = False
    unanswered: int = 0  # rows with no prediction, which count as the trivial answer
    metrics: dict[str, Estimate]
    verdicts: dict[str, Standing] = {}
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
        size = {} if self.by == OVERALL else in_tens(self, "people")
        return self.model_copy(update=coarse(vars(self)) | {"uncorrected": raw, **size})


class Picture(Facts):
    """A figure under figures/, as PNG, PDF and SVG. All are fit to publish."""

    name: str
    section: str
    caption: str


class EvaluateSummary(Evaluated):
    resamples: int = 0
    min_group: int = 0
    unit: Literal["person", "text"] = "person"  # `people` are texts where no row has an author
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
