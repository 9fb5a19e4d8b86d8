"""Runs the first pass on only those records that an earlier run has not cleaned.

Records are cleaned in batches, and a batch is kept under the hashes of its records. It serves
again while all of them are still there, wherever new ones have come between them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from xxhash import xxh3_128_hexdigest

from mavuno.curate.clean import Cleaner
from mavuno.io.files.ids import occurrences
from mavuno.runtime.content_cache import ContentCache
from mavuno.runtime.fingerprints import content_hash, hash_of
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import among, read_shard, scan, shards

_KEYS = "keys"
# A smaller or more scattered batch is cleaned again, so that no shard has to read many.
_LEAST_SHARE = 0.04


@dataclass(frozen=True)
class _Batch:
    keys: np.ndarray
    rows: np.ndarray  # where each key's record is in today's table


@dataclass(frozen=True)
class CleanedShard:
    """A collected shard, and the first pass's tables for its records."""

    records: Path
    key: str  # the hash of all that the tables follow from
    # Per batch: its folder, and each of its records' position in the shard, or -1.
    parts: list[tuple[Path, np.ndarray]]

    def table(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        """The texts or the signatures, in the shard's order."""
        table = pl.concat(_read(f / name, columns).filter(at >= 0) for f, at in self.parts)
        places = pl.Series(np.concatenate([at[at >= 0] for _, at in self.parts]))
        return table if places.is_sorted() else table[places.arg_sort()]

    def mentions(self) -> pl.DataFrame:
        found = []
        for folder, positions in self.parts:
            mentions = _read(folder / "mentions")
            found.append(mentions.with_columns(row=positions[mentions["row"].to_numpy()]))
        own = pl.concat(found).filter(pl.col("row") >= 0).cast({"row": pl.UInt32})
        return own.sort("row", maintain_order=True)


@dataclass(frozen=True)
class FirstPass:
    shards: list[CleanedShard]
    mentions: pl.LazyFrame  # of the whole corpus, as is `usage`
    usage: pl.LazyFrame


def first_pass(context: Context, cleaner: Cleaner, table: Path) -> FirstPass:
    cache, files = context.cache("curate"), shards(table)
    hashed = context.executor.map(_keys, files, "Recognising records", place="threads")
    keys = (pl.concat(hashed) + occurrences(pl.concat(hashed))).to_numpy()
    stored = _stored(cache, cleaner, keys)
    batches = list(_batches(keys, stored, context.shard_rows, context.executor.workers))
    clean = partial(_folder, cleaner, cache, table)
    folders = context.executor.map(clean, batches, "Cleaning", place="threads")
    edges = np.cumsum([0, *map(len, hashed)])
    cleaned = [CleanedShard(f, hash_of([content_hash(f), cleaner.inputs]), []) for f in files]
    for folder, batch in zip(folders, batches, strict=True):
        shard_of = np.searchsorted(edges, batch.rows, "right") - 1
        for shard in np.flatnonzero(np.bincount(shard_of)) if len(keys) else [0]:
            positions = np.where(shard_of == shard, batch.rows - edges[shard], -1)
            cleaned[shard].parts.append((folder, positions.astype(np.int32)))
    mentions, usage = (
        pl.scan_ipc([folder / name for folder in folders], glob=False)
        for name in ("mentions", "usage")
    )
    return FirstPass(cleaned, mentions, usage)


def _keys(shard: Path) -> pl.Series:
    return read_shard(shard, Cleaner.READS).hash_rows()


def _inputs(cleaner: Cleaner, keys: np.ndarray) -> object:
    return [cleaner.inputs, xxh3_128_hexdigest(keys.tobytes())]


def _stored(cache: ContentCache, cleaner: Cleaner, keys: np.ndarray) -> Iterator[_Batch]:
    """The batches in the cache whose records are all still there."""
    found = []
    for file in sorted(cache.folder.glob(f"*/{_KEYS}")):
        stored = np.fromfile(file, np.uint64)
        if len(stored) and file.parent == cache.path(_inputs(cleaner, stored)):
            found.append(stored)
    if not found:
        return
    known = pl.DataFrame({"key": np.concatenate(found)})
    today = pl.DataFrame({"key": keys}).with_row_index("row")
    rows = known.join(today, "key", "left", maintain_order="left")["row"]
    for stored in found:
        own, rows = rows[: len(stored)], rows[len(stored) :]
        if not own.has_nulls():
            yield _Batch(stored, own.to_numpy())


def _batches(
    keys: np.ndarray, stored: Iterator[_Batch], shard_rows: int, workers: int
) -> Iterator[_Batch]:
    """Each record in one batch. A table with no records has one too."""
    is_new = np.ones(len(keys), bool)
    for batch in stored:
        reach = max(int(np.ptp(batch.rows)), min(shard_rows, len(keys)))
        if len(batch.rows) >= _LEAST_SHARE * reach and is_new[batch.rows].all():
            is_new[batch.rows] = False
            yield batch
    new = np.flatnonzero(is_new).astype(np.uint32)
    # A batch's distinct words are looked up once, so few workers take two shards' worth each.
    count = math.ceil(len(new) / (shard_rows * (2 if workers <= 2 else 1)))
    if len(new) > shard_rows:
        count = min(math.ceil(count / workers) * workers, len(new))  # so that they end together
    for rows in np.array_split(new, max(count, 1)) if count or not len(keys) else ():
        yield _Batch(keys[rows], rows)


def _folder(cleaner: Cleaner, cache: ContentCache, table: Path, batch: _Batch) -> Path:
    """Arrow files cost next to nothing to write and to read again."""

    def make(folder: Path) -> None:
        rows = pl.Series("row", batch.rows)
        records = among(scan(table).select("row", *Cleaner.READS), rows).collect()
        if not rows.is_sorted():
            records = rows.to_frame().join(records, "row", maintain_order="left")
        for name, frame in cleaner.clean(records).items():
            frame.write_ipc(folder / name)
        batch.keys.tofile(folder / _KEYS)

    return cache.entry(_inputs(cleaner, batch.keys), make)


def _read(file: Path, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.scan_ipc(file, glob=False).select(columns or pl.all()).collect()
