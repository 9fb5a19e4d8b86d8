"""Parquet and SPSS files, whose typed columns are read as the text that a CSV would hold."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path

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


def stream_spss(path: Path) -> Iterator[Rows]:
    """A labelled code is read as `7 - Very healthy`, which is both a number and a name."""
    import pyreadstat

    try:
        with open_bytes(path) as file:
            frame, meta = pyreadstat.read_sav(BytesIO(file.read()), output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path} is a damaged SPSS file. Export it again.") from error
    for name, labels in meta.variable_value_labels.items():
        codes = _as_text(pl.Series(list(labels), dtype=frame[name].dtype))
        named = {
            code: label if label.startswith(f"{code} ") or label == code else f"{code} - {label}"
            for code, label in zip(codes, labels.values(), strict=True)
        }
        frame = frame.with_columns(_as_text(frame[name]).replace(named))
    wording = {name: label for name, label in meta.column_names_to_labels.items() if label}
    yield replace(_rows(frame, 1, path), wording=wording)
