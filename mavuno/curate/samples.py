"""The rows that the review report shows. Each list is capped, and spread over its reasons."""

import numpy as np
import polars as pl

from mavuno.curate.clean import FOUND
from mavuno.curate.summary import Duplicate, DuplicateGroup, RowNote, WordSample
from mavuno.runtime.schemas import with_prefix
from mavuno.text.duplicates import similarity
from mavuno.text.language import word_tags
from mavuno.text.lexicons import Lexicons

# These caps keep the report under 5 MB, whatever the size of the data.
MOST_REMOVED = 2000
MOST_FLAGGED = 400
_LONGEST_TEXT = 240
_LONGEST_ANSWER = 600
_DUPLICATE_GROUPS = 60
_DUPLICATES_IN_GROUP = 5
_WORD_SAMPLES = 40
_REDACTED_SAMPLES = 100


def excerpt(longest: int = _LONGEST_TEXT) -> pl.Expr:
    text = pl.col("clean_text")
    cut = pl.when(text.str.len_chars() > longest).then(text.str.head(longest - 1) + "…")
    return pl.coalesce(cut, text).alias("text")


def _spread(frame: pl.DataFrame, by: str, most: int) -> pl.DataFrame:
    """At most so many rows, taken from each kind in turn so that rare kinds are shown whole."""
    scrambled = pl.col("row").cast(pl.UInt64) * 2654435761 % 2**32  # the same in every version
    turns = frame.with_columns(turn=scrambled.rank("ordinal").over(by))
    turns = turns.filter(pl.col("turn") <= most).sort("turn", pl.col(by).cast(pl.String), "row")
    return turns.head(most).drop("turn")


def _fetched(rows: pl.LazyFrame, chosen: pl.DataFrame, *columns: str | pl.Expr) -> pl.DataFrame:
    wanted = rows.filter(pl.col("row").is_in(chosen["row"].implode())).select("row", *columns)
    return chosen.join(wanted.collect(engine="streaming"), on="row", maintain_order="left")


def row_notes(
    rows: pl.LazyFrame, decided: pl.DataFrame, most: int, whole: bool = False
) -> list[RowNote]:
    """A sample of decisions. `whole` shows enough of an answer to judge it."""
    text = excerpt(_LONGEST_ANSWER if whole else _LONGEST_TEXT)
    notes = _fetched(rows, _spread(decided, "reason", most), "id", text)
    return [RowNote(**note) for note in notes.iter_rows(named=True)]


def texts_by_id(rows: pl.LazyFrame, ids: list[str]) -> dict[str, str]:
    if not ids:
        return {}
    found = rows.filter(pl.col("id").is_in(ids)).select("id", excerpt())
    return dict(found.collect(engine="streaming").iter_rows())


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
    shown = _fetched(rows, shown, "id", "source", "clean_text", excerpt())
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
    shown = _fetched(kept, _spread(groups, "group", _WORD_SAMPLES), "id", excerpt())
    tagged = word_tags(shown["text"], lexicons)
    return [
        WordSample(id=key, group=group, words=words)
        for key, group, words in zip(shown["id"], shown["group"], tagged, strict=True)
    ]


def redacted_rows(kept: pl.LazyFrame) -> list[RowNote]:
    """Rows to check redaction on. Handles and links are too plain to need it."""
    kinds = set(with_prefix(kept.collect_schema(), FOUND)) - {FOUND + "handle", FOUND + "url"}
    first = pl.coalesce(
        pl.when(pl.col(k) > 0).then(pl.lit(k.removeprefix(FOUND))) for k in sorted(kinds)
    )
    found = kept.select("row", reason=first).drop_nulls().collect(engine="streaming")
    return row_notes(kept, found, _REDACTED_SAMPLES)
