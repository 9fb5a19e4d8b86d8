"""One list of columns, spelt for Polars, Parquet, the Hub's YAML and `datasets`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.recipe import Recipe
from mavuno.recipe.sources import OFFICIAL_SPLITS
from mavuno.release.summary import Column
from mavuno.runtime.atomic import replacing
from mavuno.runtime.schemas import Schema

UNLABELLED = "unlabelled"
ROWS_PER_FILE = 250_000
_ROWS_PER_GROUP = 10_000

_POLARS_TYPES: Schema = {
    "string": pl.String,
    "bool": pl.Boolean,
    "int32": pl.Int32,
    "float64": pl.Float64,
    "label": pl.Int64,
    "labels": pl.List(pl.Int64),
}

TEXT_COLUMN = Column(name="text", type="string", description="The text, normalised and redacted.")
VOTE_COLUMNS = (
    Column(name="id", type="string", description="The row that was voted on."),
    Column(name="task", type="string", description="The task."),
    Column(name="annotator", type="string", description="A pseudonym, or an LLM's name."),
    Column(name="kind", type="string", description="human, llm, survey or unstated."),
    Column(name="value", type="string", description="A class, a JSON list of them, or a score."),
)


def released_splits(recipe: Recipe) -> list[str]:
    further = sorted({name for source in recipe.sources for name in source.further_splits})
    return [*OFFICIAL_SPLITS, *further, UNLABELLED]


def part_name(split: str, index: int, count: int) -> str:
    return f"{split}-{index:05d}-of-{count:05d}.parquet"


def polars_schema(columns: Sequence[Column]) -> Schema:
    return {column.name: _POLARS_TYPES[column.type] for column in columns}


def card_feature(column: Column) -> dict[str, Any]:
    classes = {"class_label": {"names": {str(i): name for i, name in enumerate(column.labels)}}}
    if column.type == "labels":
        return {"name": column.name, "list": classes}
    return {"name": column.name, "dtype": classes if column.type == "label" else column.type}


def datasets_features(columns: Sequence[Column]) -> dict[str, Any]:
    """What `datasets.Features.from_dict` reads."""

    def feature(column: Column) -> dict[str, Any]:
        classes = {"names": column.labels, "_type": "ClassLabel"}
        if column.type == "labels":
            return {"feature": classes, "_type": "List"}
        return classes if column.type == "label" else {"dtype": column.type, "_type": "Value"}

    return {column.name: feature(column) for column in columns}


def write_parquet(frame: pl.DataFrame, columns: Sequence[Column], path: Path) -> None:
    """Write only the listed columns, in bytes that depend on nothing but the rows."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"label": pa.int64(), "labels": pa.list_(pa.int64())}
    schema = pa.schema(
        [(c.name, types.get(c.type) or pa.type_for_alias(c.type)) for c in columns],
        metadata={"huggingface": json.dumps({"info": {"features": datasets_features(columns)}})},
    )
    with replacing(path) as aside, pq.ParquetWriter(aside, schema, compression="zstd") as writer:
        for group in frame.select(schema.names).iter_slices(_ROWS_PER_GROUP):
            writer.write_table(group.to_arrow().cast(schema).combine_chunks())
