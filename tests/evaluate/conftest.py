"""The earlier stages' tables, written directly, so that a test decides what the models predict."""

import json

import numpy as np
import polars as pl
import pytest

from mavuno.evaluate import stage
from mavuno.label.summary import LabelSummary
from mavuno.runtime import schemas
from mavuno.runtime.executor import Executor
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import write_table
from mavuno.tasks import Task
from mavuno.train.summary import TrainedModel, TrainSummary

FEATURES = ("sheng", "tribal", "loanwords", "code_mixing")


class Upstream:
    def __init__(self, project, rows, **columns):
        self.project, self.rng = project, np.random.default_rng(0)
        row = np.arange(rows)
        defaults = {
            "row": row,
            "id": [f"id{n:05d}" for n in row],
            "kind": ["survey"] * rows,
            "source": ["demo"] * rows,
            "author": [f"person{n}" for n in row],
            "clean_text": [f"jibu la siri {n}" for n in row],
            "split": np.array(["train", "train", "validation", "test"])[row % 4],
            "fold": row % 5,
            "group": row,
            **{f"tax_{name}": self.rng.binomial(1, 0.3, rows) for name in FEATURES},
        }
        self.frame = pl.DataFrame({**defaults, **columns})
        self.swaps, self.coding, self.unlabelled = [], [], []
        self.specs, self.labels, self.predictions, self.models = [], [], [], {}
        project.content |= {"sources": [{"path": "unread.csv"}], "tasks": {}}

    def task(self, name, values, type="single", labels=(), origin="human", **spec):
        if type == "continuous":
            spec.setdefault("median", float(np.median(values)))
        self.specs.append(Task(name=name, type=type, labels=labels, **{"truth": "human", **spec}))
        self.project.content["tasks"][name] = {"type": type, "labels": list(labels)}
        texts = [json.dumps(v) if type == "multi" else str(v) for v in values]
        own = self.frame.select("id", task=pl.lit(name), value=pl.Series(texts))
        origins = pl.lit(origin) if isinstance(origin, str) else pl.Series(origin)
        self.labels.append(own.with_columns(origin=origins))
        coded = pl.Series(self.specs[-1].encode(own["value"])).arr.to_list()
        by_llm = self.labels[-1]["origin"] == "llm"
        human, machine = pl.when(~by_llm).then(coded), pl.when(by_llm).then(coded)
        self.coding.append(own.with_columns(human=human, machine=machine, random=False))

    def model(self, name, task, scores, seed=42, **described):
        """The same scores out of fold and, for the rows outside train, from the holdout model."""
        own = self.frame.select(
            "id",
            "split",
            "fold",
            task=pl.lit(task),
            model=pl.lit(name),
            seed=seed,
            scores=pl.Series(np.asarray(scores, dtype=float)),
        )
        held_out = own.filter(pl.col("split") != "train").with_columns(fold=schemas.HOLDOUT)
        self.predictions += [own.drop_nulls("fold"), held_out]
        self.models[name] = TrainedModel(name=name, train_seconds=12.345, **described)

    def context(self, **settings):
        self.project.content["evaluate"] = {"resamples": 200, **settings}
        workspace, frame = self.project.workspace, self.frame
        extra = {c: pl.String for c in frame.columns if c.startswith("attr_")}
        extra |= {c: pl.Int32 for c in frame.columns if c.startswith("tax_")}
        people = schemas.RESPONDENTS | {c: pl.Float64 for c in frame.columns if "scale_" in c}
        with workspace.opened():
            for owner, name, table, schema in (
                ("collect", "records", frame.with_columns(text="clean_text"), schemas.RECORDS),
                ("collect", "respondents", frame.filter(kind="survey"), people),
                ("label", "coding", self.coding, schemas.CODING),
                ("train", "swaps", self.swaps, schemas.SWAPS),
                ("train", "unlabelled", self.unlabelled, schemas.PREDICTIONS),
                ("curate", "records", frame, schemas.CURATED | extra),
                ("label", "splits", frame, schemas.SPLITS),
                ("label", "labels", self.labels, schemas.LABELS),
                ("train", "predictions", self.predictions, schemas.PREDICTIONS),
            ):
                write_table(table, workspace.folder(owner) / name, schema)
        trained = TrainSummary(models=list(self.models.values()))
        for owner, summary in (("label", LabelSummary(tasks=self.specs)), ("train", trained)):
            (workspace.folder(owner) / "summary.json").write_text(summary.model_dump_json())
        self.out = workspace.folder("evaluate")
        self.out.mkdir(exist_ok=True)
        recipe, vault = self.project.recipe, workspace.vault
        return Context(recipe, workspace, vault, self.out, Executor(1), 1000, False, False)

    def evaluate(self, **settings):
        return stage.evaluate(self.context(**settings))


