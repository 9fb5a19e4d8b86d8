"""Where given words stand in redacted texts, as the `row`, `start` and `end` that `mask` takes."""

from collections.abc import Iterable

import polars as pl

from mavuno.text.phrases import find_phrases

SPAN = ("row", "start", "end")


def phrase_spans(texts: pl.Series, phrases: Iterable[str]) -> pl.DataFrame:
    return _outside_placeholders(texts, find_phrases(texts, phrases)).select(SPAN)


def own_phrase_spans(texts: pl.Series, wanted: pl.DataFrame) -> pl.DataFrame:
    """Each `phrase` only in its own `row`."""
    places = wanted["row"].unique()
    spans = find_phrases(texts.gather(places), wanted["phrase"])
    spans = spans.with_columns(row=places.gather(spans["row"]))
    spans = spans.join(wanted, on=["row", "phrase"], how="semi")
    return _outside_placeholders(texts, spans).select(SPAN)


def _outside_placeholders(texts: pl.Series, spans: pl.DataFrame) -> pl.DataFrame:
    if spans.is_empty():
        return spans
    since = (pl.col("start").cast(pl.Int64) - 1).clip(0)
    around = pl.lit(texts.gather(spans["row"]).cast(pl.Binary)).bin.slice(
        since, pl.col("end") - since + 1
    )
    is_placeholder = around.bin.starts_with(b"<") & around.bin.ends_with(b">")
    is_placeholder |= around.bin.starts_with(b"@user") & (pl.col("end") - since == len("@user"))
    return spans.filter(~is_placeholder)


def merged(spans: pl.DataFrame) -> pl.DataFrame:
    """In order, with those that overlap as one. That takes any other column from the first."""
    spans = spans.sort("row", "start", maintain_order=True)
    # As one number, so that a running maximum starts again in each row.
    start, end = (pl.col("row").cast(pl.UInt64) * 2**32 + pl.col(edge) for edge in SPAN[1:])
    apart = (start > end.cum_max().shift()).fill_null(True)
    groups = spans.group_by(apart.cum_sum().alias("span"), maintain_order=True)
    return groups.agg(pl.exclude("end", "span").first(), pl.col("end").max())
