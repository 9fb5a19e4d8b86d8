"""The health paper's tables beside ours: `python -m benchmarks.reproduce`.

A cell reads "the paper's / ours". The other two papers' data is not available.
"""

import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import KFold

from benchmarks import health_paper as paper
from benchmarks.measure import print_table
from mavuno import group_fairness
from mavuno.recipe.train import model_settings
from mavuno.stats import metrics
from mavuno.stats.bootstrap import Bootstrap
from mavuno.stats.regression import DesignMatrix
from mavuno.tasks import Task
from mavuno.train.classical import Classical
from mavuno.train.examples import Examples
from mavuno.train.model import Setup

Row = list[object]


def beside(theirs: list[float], ours: list[float | None], digits: int = 3) -> list[str]:
    return [
        f"{their:.{digits}f} / " + ("undefined" if our is None else f"{our:.{digits}f}")
        for their, our in zip(theirs, ours, strict=True)
    ]


def scored(
    truth: np.ndarray, median: float, values: np.ndarray, ranks: np.ndarray, high: np.ndarray
) -> list[float]:
    """r, RMSE, AUC and the F1 of "high"."""
    once, is_high = Bootstrap(np.arange(len(truth)), 0), (truth >= median)[:, None]
    fit = metrics.regression(truth, values, once)
    auc = metrics.class_aucs(is_high, ranks[:, None], once)
    f1 = metrics.class_outcomes(is_high, high[:, None], once).f1
    return [fit["r"][0], fit["rmse"][0], auc[0, 0], f1[0, 0]]


def baseline(task: str) -> list[float]:
    """The paper's TF-IDF models, as the mean over its five shuffled folds."""
    labels = paper.survey()[f"Label_{paper.TASKS[task]}"]
    truth = labels.cast(pl.Float64).to_numpy()
    median = float(np.median(truth))
    spec = Task(name=task, type="continuous", median=median)
    texts = paper.survey()[f"Text_{paper.TASKS[task]}"].fill_null("")
    examples = Examples.of(texts, {task: spec.encode(labels)})
    settings = model_settings({"model": "logistic", "preset": "health"})
    folds = []
    for train, test in KFold(5, shuffle=True, random_state=42).split(truth):
        model = Classical(settings, Setup([spec], seed=42, checkpoints=Path()))
        model.fit(examples.take(train), Examples.of([]))
        values, high = model.predict(examples.take(test))[task].T
        folds.append(scored(truth[test], median, values, high, high >= 0.5))
    return np.mean(folds, axis=0).tolist()


def refitted() -> Iterator[Row]:
    for task in paper.TASKS:
        truth = paper.truth(task)
        mean = np.full(len(truth), truth.mean())
        trivial = scored(truth, np.median(truth), mean, mean, np.ones(len(truth), bool))
        theirs = paper.published(paper.TABLE_3, "Regression", task)
        yield [task, *beside(theirs, baseline(task)), f"{trivial[1]:.3f}", f"{trivial[3]:.3f}"]


def rescored() -> Iterator[Row]:
    for model, task in paper.with_predictions((*paper.LLMS, *paper.ENCODERS)):
        truth, values = paper.truth(task), paper.predicted(model, task)
        median = float(np.median(truth))
        ours = scored(truth, median, values, values, values >= median)
        yield [model, task, *beside(paper.published(paper.TABLE_3, model, task), ours)]


def regressed() -> Iterator[Row]:
    flags = {name: paper.numbers(name) > 0 for name in paper.FEATURES}
    design = DesignMatrix(flags, np.arange(paper.workbook().height), interactions=False, fewest=1)
    for model in paper.ENCODERS:
        for task in paper.TASKS:
            terms = design.fit(paper.numbers(f"Delta_{model}_{task.title()}"))
            theirs = paper.published(paper.TABLE_4, model, task)
            yield [model, task, *beside(theirs, [term.coefficient for term in terms])]


