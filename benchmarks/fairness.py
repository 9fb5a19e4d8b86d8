"""The audit's speed, beside fairlearn: `python -m benchmarks.fairness`.

fairlearn's cost is proportional to its resamples, so by default it runs fewer, and its time for
the full number is marked as scaled. `--peer-resamples 1000` runs it in full.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from fairlearn import metrics as fairlearn
from ruamel.yaml import YAML

from benchmarks import health_paper as paper
from benchmarks.corpus import DATA
from benchmarks.measure import print_table
from mavuno import pipeline
from mavuno.evaluate import stage
from mavuno.label.summary import LabelSummary
from mavuno.recipe import parse_recipe
from mavuno.runtime import schemas
from mavuno.runtime.executor import Executor
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import SHARD_ROWS, write_table
from mavuno.runtime.workspace import SUMMARY_FILE, Workspace
from mavuno.stats.bootstrap import Bootstrap, estimates
from mavuno.stats.fairness import GroupOutcomes, Groups
from mavuno.tasks import Task
from mavuno.train.summary import TrainSummary

RESAMPLES = 1000
RECIPES = Path(__file__).parents[1] / "recipes"
MODELS = ("Qwen2.5-72B", "Qwen2.5-7B", "Llama3.1-405B")


def timed(work: Callable[[], object]) -> tuple[float, object]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def shared_metrics(peer_resamples: int) -> list[list[object]]:
    """Selection and true-positive rates with intervals, for one model and gender by Bantu."""
    male, bantu = (paper.privileged()[name] for name in ("male", "Bantu"))
    known = ~np.isnan(male + bantu)
    truth = paper.truth("trust")[known] >= 0.8
    predicted = paper.predicted(MODELS[0], "trust")[known] >= 0.8
    cells = pd.DataFrame({"male": male[known], "bantu": bantu[known]}).astype(int)

    def theirs() -> np.ndarray:
        frame = fairlearn.MetricFrame(
            metrics={"selected": fairlearn.selection_rate, "found": fairlearn.true_positive_rate},
            y_true=truth,
            y_pred=predicted,
            sensitive_features=cells,
            n_boot=peer_resamples,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
        return frame.by_group.to_numpy()

    def ours() -> np.ndarray:
        each, codes = np.eye(4, dtype=bool), cells.to_numpy() @ [2, 1]
        groups = Groups(codes, np.ones(4, bool), each, each, ~each)
        bootstrap = Bootstrap(np.arange(len(codes)), RESAMPLES)
        outcomes = GroupOutcomes(truth, predicted, groups, bootstrap)
        outcomes.violation()
        rates = outcomes.by_level.positive_rate, outcomes.by_level.recall
        return np.array([[figure.value for figure in estimates(rate)] for rate in rates]).T

    (peer, expected), (own, found) = timed(theirs), timed(ours)
    np.testing.assert_allclose(found, expected)
    whole = peer * (RESAMPLES + 1) / (peer_resamples + 1)
    note = f", scaled from {peer:.1f} s for {peer_resamples}" * (peer_resamples != RESAMPLES)
    return [
        ["One model, gender by Bantu: fairlearn", f"{whole:.1f}{note}", ""],
        ["One model, gender by Bantu: Mavuno", f"{own:.3f}", f"{whole / own:,.0f}x fairlearn"],
    ]


def stage_row(name: str, recipe, workspace: Workspace) -> list[object]:
    out = workspace.folder("evaluate")
    out.mkdir()
    context = Context(
        recipe, workspace, workspace.vault, out, Executor(1), SHARD_ROWS, False, False
    )
    seconds, summary = timed(lambda: stage.run(context))
    compared = sum(audit.compared for task in summary.tasks for audit in task.audits)
    return [name, f"{seconds:.1f}", f"{compared:,} comparisons, pictures included"]


def survey(folder: Path) -> list[object]:
    """The shipped recipe, with three of the paper's models as outside predictions."""
    os.environ.setdefault("MAVUNO_MIRROR", str(DATA))
    content = YAML(typ="safe").load(RECIPES / "swahili-health.yaml")
    content["train"] = {"models": ["trivial"]}
    content["evaluate"]["predictions"] = [
        {
            "path": paper.WORKBOOK,
            "model": model,
            "task": task,
            "column": paper.prediction_column(model, task),
            "text": f"Text_{paper.TASKS[task]}",
            "unseen": True,
        }
        for model, task in paper.with_predictions(MODELS)
    ]
    recipe, workspace = parse_recipe(content, RECIPES), Workspace(folder, content["name"])
    pipeline.run(recipe, workspace, "train")
    return stage_row("The survey: 4 tasks, 3 models, every intersection", recipe, workspace)


def many_posts(folder: Path, rows: int) -> list[object]:
    """One model's test predictions for three classes, by 5 language groups and 47 counties."""
    rng, labels = np.random.default_rng(0), ["negative", "neutral", "positive"]
    author, truth = rng.integers(rows // 3, size=rows), rng.integers(3, size=rows)
    odds = np.exp(rng.normal(size=(rows, 3)) + np.eye(3)[truth])
    flags = [schemas.TAXONOMY + name for name in ("sheng", "tribal", "loanwords", "code_mixing")]
    columns = {"row": np.arange(rows), "author": author, "group": author, "county": author % 47}
    columns |= {"language_group": rng.integers(5, size=rows)}
    columns |= {flag: rng.binomial(1, 0.2, rows) for flag in flags}
    constants = {"kind": "post", "split": "test", "task": "sentiment", "origin": "human"}
    frame = pl.DataFrame(columns).with_columns(
        *(pl.lit(value).alias(name) for name, value in {**constants, "model": "model"}.items()),
        id=pl.col("row").cast(pl.Int64) + 10**18,
        value=pl.Series(labels).gather(truth),
        scores=pl.Series(odds / odds.sum(axis=1, keepdims=True)),
        seed=0,
    )
    workspace = Workspace(folder, "posts")
    for owner, name, table, schema in (
        ("curate", "records", frame, schemas.CURATED | dict.fromkeys(flags, pl.Int32)),
        ("label", "labels", frame, schemas.LABELS),
        ("label", "splits", frame, schemas.SPLITS),
        ("label", "coding", frame.with_columns(human=np.eye(3)[truth]), schemas.CODING),
        ("collect", "records", frame, schemas.RECORDS),
        ("collect", "respondents", frame.clear(), schemas.RESPONDENTS),
        ("train", "predictions", frame.with_columns(fold=schemas.HOLDOUT), schemas.PREDICTIONS),
    ):
        write_table(table, workspace.folder(owner) / name, schema)
    spec = Task(name="sentiment", type="single", labels=labels, truth="human")
    for owner, summary in (("label", LabelSummary(tasks=[spec])), ("train", TrainSummary())):
        (workspace.folder(owner) / SUMMARY_FILE).write_text(summary.model_dump_json())
    content = {"name": "posts", "version": "1.0.0", "license": "mit", "sources": [{"path": "."}]}
    name = f"{rows:,} predictions: 3 classes, 52 groups"
    return stage_row(name, parse_recipe(content, folder), workspace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-resamples", type=int, default=200)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = shared_metrics(arguments.peer_resamples)
        rows += [survey(Path(folder)), many_posts(Path(folder), arguments.rows)]
    print_table([f"Audit, with {RESAMPLES:,} resamples", "Seconds", ""], rows)


if __name__ == "__main__":
    main()
