"""The labelled reference sets as published, split as the model benchmarks use them."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import KFold

from benchmarks.corpus import DATA
from mavuno.recipe.train import model_settings
from mavuno.stats import metrics
from mavuno.stats.bootstrap import Bootstrap, estimate
from mavuno.tasks import HIGH, Task
from mavuno.train.examples import Examples, Scores, labelled
from mavuno.train.fitting import Parts, Result, fit
from mavuno.train.model import Setup

# Where `embeddings` keeps its vectors. Delete it to time a first run.
_VECTORS = Path(tempfile.gettempdir(), "mavuno-benchmark-vectors")
_SURVEY_COLUMNS = {
    "literacy": "SubjectiveLit",
    "trust": "TrustPhys",
    "anxiety": "Anxiety",
    "numeracy": "Numeracy",
}


@dataclass(frozen=True)
class LabelledSet:
    tasks: list[Task]
    splits: list[Parts]  # one, or the survey's five folds
    metric: str

    def fit(
        self, model: str | dict, parts: Parts, seed: int = 42, keep: Path | None = None
    ) -> list[Result]:
        """With `keep`, a network's checkpoints stay there, so a stopped run can resume."""
        with tempfile.TemporaryDirectory() as folder:
            setup = Setup(self.tasks, seed, keep or Path(folder), store=_VECTORS)
            return fit(model_settings(model), setup, parts)

    def draws(self, task: Task, parts: Parts, scores: Scores, seed: int = 0) -> np.ndarray:
        """The metric on the test rows, then on 1,000 resamples of them."""
        target = parts.test.targets[task.name]
        known = labelled(target)
        truth, given = target[known] == 1, scores[task.name][len(parts.validation) :][known]
        bootstrap = Bootstrap(parts.test.groups[known], seed=seed)
        if self.metric == "auc":
            return metrics.class_aucs(truth[:, [HIGH]], given[:, [HIGH]], bootstrap)[:, 0]
        if self.metric == "accuracy":
            return metrics.accuracy(truth, task.decide(given), bootstrap)
        outcomes = metrics.class_outcomes(truth, task.decide(given), bootstrap)
        return metrics.averaged(outcomes)[self.metric]


def with_interval(draws: np.ndarray, sign: str = "") -> str:
    found = estimate(100 * draws)
    interval = "" if found.low is None else f" ({found.low:.1f} to {found.high:.1f})"
    return f"{found.value:{sign}.1f}{interval}"


def _three_ways(examples: Examples, sizes: list[int]) -> list[Parts]:
    sides = np.split(np.arange(len(examples)), np.cumsum(sizes[:2]))
    return [Parts(*(examples.take(side) for side in sides))]


def _single(name: str, texts: pl.Series, values: pl.Series) -> tuple[list[Task], Examples]:
    task = Task(name=name, type="single", labels=values.unique().sort().to_list())
    return [task], Examples.of(texts, {name: task.encode(values)})


def afrisenti() -> LabelledSet:
    files = [DATA / "afrisenti-swa" / f"{side}.tsv" for side in ("train", "dev", "test")]
    sides = [pl.read_csv(file, separator="\t", quote_char=None) for file in files]
    rows = pl.concat(sides)
    tasks, examples = _single("sentiment", rows["tweet"], rows["label"])
    return LabelledSet(tasks, _three_ways(examples, list(map(len, sides))), "weighted_f1")


def brighter() -> LabelledSet:
    sides = [
        pl.read_csv(DATA / "brighter-swa" / f"{side}.csv") for side in ("train", "dev", "test")
    ]
    rows = pl.concat(sides)
    emotions = rows.drop("id", "text")
    task = Task(name="emotions", type="multi", labels=emotions.columns)
    examples = Examples.of(rows["text"], {task.name: emotions.to_numpy().astype(float)})
    return LabelledSet([task], _three_ways(examples, list(map(len, sides))), "macro_f1")


def news() -> LabelledSet:
    """It has no official splits: 70%, 10% and 20% of a seeded shuffle, with no text twice."""
    rows = pl.read_csv(DATA / "swahili-news" / "news.csv")
    rows = rows[np.random.default_rng(42).permutation(rows.height)].with_row_index("place")
    ends = [int(rows.height * share) for share in (0.7, 0.8)]
    rows = rows.unique("content", keep="first", maintain_order=True)
    train, rest = ((rows["place"] < end).sum() for end in ends)
    tasks, examples = _single("topic", rows["content"], rows["category"].str.to_lowercase())
    return LabelledSet(tasks, _three_ways(examples, [train, rest - train]), "accuracy")


def survey() -> LabelledSet:
    """The health paper's five folds of people."""
    people = pl.read_csv(
        DATA / "health-survey" / "SwahiliCulturalPsychData.csv", infer_schema=False
    )
    people = people.with_row_index("group")
    rows = pl.concat(
        people.select(
            "group",
            text=pl.col(f"Text_{column}").fill_null(""),
            value=f"Label_{column}",
            question=pl.lit(name),
            person=pl.col("group").cast(pl.String),
        )
        for name, column in _SURVEY_COLUMNS.items()
    )
    tasks, targets = [], {}
    for name in _SURVEY_COLUMNS:
        values = rows.select(pl.when(question=name).then("value")).to_series()
        tasks.append(Task(name=name, type="continuous", median=values.cast(pl.Float64).median()))
        targets[name] = tasks[-1].encode(values)
    examples, splits = Examples(rows.drop("value"), targets), []
    for _, held_out in KFold(5, shuffle=True, random_state=42).split(people):
        test = np.isin(examples.groups, held_out)
        splits.append(Parts(examples.take(~test), examples.take(test & False), examples.take(test)))
    return LabelledSet(tasks, splits, "auc")


SETS = {"afrisenti": afrisenti, "brighter": brighter, "news": news, "survey": survey}
