"""The train stage's summary."""

from mavuno.runtime.handover import ModelFacts, Trained
from mavuno.runtime.summary import Facts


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


class TrainedModel(ModelFacts):
    kind: str = ""  # the model's name in the catalogue, such as ngram or xlm-r
    tasks: list[str] = []
    validation: dict[str, float] = {}  # by task: macro F1, or AUC for a continuous task
    trials: list[Trial] = []
    pseudo: list[PseudoRun] = []


class TrainSummary(Trained):
    models: list[TrainedModel] = []
    seeds: list[int] = []
    folds: int = 0
