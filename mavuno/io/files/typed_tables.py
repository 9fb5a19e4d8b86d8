"""Parquet, SPSS and Stata files, whose typed columns are read as the text of a CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import column_names
from mavuno.io.files.json_values import as_text
from mavuno.io.files.rows import Rows, line_series, trimmed
from mavuno.io.files.streams import open_bytes

_BATCH_ROWS = 25_000
_EXACT_FLOATS = 2.0**53


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        return as_text(column.to_list()).alias(column.name)
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype.is_float():
        column = column.fill_nan(None)
        # A larger float has lost digits, and keeps the exponent that shows it.
        whole = (column == column.round()) & (column.abs() < _EXACT_FLOATS)
        as_integers = column.cast(pl.Int64, strict=False).cast(pl.String)
        return as_integers.zip_with(whole.fill_null(False), column.cast(pl.String))
    return column.cast(pl.String, strict=False)


def _rows(frame: pl.DataFrame, first_row: int, path: Path) -> Rows:
    cells = pl.DataFrame([_as_text(column) for column in frame]).select(trimmed(pl.all()))
    cells.columns = column_names([name.strip() for name in frame.columns], path)
    return Rows(cells, line_series(range(first_row, first_row + cells.height))).within_limits()


def stream_parquet(path: Path) -> Iterator[Rows]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with open_bytes(path) as content:
            file, row = pq.ParquetFile(content), 1
            yield _rows(pl.DataFrame(file.schema_arrow.empty_table()), row, path)
            for batch in file.iter_batches(_BATCH_ROWS):
                yield _rows(pl.DataFrame(batch), row, path)
                row += batch.num_rows
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} is a damaged or unfinished Parquet file. Copy it again."
        ) from error


def _with_labels(column: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """A labelled code is read as `7 - Very healthy`, which is both a number and a name."""
    if column.dtype.is_temporal():  # its labels name codes for "missing", which are no times
        return column
    codes = [str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in labels]
    named = {
        code: label if label.startswith(f"{code} ") or label == code else f"{code} - {label}"
        for code, label in zip(codes, labels.values(), strict=True)
    }
    return _as_text(column).replace(named)


def stream_labelled(path: Path, kind: str, encoding: str | None = None) -> Iterator[Rows]:
    """An `spss` or `stata` file, with its value labels and the wording of its questions."""
    import pyreadstat

    read, title = (
        (pyreadstat.read_sav, "SPSS") if kind == "spss" else (pyreadstat.read_dta, "Stata")
    )
    try:
        with open_bytes(path) as file:
            frame, meta = read(BytesIO(file.read()), output_format="polars", encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise InputError(
            f"{path} is a damaged {title} file, or is not in the encoding that it states. Export "
            "it again, or give the source its `encoding`, such as latin1."
        ) from error
    labelled = meta.variable_value_labels.items()
    frame = frame.with_columns(_with_labels(frame[name], labels) for name, labels in labelled)
    wording = {name: label for name, label in meta.column_names_to_labels.items() if label}
    yield replace(_rows(frame, 1, path), wording=wording)
