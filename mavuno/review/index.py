"""Finds rows by their words and facets. It holds one folded text a row, and narrow columns."""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mavuno.review.report import Report
from mavuno.runtime.schemas import LABELS, SPLITS, VOTES
from mavuno.text.columns import rewrite_matching

Mask = NDArray[np.bool_]

FACETS = ("step", "reason", "source", "language", "county", "label", "split")

_QUOTES = {"‘": "'", "’": "'", "ʼ": "'", "`": "'", "´": "'", "“": '"', "”": '"'}
_MOST_OPTIONS = 200
_MOST_TERMS = 12


def folded(texts: pl.Series) -> pl.Series:
    """Lower case, with straight quote marks and no accents."""

    def plain(some: pl.Series) -> pl.Series:
        decomposed = some.str.replace_many(_QUOTES).str.normalize("NFKD")
        return decomposed.str.replace_all(r"[\u0300-\u036f]", "")

    return rewrite_matching(texts, r"[^\x00-\x5f\x61-\x7f]", plain).str.to_lowercase()


class RowIndex:
    """A row's number is its position in the collected table, and in every mask."""

    def __init__(self, report: Report) -> None:
        self._records = records = report.records
        raw = records.collected().select("row", "id", "text", "location")
        cleaned = records.cleaned().select("row", "clean_text")
        rows = raw.join(cleaned, on="row", how="left", maintain_order="left")
        changed = pl.when(pl.col("clean_text").ne_missing(pl.col("text"))).then("clean_text")
        whole = pl.concat_str("id", "text", changed, "location", separator="\n", ignore_nulls=True)
        found = rows.select(
            "id", whole.map_batches(folded, pl.String, is_elementwise=True).alias("t")
        )
        self.ids, self._texts = found.collect(engine="streaming").get_columns()

        decided = records.decisions().select("row", "action", "step", "reason").collect()
        removed, withheld, flagged = (
            self.mask_of(decided.filter(action=action)["row"])
            for action in ("removed", "withheld", "flagged")
        )
        self.staying = "released" if report.released else "kept" if report.funnel else "collected"
        self.statuses = {
            self.staying: ~removed & ~withheld,
            "removed": removed,
            "withheld": withheld & ~removed,
            "flagged": flagged,
        }
        self._facets = {name: self._facet(name, decided.lazy()) for name in FACETS}
        self.options = {name: _options(values) for name, values in self._facets.items()}
        # Paging and ruling ask the same question again.
        self._containing = lru_cache(_MOST_TERMS * 2)(self._containing)  # type: ignore[method-assign]
        self.listing = lru_cache(8)(records.listing)

    def _facet(self, name: str, decided: pl.LazyFrame) -> pl.DataFrame:
        """`row` and `value`. A row may have several values, or none."""
        records = self._records
        if name == "label":
            values = self._labels()
        elif name == "split":
            assigned = records.table("label", "splits", SPLITS).select("row", "split")
            given = records.collected().select("row", "official_split")
            either = pl.coalesce("split", "official_split")
            values = given.join(assigned, on="row", how="left").select("row", split=either)
        elif name == "source":
            values = records.collected()
        else:
            values = decided if name in ("step", "reason") else records.cleaned()
        facet = values.select("row", value=pl.col(name).cast(pl.Categorical)).drop_nulls()
        return facet.collect(engine="streaming")

    def _labels(self) -> pl.LazyFrame:
        """A row's merged labels or, where it has none, what its source says."""
        columns = ("id", "task", "value")
        merged = self._records.table("label", "labels", LABELS).select(columns)
        votes = self._records.table("collect", "votes", VOTES).select(columns)
        labels = pl.concat([merged, votes.join(merged, on=["id", "task"], how="anti").unique()])
        value = pl.col("value")
        several = value.str.extract_all(r'"[^"]*"').list.eval(pl.element().str.strip_chars('"'))
        classes = pl.when(value.str.starts_with('["') | (value == "[]")).then(several)
        labels = labels.with_columns(classes.otherwise(pl.concat_list(value)).alias("value"))
        named = labels.explode("value").select("id", label=pl.format("{}: {}", "task", "value"))
        return self.ids.to_frame().with_row_index("row").lazy().join(named, on="id")

    def mask_of(self, rows: pl.Series) -> Mask:
        mask = np.zeros(len(self.ids), bool)
        mask[rows.drop_nulls().to_numpy()] = True
        return mask

    def having_ids(self, ids: pl.Series) -> Mask:
        return self.ids.is_in(ids.implode()).to_numpy()

    def _containing(self, term: str) -> Mask:
        contains = pl.col(self._texts.name).str.contains(term, literal=True)
        found = self._texts.to_frame().lazy().select(contains).collect(engine="streaming")
        return found.to_series().to_numpy()

    def matching(self, query: Mapping[str, str]) -> Mask:
        """The rows that hold every word or "quoted phrase" of `q`, and have each given facet."""
        mask = np.ones(len(self.ids), bool)
        typed = folded(pl.Series([query.get("q", "")])).item()
        for phrase, word in re.findall(r'"([^"]+)"|(\S+)', typed):
            mask &= self._containing(phrase or word)
        for name, facet in self._facets.items():
            if wanted := query.get(name):
                mask &= self.mask_of(facet.filter(value=wanted)["row"])
        return mask


def _options(facet: pl.DataFrame) -> list[tuple[str, int]]:
    counts = facet.group_by("value").len().with_columns(pl.col("value").cast(pl.String))
    commonest = counts.sort("len", "value", descending=[True, False]).head(_MOST_OPTIONS)
    return commonest.sort("value").rows()
