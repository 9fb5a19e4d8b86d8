"""The train stage's summary."""

from mavuno.summaries.base import Facts, Summary

TRIVIAL = "trivial"  # the model that answers with the commonest label, or the mean


class PseudoCount(Facts):
    """What one epoch of pseudo-labelling accepted for one class."""

    epoch: int
    task: str
    label: str
    threshold: float  # the mean over batches, where a rule sets one in each batch
    predicted: int
    accepted: int


class PseudoRun(Facts):
    """Pseudo-labelling against its supervised control, for one seed on the train split."""

    seed: int
    rule: str
    pool: int
    control_score: float
    pseudo_score: float
    chosen: bool
    counts: list[PseudoCount]


class Trial(Facts):
    """One point of a grid search."""

    values: dict[str, str]
    score: float


class TrainedModel(Facts):
    """One name in the predictions table."""

    name: str
    kind: str = ""  # the model's name in the catalogue, such as ngram or xlm-r
    tasks: list[str] = []
    # Reading all of a person's answers is a separate setting: never rank the two together.
    reads_respondent: bool = False
    phase_of: str | None = None  # for NAME-supervised and NAME-pseudo: NAME, which is one of them
    train_seconds: float = 0.0  # one fit on the train split
    predict_seconds_per_1000: float = 0.0
    validation: dict[str, float] = {}  # by task: macro F1, or AUC for a continuous task
    trials: list[Trial] = []
    pseudo: list[PseudoRun] = []


class TrainSummary(Summary):
    models: list[TrainedModel] = []
    serving: dict[str, str] = {}  # by task: the model that `predict` uses unless told otherwise
    seeds: list[int] = []
    folds: int = 0