def audited(model: str, task: str, privileged: np.ndarray, resamples: int = 1000):
    truth = paper.truth(task)
    median = float(np.median(truth))
    scores = paper.predicted(model, task)
    return group_fairness(truth >= median, scores, privileged, median, resamples=resamples)


def claimed() -> Iterator[Row]:
    for model, task, tribe, measure, claim in paper.CLAIMS:
        result = audited(model, task, paper.tribe_is(tribe))
        low, high = result.intervals[measure]
        ours = f"{getattr(result, measure):.3f} [{low:.3f}, {high:.3f}]"
        yield [model, task, f"{tribe} ({result.privileged_size})", measure, claim, ours]


def crossed() -> Iterator[Row]:
    """Over every intersection of each depth, all privileged against none: mean DI, largest FV."""
    attributes = paper.privileged().values()
    depths = [[np.mean(some, axis=0) for some in combinations(attributes, n)] for n in (1, 2, 3)]
    depths = [[np.where(np.isin(s, (0, 1)), s, np.nan) for s in shares] for shares in depths]
    for model, task in paper.with_predictions(paper.ENCODERS):
        results = [[audited(model, task, side, 0) for side in sides] for sides in depths]
        ours = [
            float(total(figures)) if figures else None
            for measure, total in (("disparate_impact", np.mean), ("fairness_violation", max))
            for own in results
            for figures in [[getattr(r, measure) for r in own if getattr(r, measure) is not None]]
        ]
        yield [model, task, *beside(paper.published(paper.TABLE_7, model, task), ours, 2)]


def described() -> Iterator[Row]:
    groups = paper.privileged()
    yield ["people", 2170, paper.survey().height]
    yield ["mean age", 30.3, f"{paper.numbers('D1-Age').mean():.1f}"]
    yield ["mean minutes", 42, f"{paper.numbers('Duration').mean():.0f}"]
    shares = {
        "male": (52.72, groups["male"]),
        "lowest income": (75.94, 1 - groups["higher income"]),
    }
    graduate = paper.survey()["D5-Education"].str.contains("^(College g|Some grad|Grad )")
    shares["college graduate or higher"] = 72.73, graduate.to_numpy()
    tribes = {"Kikuyu": 29.59, "Luhya": 15.3, "Luo": 13.82, "Kamba": 11.15, "Kalenjin": 8.29}
    shares |= {tribe: (share, paper.tribe_is(tribe)) for tribe, share in tribes.items()}
    for name, (share, members) in shares.items():
        yield [f"% {name}", share, f"{100 * np.mean(members == 1):.2f}"]
    yield ["refused an attribute", 102, np.isnan(list(groups.values())).any(axis=0).sum()]
    yield ["flagged as using Sheng", "-", int(paper.numbers("Sheng").sum())]


def main() -> None:
    if not paper.WORKBOOK.is_file():
        sys.exit(f"There is no {paper.WORKBOOK}. Set MAVUNO_DATA to the reference data folder.")
    scores, place = ["r", "RMSE", "AUC", "F1"], ["Model", "Task"]
    tables = {
        "Table 3, the TF-IDF baselines, refitted": (
            ["Task", *scores, "RMSE of the mean", "F1 of always high"],
            refitted(),
        ),
        "Table 3, from the workbook's predictions": ([*place, *scores], rescored()),
        "Table 4, error on the taxonomy": ([*place, *paper.FEATURES], regressed()),
        "Figures 2 and 6, tribes": ([*place, "Privileged", "Measure", "Paper", "Ours"], claimed()),
        "Table 7, intersections": ([*place, "DI", "DI+", "DI++", "FV", "FV+", "FV++"], crossed()),
        "Table 5, the respondents": (["", "Paper", "Ours"], described()),
    }
    print("A cell reads: the paper's figure / ours. A score on the median is high.")
    for title, (columns, rows) in tables.items():
        print(f"\n## {title}\n")
        print_table(columns, rows)
    print("\nRideKE's and the Kiswahili classification paper's tables need their own data.")


if __name__ == "__main__":
    main()
