"""The labelled rows and a capped pool, from what the earlier stages wrote."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from mavuno.recipe.sources import OFFICIAL_SPLITS
from mavuno.runtime.schemas import HOLDOUT
from mavuno.runtime.tables import among, scan
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task
from mavuno.train.examples import Examples, group_folds
from mavuno.train.fitting import Parts

SELECTION = -2  # the fold that chooses between models where there is no validation split
UNLABELLED = "\x1e"  # starts the id of a row that is predicted only to estimate class shares

_SELECTION_SHARE = 5
_MOST_UNLABELLED = 50_000


@dataclass(frozen=True)
class Inputs:
    labelled: Examples  # with id, split and fold, and with respondents' unlabelled answers
    pool: Examples
    unlabelled: Examples = field(default_factory=lambda: Examples.of([]))

    @classmethod
    def read(cls, workspace: Workspace, tasks: list[Task], pool_size: int) -> Self:
        splits = scan(workspace.folder("label") / "splits")
        records = scan(workspace.folder("curate") / "records")
        chosen = splits.filter(pl.col("split").is_in(OFFICIAL_SPLITS)).select(
            "row", "group", "split", "fold"
        )
        rows = _with_texts(chosen.collect(), records)
        rows = pl.concat([rows, _other_answers(rows, splits, records)], how="diagonal")
        labels = (
            scan(workspace.folder("label") / "labels")
            .select("id", "task", "value", "codebook")
            .collect()
        )
        targets = {}
        for task in tasks:
            own = rows.select("id").join(
                labels.filter(task=task.name), "id", "left", maintain_order="left"
            )
            codebooks = own["codebook"] if task.type == "multi" else None
            targets[task.name] = task.encode(own["value"], codebooks)
        free = splits.filter("in_pool").select("row", "group")
        pool = (free if pool_size else free.clear()).collect()
        return cls(Examples(rows, targets), Examples(_with_texts(_drawn(pool, pool_size), records)))

    def with_unlabelled(self, workspace: Workspace, tasks: list[Task]) -> Self:
        """Adds rows that lack a label, for the tasks whose labels are a random sample.

        A model's answers for them, corrected by its errors on the sample, estimate class shares.
        Their targets are zeros, which only mark the tasks to answer.
        """
        label = workspace.folder("label")
        sampled = scan(label / "coding").filter("random").select("task").unique().collect()["task"]
        wanted = [task for task in tasks if task.name in sampled or task.random_sample]
        if not wanted:
            return self
        everyone = scan(label / "splits").select("row", "group").collect()
        rows = _with_texts(
            _drawn(everyone, _MOST_UNLABELLED), scan(workspace.folder("curate") / "records")
        )
        rows = rows.sort("row")
        targets = {task.name: np.full((rows.height, task.width), np.nan) for task in tasks}
        for task in wanted:
            known = self.labelled.rows["id"].filter(self.labelled.labelled_for([task]))
            in_scope = Examples(rows).answering(self.labelled.questions_of(task))
            targets[task.name][in_scope & ~rows["id"].is_in(known.implode()).to_numpy()] = 0
        found = Examples(rows.with_columns(id=UNLABELLED + pl.col("id")), targets)
        return replace(self, unlabelled=found.take(found.labelled_for(wanted)))

    def unlabelled_in(self, fold: int) -> Examples:
        """Each row goes to one fold's model, so that it is predicted as the sample's rows are."""
        if fold == HOLDOUT or not len(self.unlabelled):
            return self.unlabelled
        places = self.unlabelled.rows["row"].to_numpy() % len(self.folds)
        return self.unlabelled.take(places == self.folds.index(fold))

    def needs_selection(self, tasks: list[Task]) -> bool:
        """Whether some task has no validation label, and enough authors to set some aside."""
        parts = self.parts(HOLDOUT)
        lacking = [task for task in tasks if not parts.validation.labelled_for([task]).any()]
        authors = np.unique(parts.train.groups[parts.train.labelled_for(lacking)])
        return len(authors) >= 2 * _SELECTION_SHARE

    @property
    def folds(self) -> list[int]:
        return self.labelled.rows["fold"].drop_nulls().unique().sort().to_list()

    def parts(self, fold: int, pool_size: int | None = None) -> Parts:
        def where(condition: pl.Expr) -> Examples:
            mask = self.labelled.rows.select(condition.fill_null(False)).to_series()
            return self.labelled.take(mask.to_numpy())

        pool = Examples(self.pool.rows[:pool_size])
        if fold >= 0:
            held_out = pl.col("fold") == fold
            return Parts(where(~held_out), where(held_out & False), where(held_out), pool)
        train, validation, test = (where(pl.col("split") == split) for split in OFFICIAL_SPLITS)
        if fold == HOLDOUT:
            return Parts(train, validation, test, pool)
        aside = group_folds(train.groups, _SELECTION_SHARE, seed=0) == 0
        return Parts(train.take(~aside), validation, train.take(aside), pool)


def _drawn(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    """A sample that starts with every smaller one, so that no model's pool depends on another's."""
    return rows[np.random.default_rng(0).permutation(rows.height)[:count]]


def _with_texts(rows: pl.DataFrame, records: pl.LazyFrame) -> pl.DataFrame:
    found = among(records, rows["row"]).select(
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
    theirs = among(records, people["person"].alias("author")).select("row")
    unlabelled = splits.filter(~pl.col("split").is_in(OFFICIAL_SPLITS)).select("row")
    answers = _with_texts(theirs.join(unlabelled, on="row").sort("row").collect(), records)
    return answers.join(
        people.select("person", "group", "split", "fold"), on="person", maintain_order="left"
    )
