"""The part of each stage's summary that later stages read. A stage's own summary extends it."""

from collections.abc import Sequence

from mavuno.recipe.curate import SurveyFlag
from mavuno.runtime.summary import Facts, Summary
from mavuno.runtime.validation.results import SuiteResult
from mavuno.stats.estimate import Estimate
from mavuno.tasks import Task

TRIVIAL = "trivial"  # the model that answers with the commonest label, or the mean


class Collected(Summary):
    lacking_consent: list[str] = []  # surveys and private chats that state none
    quarantined: int = 0  # lines of the sources that could not be read


# Each flag in words, for curation's decisions and for its released column.
SURVEY_FLAGS: dict[SurveyFlag, str] = {
    "failed_attention": "failed an attention check",
    "speeder": "finished far faster than others",
    "straight_lining": "gave one rating to every item",
    "echoes_question": "repeats the question",
    "pasted_answer": "one text given to several questions",
    "repeat_respondent": "likely a repeat respondent",
    "discloses_diagnosis": "may disclose a stigmatised diagnosis",
}


class Curated(Summary):
    suites: list[SuiteResult] = []
    removed: dict[str, int] = {}  # by step, in the order that they ran


class Labelled(Summary):
    tasks: list[Task] = []
    synthetic: list[str] = []  # labelled sources that are made up, so their humans are stand-ins
    agreement: dict[str, Estimate] = {}  # by task: Krippendorff's alpha among its annotators


class ModelFacts(Facts):
    """One name in the predictions table."""

    name: str
    description: str = ""  # a noun phrase for strangers, such as "a linear model on n-grams"
    control: str | None = None  # for NAME-swapped: NAME, which is the same without swapped copies
    # Reading all of a person's answers is a separate setting: never rank the two together.
    reads_respondent: bool = False
    phase_of: str | None = None  # for NAME-supervised and NAME-pseudo: NAME, which is one of them
    train_seconds: float = 0.0  # one fit on the train split
    predict_seconds_per_1000: float = 0.0


class Trained(Summary):
    models: Sequence[ModelFacts] = []
    serving: dict[str, str] = {}  # by task: the model that `predict` uses unless told otherwise


class Score(Facts):
    task: str
    model: str
    scope: str  # the rows that it was measured on
    metric: str
    value: float
    low: float | None = None
    high: float | None = None


class Evaluated(Summary):
    scores: list[Score] = []  # each model's key metrics, on the rows that each task is quoted on


RESULTS_FILE = "results.json"  # in evaluate's folder: all that it found and that may be published
CARD_FOLDER = "card"  # in evaluate's folder: a public report that is short enough for the card
