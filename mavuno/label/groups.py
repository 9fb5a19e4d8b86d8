"""Records that must stay in one split, and seeded orders that ignore row order."""

import numpy as np
import polars as pl

from mavuno.text.duplicates.grouping import joined
from mavuno.text.hashes import stable_hashes


def group_rows(records: pl.LazyFrame) -> pl.Series:
    """For each record, the lowest `row` among those joined to it by authors and duplicates."""
    row = pl.col("row")
    rows, duplicate = records.select(row, pl.col("duplicate_group").fill_null(row)).collect()
    first_by_author = (
        pl.when(pl.col("author").is_null()).then(row).otherwise(row.min().over("author"))
    )
    author = records.select(first_by_author).collect().to_series()
    if duplicate.equals(rows) or author.equals(rows):
        components = author if duplicate.equals(rows) else duplicate
    else:
        components = _components(rows, duplicate, author)
    placed = pl.DataFrame({"row": rows, "component": components})
    return placed.select(group=row.min().over("component")).to_series()


def _components(rows: pl.Series, *links: pl.Series) -> pl.Series:
    starts = np.concatenate([rows.filter(rows != link) for link in links])
    ends = np.concatenate([link.filter(rows != link) for link in links])
    size = int(max(rows.to_numpy().max(), ends.max())) + 1
    return pl.Series(joined(np.arange(size, dtype=np.int32), starts, ends)[rows.to_numpy()])


def id_hashes(ids: pl.Series) -> pl.Series:
    """A number for each id that is the same on every machine and in every version."""
    return pl.Series("hash", stable_hashes(ids))


def shuffled(hashes: pl.Series, seed: int, purpose: str) -> pl.Series:
    """Sort keys for a random order. Each seed and purpose gives an unrelated one."""
    mixed = hashes.to_numpy() ^ id_hashes(pl.Series([f"{purpose} {seed}"])).to_numpy()
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return pl.Series("order", mixed ^ (mixed >> np.uint64(31)))
