"""Messages in the JSON that Telegram Desktop exports."""

import json
from dataclasses import replace
from typing import Any

import polars as pl

from mavuno.io.files.rows import Rows, trimmed
from mavuno.text.columns import where


def _words(piece: Any) -> str:
    if not isinstance(piece, dict):
        return str(piece)
    text = str(piece.get("text", ""))
    # Someone with no handle is tagged by name. As a handle, redaction will find it.
    return "@" + "_".join(text.split()) if piece.get("type") == "mention_name" else text


def _joined(cell: str) -> str:
    try:
        return "".join(map(_words, json.loads(cell)))
    except ValueError:
        return cell


def tidy(rows: Rows) -> Rows:
    """A text with links or bold type comes as a list of pieces."""
    cells = rows.cells
    if not {"text", "type"} <= {*cells.columns}:
        return rows
    pieces = cells["text"].str.contains(r'(?s)^\[.*"type":.*\]$')
    texts = where(cells["text"], pieces, lambda some: pl.Series(list(map(_joined, some))))
    cells = cells.with_columns(texts).with_columns(trimmed(pl.col("text")))
    wordless = cells["text"].is_null() | cells["type"].eq_missing("service")
    return replace(rows, cells=cells).leaving_out(wordless, "had a notice or media, and no message")