@pytest.fixture
def upstream(project):
    return lambda rows, **columns: Upstream(project, rows, **columns)


@pytest.fixture
def survey(upstream):
    """Two scores. `harsh` marks Luo respondents down on trust; `plain` is fair."""
    rng, rows = np.random.default_rng(1), 1200
    tribes = ["Kikuyu", "Luo", "Kamba", "Somali", "Rendille", None]
    tribe = [tribes[i] for i in rng.choice(6, rows, p=[0.4, 0.25, 0.2, 0.1, 0.01, 0.04])]
    data = upstream(
        rows,
        attr_tribe=tribe,
        attr_gender=rng.choice(["Female", "Male"], rows),
        attr_age=rng.integers(18, 60, rows).astype(str),
    )
    for task in ("trust", "anxiety"):
        truth = np.round(rng.beta(4, 3, rows) * 25) / 25
        data.task(task, truth, "continuous")
        for model in ("plain", "harsh"):
            value = 0.5 * truth + 0.28 + rng.normal(0, 0.1, rows)
            if (model, task) == ("harsh", "trust"):
                value -= 0.08 * (np.array(tribe) == "Luo")
            high = 1 / (1 + np.exp(-8 * (value - np.median(truth))))
            data.model(model, task, np.column_stack([value, high]))
    data.settings = {
        "groups": {
            "men": {"attribute": "gender", "values": ["male"], "rest": "women"},
            "young": {"attribute": "age", "at_most": 30},
            "Bantu": {"attribute": "tribe", "values": ["Bantu"]},
        },
        "intersections": {"base": "men", "others": ["young", "Bantu"]},
    }
    return data


@pytest.fixture
def posts(upstream):
    """Three posts an author, with a three-class and a multi-label task."""
    rng, rows = np.random.default_rng(2), 900
    data = upstream(
        rows,
        kind=["post"] * rows,
        author=[f"person{n // 3}" for n in range(rows)],
        group=np.arange(rows) // 3,
        language_group=rng.choice(["English", "Swahili", "Sheng"], rows),
        county=[[None, "Nairobi", "Mombasa"][n // 3 % 3] for n in range(rows)],
    )
    data.classes = ["$5 $off", "neutral", "<b>_x^</b> 😀"]
    data.truth = rng.choice(3, rows, p=[0.25, 0.6, 0.15])
    odds = np.exp(rng.normal(size=(rows, 3)) + 1.5 * np.eye(3)[data.truth])
    data.scores = odds / odds.sum(axis=1, keepdims=True)
    data.task("topic", np.array(data.classes)[data.truth], labels=data.classes)
    data.model("ngram", "topic", data.scores)
    data.emotions = rng.random((rows, 2)) < [0.3, 0.2]
    data.emotion_scores = 1 / (1 + np.exp(1 - 2 * data.emotions - rng.normal(size=(rows, 2))))
    chosen = [np.array(["anger", "joy"])[row].tolist() for row in data.emotions]
    data.task("emotion", chosen, "multi", ["anger", "joy"])
    data.model("ngram", "emotion", data.emotion_scores)
    return data
