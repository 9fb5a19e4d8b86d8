"""A task's labelled rows, with what the audit and the error analysis need to know about each."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from mavuno.runtime.schemas import ATTRIBUTE, TAXONOMY, Schema, with_prefix
from mavuno.runtime.tables import scan, shards
from mavuno.runtime.workspace import Workspace
from mavuno.stats.bootstrap import Floats, Integers, Mask
from mavuno.stats.permutation import combine, first_rows
from mavuno.tasks import Task, encode_labels, is_coded
from mavuno.text.mentions import ATTRIBUTES, mentions
from mavuno.votes.merge import TIE

RECORD_ATTRIBUTES = ("language_group", "county", "language", "country", "source", "question")
MENTIONED = "mentioned "  # before an attribute: the list of its groups that a text names


@dataclass(frozen=True)
class LabelledRows:
    spec: Task
    frame: pl.DataFrame

    def where(self, condition: pl.Expr | Mask) -> "LabelledRows":
        return LabelledRows(self.spec, self.frame.filter(condition))

    @cached_property
    def coded(self) -> Mask:
        """Which labels existed when each row was coded: (rows, classes)."""
        if self.spec.type != "multi" or "codebook" not in self.frame.columns:
            return np.ones((self.frame.height, len(self.labels)), bool)
        return np.column_stack([is_coded(self.frame["codebook"], label) for label in self.labels])

    @property
    def untrained(self) -> Mask:
        """The labels that no training row was coded for, if there is a train split."""
        training = self.coded[(self.frame["split"] == "train").to_numpy()]
        return ~training.any(axis=0) & bool(len(training))

    def scorable(self, left_out: Mask | None = None) -> "LabelledRows":
        """The labels that at least half the rows were coded for, each on the rows coded for it.

        So the first few rows with a new label do not stand for all the others.
        """
        coded = self.coded if left_out is None else self.coded & ~left_out
        if coded.all():
            return self
        coded = coded & (coded.mean(axis=0) >= 0.5)
        kinds = combine(*coded.T)
        books = [
            encode_labels(compress(self.labels, c), self.labels) for c in coded[first_rows(kinds)]
        ]
        rows = self.frame.with_columns(codebook=pl.Series(books).gather(kinds))
        return LabelledRows(self.spec, rows.filter(coded.any(axis=1)))

    @property
    def shares(self) -> Floats:
        """Each class's share of the rows that were coded for it."""
        return self.truth.sum(axis=0) / self.coded.sum(axis=0).clip(1)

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
        return (self.spec.encode(self.frame["value"]) == 1) & self.coded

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


def optional_table(workspace: Workspace, name: str, schema: Schema) -> pl.LazyFrame:
    """One of the train stage's tables that only some runs have."""
    table = workspace.folder("train") / name
    return scan(table) if shards(table) else pl.LazyFrame(schema=schema)


def described_records(workspace: Workspace) -> pl.LazyFrame:
    """Each curated record with its split, and with what the audit may divide it by."""
    records = scan(workspace.folder("curate") / "records")
    names = records.collect_schema().names()
    described = [*RECORD_ATTRIBUTES, *with_prefix(names, ATTRIBUTE), *with_prefix(names, TAXONOMY)]
    own = ("row", "kind", "author", "official_split", "created_at", "clean_text")
    splits = scan(workspace.folder("label") / "splits")
    return splits.select("row", "id", "split", "group", "fold").join(
        records.select(*own, *described), on="row"
    )


# Where there is no author, each group of duplicates is taken for one person.
PERSON = (
    pl.when(pl.col("author").is_null())
    .then(pl.col("row").min().over("group"))
    .otherwise(pl.col("row").min().over("author"))
    .alias("person")
)


def labelled_rows(workspace: Workspace) -> pl.DataFrame:
    """One row for each label of a record that is in a split, in the records' order."""
    placed = described_records(workspace).filter(~pl.col("split").is_in(["unlabelled", "withheld"]))
    rows = placed.with_columns(PERSON).drop("author").collect().with_row_index("position")
    named = mentions(rows["clean_text"])
    for attribute in ATTRIBUTES:
        groups = pl.col("group").sort().alias(MENTIONED + attribute)
        own = named.filter(attribute=attribute).group_by("position").agg(groups)
        rows = rows.join(own, on="position", how="left")
    labels = scan(workspace.folder("label") / "labels").drop_nulls("value")
    labels = labels.filter(pl.col("method").ne_missing(TIE))  # a guess to train on, not a truth
    labels = labels.select("id", "task", "value", "origin", "codebook")
    return rows.drop("position", "clean_text").join(labels.collect(), on="id").sort("row", "task")
