"""The labelled rows and a capped pool, from what the earlier stages wrote."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mavuno.runtime.schemas import HOLDOUT
from mavuno.runtime.tables import scan
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task
from mavuno.train.examples import Examples
from mavuno.train.fitting import Parts

_SIDES = ["train", "validation", "test"]


@dataclass(frozen=True)
class Inputs:
    labelled: Examples  # with id, split and fold, and with respondents' unlabelled answers
    pool: Examples

    @classmethod
    def read(cls, workspace: Workspace, tasks: list[Task], pool_size: int) -> Self:
        splits = scan(workspace.folder("label") / "splits")
        records = scan(workspace.folder("curate") / "records")
        chosen = splits.filter(pl.col("split").is_in(_SIDES)).select(
            "row", "group", "split", "fold"
        )
        rows = _with_texts(chosen.collect(), records)
        rows = pl.concat([rows, _other_answers(rows, splits, records)], how="diagonal")
        labels = scan(workspace.folder("label") / "labels").select("id", "task", "value").collect()
        targets = {}
        for task in tasks:
            own = rows.select("id").join(
                labels.filter(task=task.name), "id", "left", maintain_order="left"
            )
            targets[task.name] = task.encode(own["value"])
        free = splits.filter("in_pool").select("row", "group")
        pool = (free if pool_size else free.clear()).collect()
        drawn = np.random.default_rng(0).choice(
            pool.height, min(pool_size, pool.height), replace=False
        )
        return cls(Examples(rows, targets), Examples(_with_texts(pool[drawn], records)))

    @property
    def folds(self) -> list[int]:
        return self.labelled.rows["fold"].drop_nulls().unique().sort().to_list()

    def parts(self, fold: int) -> Parts:
        def where(condition: pl.Expr) -> Examples:
            mask = self.labelled.rows.select(condition.fill_null(False)).to_series()
            return self.labelled.take(mask.to_numpy())

        if fold == HOLDOUT:
            train, validation, test = (where(pl.col("split") == side) for side in _SIDES)
            return Parts(train, validation, test, self.pool)
        held_out = pl.col("fold") == fold
        return Parts(where(~held_out), where(held_out & False), where(held_out), self.pool)


def _with_texts(rows: pl.DataFrame, records: pl.LazyFrame) -> pl.DataFrame:
    found = records.filter(pl.col("row").is_in(rows["row"].implode())).select(
        "row",
        "id",
        "question",
        text=pl.col("clean_text").fill_null(""),
        person=pl.when(pl.col("kind") == "survey").then("author"),
    )
    return rows.join(found.collect(engine="streaming"), on="row", maintain_order="left")


def _other_answers(rows: pl.DataFrame, splits: pl.LazyFrame, records: pl.LazyFrame) -> pl.DataFrame:
    """What labelled respondents said to questions that no task labels, placed with them."""
    people = rows.drop_nulls("person").unique("person", keep="first", maintain_order=True)
    if not people.height:
        return rows.clear()
    theirs = records.filter(pl.col("author").is_in(people["person"].implode())).select("row")
    unlabelled = splits.filter(~pl.col("split").is_in(_SIDES)).select("row")
    answers = _with_texts(theirs.join(unlabelled, on="row").sort("row").collect(), records)
    return answers.join(
        people.select("person", "group", "split", "fold"), on="person", maintain_order="left"
    )
