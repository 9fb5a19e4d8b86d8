"""The label stage's summary."""

from mavuno.runtime.handover import Labelled
from mavuno.runtime.summary import Facts
from mavuno.stats.estimate import Estimate
from mavuno.tasks import VoteKind


class Annotator(Facts):
    name: str
    public_name: str
    kind: VoteKind
    votes: int
    abstentions: int = 0  # a person's skips, or an LLM's refused and invalid answers


class PairAgreement(Facts):
    first: str
    second: str
    rows: int
    kappa: Estimate | None = None  # classes
    alpha: Estimate | None = None  # scores

    @property
    def beyond_chance(self) -> Estimate:
        figure = self.kappa or self.alpha
        assert figure
        return figure

    confusion: list[list[int]] = []  # the first's label by the second's


class Agreement(Facts):
    """Among a task's annotators; for a multi-label task, on one label."""

    label: str | None = None
    rows: int  # with two votes or more
    alpha: Estimate
    fleiss: Estimate | None = None
    pairs: list[PairAgreement] = []


class LlmAgreement(Facts):
    group: str  # "all", or a language group
    rows: int
    match: Estimate  # the share of equal labels; for scores, the root mean squared difference
    beyond_chance: Estimate  # Cohen's kappa; for scores, Krippendorff's alpha


class AltTest(Facts):
    humans: int
    winning_rate: float
    advantage: float


class ClassAgreement(Facts):
    label: str
    rows: int  # that the humans put in it
    precision: Estimate
    recall: Estimate
    f1: Estimate


class LlmEvidence(Facts):
    name: str
    against_humans: list[LlmAgreement] = []
    by_class: list[ClassAgreement] = []
    on_common_rows: LlmAgreement | None = (
        None  # those that every LLM answered, if there are several
    )
    alt_test: AltTest | None = None  # None with too few humans


class PickYield(Facts):
    """What the labelled rows of one batch held, beside its random control."""

    batch: int
    pick: str
    picked: dict[str, int]  # rows by class
    picked_rows: int
    control: dict[str, int]
    control_rows: int


class TaskReport(Facts):
    name: str
    annotators: list[Annotator] = []  # the busiest
    annotator_count: int = 0
    origins: dict[str, dict[str, int]] = {}  # labels by split and origin
    classes: dict[str, dict[str, int]] = {}  # labels by split and class
    methods: dict[str, int] = {}
    open_ties: int = 0
    test_ties: int = 0  # those that would be in the test split once settled
    test_tie_share: float = 0.0
    rare_classes: list[str] = []
    agreement: list[Agreement] = []
    llms: list[LlmEvidence] = []
    among_llms: list[PairAgreement] = []
    uncoded: dict[str, int] = {}  # by label: rows that were labelled before it existed
    picks: list[PickYield] = []


class InvalidVotes(Facts):
    task: str
    value: str
    annotators: list[str]
    count: int
    ids: list[str]  # the first few
    advice: str


class LlmUse(Facts):
    name: str
    model: str
    shots: int
    trial: bool
    answers: int
    abstentions: dict[str, int]  # by cause
    missing: int
    requests: int  # over all runs, as are the figures below
    budget_used: int
    budget: int | None
    tokens: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    dropped: list[str]  # parameters that its server refused


class SplitReport(Facts):
    rows: dict[str, int] = {}
    reserved: dict[str, int] = {}
    withheld: dict[str, int] = {}  # by reason
    pool: int = 0
    official: bool = False
    folds: int = 0
    rows_with_author: int = 0
    shared_authors: int = 0  # found in two splits by a check after the fact
    shared_texts: int = 0
    oversized_groups: list[int] = []  # their sizes, largest first
    attribute_gaps: dict[str, float] = {}  # the largest gap in a value's share, train against test


class LabelSummary(Labelled):
    merge: str = "skill"
    epsilon: float = 0.15
    reports: list[TaskReport] = []
    splits: SplitReport = SplitReport()
    llms: list[LlmUse] = []
    invalid: list[InvalidVotes] = []
    notes: str | None = None  # the listing of annotators' notes and LLMs' rationales
