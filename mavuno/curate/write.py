"""The last pass: each shard's kept records and its decisions."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.runtime.schemas import ATTRIBUTE, CURATED, DECISIONS, TAXONOMY, Schema, with_prefix
from mavuno.runtime.tables import conform, read_shard, shards, write_shard


@dataclass(frozen=True)
class Piece:
    """One shard of cleaned rows, with what the global steps decided about it."""

    shard: Path
    decisions: pl.DataFrame  # DECISIONS, bar the id
    groups: pl.DataFrame  # `row` and `duplicate_group`, for kept duplicates
    out: Path


def pieces(rows: Path, made: pl.DataFrame, groups: pl.DataFrame, out: Path) -> Iterator[Piece]:
    """Both frames must be in row order."""
    start = 0
    for shard in shards(rows):
        stop = start + pl.scan_parquet(shard, glob=False).select(pl.len()).collect().item()
        yield Piece(shard, _between(made, start, stop), _between(groups, start, stop), out)
        start = stop


def _between(frame: pl.DataFrame, start: int, stop: int) -> pl.DataFrame:
    first, last = frame["row"].search_sorted(pl.Series([start, stop], dtype=pl.UInt32), "left")
    return frame[first:last]


def write_piece(piece: Piece) -> None:
    rows = read_shard(piece.shard)
    decided = piece.decisions.join(rows.select("row", "id"), on="row", maintain_order="left")
    write_shard(conform(decided, DECISIONS), piece.out / "decisions" / piece.shard.name)
    kept = rows.join(decided.filter(action="removed"), "row", how="anti", maintain_order="left")
    kept = kept.join(piece.groups, on="row", how="left", maintain_order="left")
    kept = kept.with_columns(pl.col("duplicate_group").fill_null(pl.col("row")))
    write_shard(conform(kept, _schema(rows.columns)), piece.out / "records" / piece.shard.name)


def _schema(columns: list[str]) -> Schema:
    attributes = dict.fromkeys(with_prefix(columns, ATTRIBUTE), pl.String)
    return {**CURATED, **attributes, **dict.fromkeys(with_prefix(columns, TAXONOMY), pl.Int32)}
