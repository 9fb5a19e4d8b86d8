"""Reads the current stages' tables by row: a record's place, its text and what was decided."""

from dataclasses import dataclass

import polars as pl

from mavuno.runtime.listings import listing_path
from mavuno.runtime.schemas import CURATED, DECISIONS, RECORDS, Schema
from mavuno.runtime.tables import among, scan
from mavuno.runtime.workspace import Workspace

_CURATE = "curate"


@dataclass(frozen=True)
class Records:
    workspace: Workspace
    stages: list[str]  # the folders of the others are stale, or absent

    def table(self, stage: str, name: str, schema: Schema) -> pl.LazyFrame:
        folder = self.workspace.folder(stage) / name
        if stage not in self.stages or not folder.is_dir():
            return pl.LazyFrame(schema=schema)
        return scan(folder)

    def collected(self) -> pl.LazyFrame:
        return self.table("collect", "records", RECORDS)

    def cleaned(self) -> pl.LazyFrame:
        """Every row as curation left it: the kept ones, then the removed ones."""
        parts = (self.table(_CURATE, name, CURATED) for name in ("records", "removed"))
        return pl.concat(part.select(*CURATED) for part in parts)

    def decisions(self) -> pl.LazyFrame:
        """Every stage's decisions. A row that a stage after curation leaves out is withheld."""
        parts = []
        for stage in self.stages:
            decided = self.table(stage, "decisions", DECISIONS)
            action = pl.col("action").replace({} if stage == _CURATE else {"removed": "withheld"})
            parts.append(decided.with_columns(action, stage=pl.lit(stage)))
        blank = pl.LazyFrame(schema=DECISIONS | {"stage": pl.String})
        return pl.concat([blank, *parts], how="diagonal")

    def listing(self, stage: str, name: str) -> pl.DataFrame:
        """A stage's list. If it names records it has `row`, which is null where no record fits."""
        listed = pl.read_parquet(listing_path(self.workspace.folder(stage), name), glob=False)
        if "row" in listed.columns or "id" not in listed.columns:
            return listed
        known = self.cleaned() if _CURATE in self.stages else self.collected()
        rows = among(known.select("row", "id"), listed["id"]).collect().unique("id", keep="first")
        return listed.join(rows, on="id", how="left", maintain_order="left")

    def described(self, listed: pl.DataFrame) -> pl.DataFrame:
        """The list with the `file`, `line` and redacted `text` of each row and `duplicate_row`."""
        for prefix in ("", "duplicate_"):
            if (key := prefix + "row") not in listed.columns:
                continue
            rows = listed[key].cast(pl.UInt32).alias("row")
            places = among(self.collected().select("row", "id", "file", "line"), rows)
            texts = among(self.cleaned().select("row", text="clean_text"), rows)
            facts = places.join(texts, on="row", how="left").select(pl.all().name.prefix(prefix))
            facts = facts.drop(set(listed.columns) - {key}, strict=False)
            listed = listed.join(facts.collect(), on=key, how="left", maintain_order="left")
        return listed
