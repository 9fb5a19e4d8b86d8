"""A table is a folder of Parquet shards, read in the order of their names."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from mavuno.runtime.atomic import replacing
from mavuno.runtime.schemas import Schema

SHARD_ROWS = 50_000

_FEW_KEYS = 10_000  # a scan that filters skips other rows, but hashes the keys again for each shard


def conform(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """The schema's columns in its order and types; one that the frame lacks is null."""
    absent = [pl.lit(None).alias(name) for name in schema if name not in frame.columns]
    if frame.width == 0:
        return pl.DataFrame(schema=schema)
    return frame.with_columns(absent).select(
        pl.col(name).cast(dtype) for name, dtype in schema.items()
    )


def shards(table: Path) -> list[Path]:
    return sorted(table.glob("*.parquet"))


def shard_path(table: Path, index: int) -> Path:
    return table / f"{index:06d}.parquet"


def write_shard(frame: pl.DataFrame, path: Path) -> None:
    """Write one shard. A repeated or killed task never leaves half a file under its name."""
    with replacing(path) as aside:
        frame.write_parquet(aside, compression="uncompressed")  # twice as fast, a third larger


def read_shard(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(path, columns=columns, glob=False)


def scan(table: Path) -> pl.LazyFrame:
    """The whole table, lazily: select narrow columns or filter before collecting."""
    return scan_files(shards(table))


def scan_files(files: Iterable[Path]) -> pl.LazyFrame:
    """Brackets and equals signs in their paths are taken literally."""
    return pl.scan_parquet(list(files), glob=False, hive_partitioning=False)


def among(table: pl.LazyFrame, keys: pl.Series) -> pl.LazyFrame:
    """The rows whose column of the keys' name holds one of them, in order."""
    key, keys = pl.col(keys.name), keys.cast(table.collect_schema()[keys.name])
    if len(keys) <= _FEW_KEYS:
        return table.filter(key.is_in(keys.implode()))
    if keys.dtype.is_integer() and keys.count():  # so that other shards are not read at all
        table = table.filter(key.is_between(keys.min(), keys.max()))
    return table.join(keys.to_frame().lazy(), keys.name, "semi", maintain_order="left")


def rebatch(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """The same rows in frames of exactly `rows`, bar the last."""
    pending: list[pl.DataFrame] = []
    held = 0
    for frame in frames:
        pending.append(frame)
        held += frame.height
        if held >= rows:
            joined = pl.concat(pending)
            held %= rows
            yield from joined.head(joined.height - held).iter_slices(rows)
            pending = [joined.tail(held)]
    if held:
        yield pl.concat(pending)


def write_table(
    frames: pl.DataFrame | Iterable[pl.DataFrame],
    table: Path,
    schema: Schema,
    shard_rows: int = SHARD_ROWS,
) -> int:
    """Stream frames into shards and count the rows. An empty table is one empty shard."""
    stream = [frames] if isinstance(frames, pl.DataFrame) else frames
    written = 0
    for index, shard in enumerate(rebatch((conform(f, schema) for f in stream), shard_rows)):
        write_shard(shard, shard_path(table, index))
        written += shard.height
    if not written:
        write_shard(pl.DataFrame(schema=schema), shard_path(table, 0))
    return written
