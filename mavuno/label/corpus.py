"""The curated records, as far as labelling holds them in memory: narrow columns only."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.label.groups import group_rows, id_hashes
from mavuno.runtime import tables
from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.tasks import Task

SPLITS = ("train", "validation", "test")  # where they meet, the later one wins
GroupSplit = pl.Enum(SPLITS)


@dataclass(frozen=True)
class Corpus:
    folder: Path
    rows: pl.DataFrame  # row, id, hash, group, source, question and official, in the table's order

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        records = tables.scan(folder)
        rows = records.select(
            "row",
            "id",
            pl.col("source", "question").cast(pl.Categorical),
            official=pl.col("official_split").cast(GroupSplit),
        ).collect()
        return cls(folder, rows.with_columns(id_hashes(rows["id"]), group_rows(records)).rechunk())

    @property
    def records(self) -> pl.LazyFrame:
        return tables.scan(self.folder)

    def details(self, ids: pl.Series, *columns: str) -> pl.DataFrame:
        """Some records' narrow columns, with more of their stored ones."""
        wanted = self.rows.filter(pl.col("id").is_in(ids.implode()))
        stored = tables.among(self.records.select("row", *columns), wanted["row"])
        return wanted.join(stored.collect(engine="streaming"), on="row", maintain_order="left")

    def described(self, ids: pl.Series) -> pl.DataFrame:
        """Some records with what a split is balanced on."""
        attributes = with_prefix(self.records.collect_schema().names(), ATTRIBUTE)
        return self.details(ids, "language_group", *attributes)

    def scope(self, name: str, task: Task, votes: pl.DataFrame) -> pl.Expr:
        """Which rows a task is about."""
        within = (
            pl.col("question") == task.question if task.question else pl.col("id").is_not_null()
        )
        sources = task.sources
        if not sources and task.source_columns:
            voted = votes.filter(pl.col("task") == name)["id"].implode()
            sources = self.rows.filter(pl.col("id").is_in(voted))["source"].unique().to_list()
        return (within & pl.col("source").is_in(sources) if sources else within).fill_null(False)
