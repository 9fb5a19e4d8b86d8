"""Test and validation rows that have a duplicate in a split that models learn from."""

import polars as pl

from mavuno.runtime.tables import among
from mavuno.text.duplicates import similarity

_LEAKS = (("test", "train"), ("test", "validation"), ("validation", "train"))
_NEAR_CANDIDATES = 5  # of a group's different texts, so many are compared with each row


def find_leaks(rows: pl.LazyFrame, duplicates: pl.DataFrame) -> pl.DataFrame:
    """Each such `row` and its `split`, with the closest `duplicate_row` in `duplicate_split`."""
    members = duplicates.select("row", "group", "text_hash", split="official_split").sort("row")
    pairs = pl.concat(_pairs(members, *splits) for splits in _LEAKS)
    near = pairs.filter(~pl.col("exact"))
    wanted = pl.concat([near["row"], near["duplicate_row"]])
    texts = among(rows, wanted).select("row", "clean_text").collect(engine="streaming")
    left, right = (
        near.select(row=side).join(texts, on="row", maintain_order="left")["clean_text"]
        for side in ("row", "duplicate_row")
    )
    scored = pl.concat(
        [
            pairs.filter("exact").with_columns(similarity=1.0),
            near.with_columns(similarity=pl.Series(similarity(left, right).round(3))),
        ]
    )
    ranked = scored.sort("split", "duplicate_split", "row", -pl.col("similarity"), "duplicate_row")
    best = ranked.unique(["row", "duplicate_split"], keep="first", maintain_order=True)
    return best.select("row", "split", "duplicate_split", "duplicate_row", "similarity")


def _pairs(members: pl.DataFrame, split: str, duplicate_split: str) -> pl.DataFrame:
    ours = members.filter(split=split)
    theirs = members.filter(split=duplicate_split).unique(
        ["group", "text_hash"], keep="first", maintain_order=True
    )
    theirs = theirs.rename({"row": "duplicate_row", "split": "duplicate_split"})
    exact = ours.join(theirs.drop("group"), on="text_hash").with_columns(exact=True)
    candidates = theirs.group_by("group").head(_NEAR_CANDIDATES).drop("text_hash")
    near = ours.join(exact, on="row", how="anti").join(candidates, on="group")
    return pl.concat([exact, near.with_columns(exact=False)], how="diagonal")
