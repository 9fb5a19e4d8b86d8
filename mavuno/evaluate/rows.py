"""A task's labelled rows, with what the audit and the error analysis need to know about each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from mavuno.runtime.schemas import ATTRIBUTE, TAXONOMY, with_prefix
from mavuno.runtime.tables import scan
from mavuno.runtime.workspace import Workspace
from mavuno.stats.bootstrap import Floats, Integers, Mask
from mavuno.tasks import Task
from mavuno.votes.merge import TIE

RECORD_ATTRIBUTES = ("language_group", "county", "language", "country", "source", "question")


@dataclass(frozen=True)
class LabelledRows:
    spec: Task
    frame: pl.DataFrame

    def where(self, condition: pl.Expr | Mask) -> "LabelledRows":
        return LabelledRows(self.spec, self.frame.filter(condition))

    @property
    def labels(self) -> list[str]:
        return ["low", "high"] if self.spec.type == "continuous" else self.spec.labels

    @property
    def audited(self) -> list[int]:
        """The classes that stand against the rest. "Low" would only mirror "high"."""
        return [1] if self.spec.type == "continuous" else list(range(len(self.labels)))

    @cached_property
    def values(self) -> Floats:
        """A continuous task's true scores."""
        return self.frame["value"].cast(pl.Float64).to_numpy()

    @cached_property
    def truth(self) -> Mask:
        """Which classes each row has: (rows, classes)."""
        if self.spec.type == "continuous":
            high = self.spec.is_high(self.values)
            return np.column_stack([~high, high])
        return self.spec.encode(self.frame["value"]) == 1

    @property
    def units(self) -> Integers:
        """What is resampled: a person, with anyone who posted the same text."""
        return self.frame["group"].to_numpy()

    @property
    def persons(self) -> Integers:
        return self.frame["person"].to_numpy()

    @property
    def people(self) -> int:
        return self.frame["person"].n_unique()


def labelled_rows(workspace: Workspace) -> pl.DataFrame:
    """One row for each label of a record that is in a split, in the records' order."""
    records = scan(workspace.folder("curate") / "records")
    names = records.collect_schema().names()
    described = [*RECORD_ATTRIBUTES, *with_prefix(names, ATTRIBUTE), *with_prefix(names, TAXONOMY)]
    splits = scan(workspace.folder("label") / "splits").filter(
        pl.col("split").is_in(["train", "validation", "test"])
    )
    labels = scan(workspace.folder("label") / "labels").drop_nulls("value")
    labels = labels.filter(pl.col("method").ne_missing(TIE))  # a guess to train on, not a truth
    placed = splits.select("row", "id", "split", "group", "fold").join(
        records.select("row", "kind", "author", "official_split", *described), on="row"
    )
    # Where there is no author, each group of duplicates is taken for one person.
    person = pl.when(pl.col("author").is_null()).then(pl.col("row").min().over("group"))
    return (
        placed.with_columns(person=person.otherwise(pl.col("row").min().over("author")))
        .drop("author")
        .join(labels.select("id", "task", "value", "origin"), on="id")
        .sort("row", "task")
        .collect()
    )
