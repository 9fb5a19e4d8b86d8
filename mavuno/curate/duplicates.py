"""Groups of exact and near duplicates, and how far they overlap between sources and splits."""

from pathlib import Path

import numpy as np
import polars as pl
from xxhash import xxh3_128_hexdigest

from mavuno.curate.decisions import Decisions
from mavuno.curate.summary import Overlap
from mavuno.runtime.content_cache import ContentCache
from mavuno.runtime.tables import among
from mavuno.text.duplicates import group, joined

_MOST_OVERLAPS = 60


def duplicate_rows(
    decisions: Decisions, finished: list[Path], threshold: float, cache: ContentCache
) -> pl.DataFrame:
    """The remaining rows that have a duplicate, with the narrow columns that choices depend on.

    `group` is equal for duplicates, and `original` is the row that a retweet repeats.
    """
    here = decisions.removed_by == 0
    rows = np.flatnonzero(here).astype(np.uint32)

    def make(folder: Path) -> None:
        signed = pl.scan_ipc([shard / "signatures" for shard in finished], glob=False)
        np.save(folder / "groups.npy", group(signed, threshold, here)[rows] if len(rows) else rows)

    inputs = [[shard.name for shard in finished], threshold, xxh3_128_hexdigest(here.tobytes())]
    groups = np.load(cache.entry(inputs, make) / "groups.npy")
    retweets = _retweets(decisions.rows)
    retweets = retweets.filter(here[retweets["row"]] & here[retweets["original"]])
    # A retweet may be cut short, or have no words to compare.
    groups = joined(groups, *(np.searchsorted(rows, end.to_numpy()) for end in retweets))
    duplicated = np.bincount(groups, minlength=1)[groups] > 1
    facts = among(decisions.rows, pl.Series("row", rows[duplicated])).select(
        *("row", "id", "source", "kind", "author", "official_split", "text_hash", "is_retweet"),
        "created_at",
        no_platform_id=pl.col("platform_id").is_null(),
    )
    duplicates = facts.collect().with_columns(group=pl.Series(groups[duplicated], dtype=pl.UInt32))
    return duplicates.join(
        retweets.group_by("row").min(), on="row", how="left", maintain_order="left"
    )


def _retweets(rows: pl.LazyFrame) -> pl.DataFrame:
    referring = pl.col("is_retweet") & pl.col("referenced_id").is_not_null()
    retweets = rows.filter(referring).select("row", platform_id="referenced_id").collect()
    originals = rows.filter(~pl.col("is_retweet")).select("platform_id", original="row")
    originals = among(originals, retweets["platform_id"])
    firsts = originals.collect().group_by("platform_id").agg(pl.col("original").min())
    return retweets.join(firsts, on="platform_id").select("row", "original")


def overlaps(decisions: Decisions, duplicates: pl.DataFrame) -> list[Overlap]:
    """For each ordered pair of parts, the rows of the first that recur in the second."""
    parts = decisions.rows.select("source", "official_split").unique(maintain_order=True).collect()
    if parts.height < 2:
        return []
    divided = parts.filter(pl.col("source").is_duplicated())["source"]
    name = pl.format("{} ({})", "source", pl.col("official_split").fill_null("no split"))
    part = pl.when(pl.col("source").is_in(divided.implode())).then(name).otherwise("source")
    names = parts.select(part).to_series().unique(maintain_order=True)
    part = part.cast(pl.Enum(names)).alias("part")
    author = pl.when(pl.col("author").is_not_null())
    rows = decisions.remaining(part, author.then(pl.col("author").hash()))
    sizes = rows.group_by("part").agg(rows=pl.len(), authors=pl.col("author").count())
    duplicates = duplicates.with_columns(part)
    pairs = sizes.join(sizes.select(other="part", other_authors="authors"), how="cross")
    for name_of_count, table, key in (
        ("same_text", duplicates, "text_hash"),
        ("duplicates", duplicates, "group"),
        ("same_author", rows, "author"),
    ):
        pairs = pairs.join(_shared(table, key, name_of_count), on=["part", "other"], how="left")
    known = (pl.col("authors") > 0) & (pl.col("other_authors") > 0)
    pairs = pairs.fill_null(0).with_columns(same_author=pl.when(known).then("same_author"))
    pairs = pairs.filter(pl.col("part") != pl.col("other"))
    worst = pairs.sort("duplicates", "part", "other", descending=[True, False, False])
    return [Overlap(**pair) for pair in worst.head(_MOST_OVERLAPS).iter_rows(named=True)]


def _shared(table: pl.DataFrame, key: str, name: str) -> pl.DataFrame:
    counts = table.drop_nulls(key).group_by(key, "part").len().filter(pl.col(key).is_duplicated())
    crossed = counts.join(counts.select(key, other="part"), on=key)
    return crossed.group_by("part", "other").agg(pl.col("len").sum().alias(name))
