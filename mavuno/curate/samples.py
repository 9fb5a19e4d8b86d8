"""The examples in the report: the largest groups of duplicates, and texts word by word."""

import numpy as np
import polars as pl

from mavuno.curate.summary import Duplicate, DuplicateGroup, WordSample
from mavuno.runtime.listings import spread
from mavuno.runtime.tables import among
from mavuno.text.duplicates import similarity
from mavuno.text.language import word_tags
from mavuno.text.lexicons import Lexicons

_LONGEST_TEXT = 2000
_DUPLICATE_GROUPS = 60
_DUPLICATES_IN_GROUP = 5
_WORD_SAMPLES = 40


def _text() -> pl.Expr:
    text = pl.col("clean_text")
    cut = pl.when(text.str.len_chars() > _LONGEST_TEXT).then(text.str.head(_LONGEST_TEXT) + "…")
    return pl.coalesce(cut, text).alias("text")


def _fetched(rows: pl.LazyFrame, chosen: pl.DataFrame, *columns: str | pl.Expr) -> pl.DataFrame:
    wanted = among(rows, chosen["row"]).select("row", *columns)
    return chosen.join(wanted.collect(engine="streaming"), on="row", maintain_order="left")


def duplicate_groups(
    rows: pl.LazyFrame, duplicates: pl.DataFrame, stays: np.ndarray
) -> list[DuplicateGroup]:
    """The largest groups, each with a few of its different texts, the kept ones first."""
    members = duplicates.select("row", "group", "text_hash", kept=stays[duplicates["row"]])
    sizes = members.group_by("group").agg(size=pl.len(), first=pl.col("row").min())
    largest = sizes.sort("size", "first", descending=[True, False]).head(_DUPLICATE_GROUPS)
    members = members.join(largest, on="group").sort("row")
    members = members.with_columns(repeat=pl.int_range(pl.len()).over("group", "kept", "text_hash"))
    members = members.filter(pl.col("repeat") < 2)  # two rows say all there is of one text
    members = members.sort("repeat", "row").with_columns(
        turn=pl.int_range(pl.len()).over("group", "kept")
    )
    order = {"size": True, "first": False, "turn": False, "kept": True}
    members = members.sort(list(order), descending=list(order.values()))
    shown = members.group_by("group", maintain_order=True).head(_DUPLICATES_IN_GROUP)
    shown = _fetched(rows, shown, "id", "source", "clean_text", _text())
    leaders = shown.select(pl.col("clean_text").first().over("group")).to_series()
    shown = shown.with_columns(similarity=np.nan_to_num(similarity(leaders, shown["clean_text"])))
    return [
        DuplicateGroup(
            size=group["size"][0],
            members=[Duplicate(**duplicate) for duplicate in group.iter_rows(named=True)],
        )
        for group in shown.partition_by("group")
    ]


def word_samples(kept: pl.LazyFrame, lexicons: Lexicons) -> list[WordSample]:
    groups = kept.select("row", group=pl.col("language_group").cast(pl.Categorical)).collect()
    shown = _fetched(kept, spread(groups, "group", _WORD_SAMPLES), "id", _text())
    tagged = word_tags(shown["text"], lexicons)
    return [
        WordSample(id=key, group=group, words=words)
        for key, group, words in zip(shown["id"], shown["group"], tagged, strict=True)
    ]
