"""The last pass: each shard's kept records, removed records and decisions."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.curate import filters
from mavuno.curate.curation import Folders
from mavuno.runtime.schemas import ATTRIBUTE, CURATED, DECISIONS, TAXONOMY, Schema, with_prefix
from mavuno.runtime.tables import conform, read_shard, scan_files, shards, write_shard


@dataclass(frozen=True)
class Piece:
    """One shard of cleaned rows, with what the global steps decided about it."""

    collected: Path
    rows: Path
    decisions: pl.DataFrame  # DECISIONS, bar the id
    groups: pl.DataFrame  # `row` and `duplicate_group`, for kept duplicates
    out: Path


def pieces(
    folders: Folders, finished: list[Path], made: pl.DataFrame, groups: pl.DataFrame
) -> Iterator[Piece]:
    """Both frames must be in row order."""
    start = 0
    for collected, folder in zip(shards(folders.collected / "records"), finished, strict=True):
        stop = start + scan_files([collected]).select(pl.len()).collect().item()
        decisions, grouped = (_between(frame, start, stop) for frame in (made, groups))
        yield Piece(collected, folder / "rows", decisions, grouped, folders.out)
        start = stop


def _between(frame: pl.DataFrame, start: int, stop: int) -> pl.DataFrame:
    first, last = frame["row"].search_sorted(pl.Series([start, stop], dtype=pl.UInt32), "left")
    return frame[first:last]


def write_piece(piece: Piece) -> None:
    rows, out, name = read_shard(piece.rows), piece.out, piece.collected.name
    schema = _schema(rows.columns)
    decided = _with_values(piece.decisions, rows, piece.collected)
    write_shard(conform(decided, DECISIONS), out / "decisions" / name)
    gone = pl.col("row").is_in(decided.filter(action="removed")["row"].implode())
    write_shard(conform(rows.filter(gone), schema), out / "removed" / name)
    kept = rows.filter(~gone).join(piece.groups, on="row", how="left", maintain_order="left")
    kept = kept.with_columns(pl.col("duplicate_group").fill_null(pl.col("row")))
    write_shard(conform(kept, schema), out / "records" / name)


def _with_values(decisions: pl.DataFrame, rows: pl.DataFrame, collected: Path) -> pl.DataFrame:
    """Add each decision's `id`, and the `value` that decided it where its step gave none."""
    clues = ["location", "place", "place_country", "latitude", "longitude"]
    facts = rows.select("row", "id", "language", "language_confidence")
    facts = facts.hstack(read_shard(collected, clues))
    decided = decisions.join(facts, on="row", maintain_order="left")
    place = pl.concat_str(clues, separator="; ", ignore_nulls=True).replace("", "no location")
    confidence = (pl.col("language_confidence") * 100).round().cast(pl.Int32)
    value = (
        pl.when(pl.col("step") == filters.PLACE)
        .then(place)
        .when(pl.col("step") == filters.LANGUAGE)
        .then(pl.format("{}, {}% sure", "language", confidence))
    )
    return decided.with_columns(value=pl.coalesce("value", value))


def _schema(columns: list[str]) -> Schema:
    attributes = dict.fromkeys(with_prefix(columns, ATTRIBUTE), pl.String)
    return {**CURATED, **attributes, **dict.fromkeys(with_prefix(columns, TAXONOMY), pl.Int32)}
