"""Complete lists behind a report's tables and findings. They are private, and never released.

The review page writes each as a CSV file beside itself. Where a listing has `row` or `id`, the
review app opens it as a queue of records, and shows its other columns beside each record.
"""

from pathlib import Path

import polars as pl

from mavuno.runtime.atomic import replacing

DUPLICATES = "duplicates"  # curate's list of every `row` that has a duplicate, with its `group`


def listing_path(folder: Path, name: str) -> Path:
    return folder / "listings" / f"{name}.parquet"


def write_listing(rows: pl.DataFrame | pl.LazyFrame, folder: Path, name: str) -> str:
    """Store a list in a stage's folder, and return its name for a `Finding` or a `Table`."""
    with replacing(listing_path(folder, name)) as aside:
        rows.lazy().sink_parquet(aside, compression="lz4")
    return name


def spread(frame: pl.DataFrame, by: str, most: int) -> pl.DataFrame:
    """At most so many rows, taken from each kind in turn so that rare kinds are shown whole."""
    position = pl.int_range(pl.len(), dtype=pl.UInt64)
    scrambled = frame.with_columns(turn=position * 2654435761 % 2**32)  # the same in every version
    turns = scrambled.with_columns(pl.col("turn").rank("ordinal").over(by))
    turns = turns.filter(pl.col("turn") <= most).sort("turn", pl.col(by).cast(pl.String))
    return turns.head(most).drop("turn")
