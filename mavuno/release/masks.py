"""Tells `hydrate` what else curation hid in posts that go out as ids, without publishing a word.

Rulings, authors' names and private columns hide words that no redactor would find. The release
gives their places in the post, which say nothing to someone who does not have it.
"""

from collections.abc import Mapping
from typing import Any

import polars as pl

from mavuno.text.names.finder import mask
from mavuno.text.names.spans import merged, own_phrase_spans
from mavuno.text.normalise import normalise
from mavuno.text.redaction import redact_column

MASKS_FILE = "tables/masks.parquet"
# How many `words` the post has, and the places of those that are `hidden`.
MASKS = pl.Schema({"id": pl.String(), "words": pl.UInt32(), "hidden": pl.List(pl.UInt32)})
_NO_WORD = r"https?://\S+|@\w+|<[a-z]+>"  # exports differ in links and in the handles replied to


def _wording(texts: pl.Expr) -> pl.Expr:
    return texts.str.replace_all(_NO_WORD, " ")


def _words(column: str) -> pl.Expr:
    return _wording(pl.col(column)).str.to_lowercase().str.extract_all(r"\w+")


def _redacted(texts: pl.Series, curation: Mapping[str, Any]) -> pl.Series:
    if not curation.get("redact", True):
        return texts
    handles, names = curation.get("keep_handles", ()), curation.get("keep_names", ())
    return redact_column(texts, handles, names)["text"]


def find_masks(posts: pl.DataFrame, curation: Mapping[str, Any]) -> pl.DataFrame:
    """MASKS, from each post's `id`, raw `text` and `clean_text`."""
    posts = posts.with_columns(normalise(posts["text"]))
    posts = posts.filter(_wording(pl.col("text")) != _wording(pl.col("clean_text")))
    posts = posts.with_columns(redacted=_redacted(posts["text"], curation))
    uses = pl.concat(
        posts.select("id", word=_words(column), lost=pl.lit(sign)).explode("word")
        for column, sign in (("redacted", 1), ("clean_text", -1))
    )
    lost = uses.group_by("id", "word").agg(pl.col("lost").sum()).filter(pl.col("lost") > 0)
    words = posts.join(lost, on="id", how="semi").select("id", word=_words("text"))
    words = words.with_columns(words=pl.col("word").list.len())
    words = words.with_columns(hidden=pl.int_ranges("words")).explode("word", "hidden")
    hidden = words.join(lost, on=["id", "word"], how="semi")
    return hidden.group_by("id", "words").agg(pl.col("hidden").sort()).cast(MASKS)


def as_curated(posts: pl.DataFrame, curation: Mapping[str, Any], masks: pl.DataFrame) -> pl.Series:
    """The redacted `text` of each `id`, or null if it has other words than its masks were for."""
    posts = posts.with_columns(normalise(posts["text"])).with_row_index("row")
    texts = _redacted(posts["text"], curation)
    masked = posts.join(masks, on="id").with_columns(phrase=_words("text"))
    fits = pl.col("phrase").list.len() == pl.col("words")
    wanted = masked.filter(fits).select("row", pl.col("phrase").list.gather(pl.col("hidden")))
    spans = merged(own_phrase_spans(texts, wanted.explode("phrase")))
    return mask(texts, spans).clone().scatter(masked.filter(~fits)["row"], None)
