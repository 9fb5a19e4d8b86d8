"""Complete lists behind a report's tables and findings. They are private, and never released.

The review page writes each as a CSV file beside itself. Where a listing has `row` or `id`, the
review app opens it as a queue of records, and shows its other columns beside each record.
"""

from pathlib import Path

import polars as pl

from mavuno.runtime.atomic import replacing


def listing_path(folder: Path, name: str) -> Path:
    return folder / "listings" / f"{name}.parquet"


def write_listing(rows: pl.DataFrame | pl.LazyFrame, folder: Path, name: str) -> str:
    """Store a list in a stage's folder, and return its name for a `Finding` or a `Table`."""
    with replacing(listing_path(folder, name)) as aside:
        rows.lazy().sink_parquet(aside, compression="lz4")
    return name
