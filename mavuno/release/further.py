"""Released columns that no curated record holds: a source's own, and a survey's quality flags."""

import polars as pl

from mavuno.release.columns import Output, output
from mavuno.release.summary import ColumnType
from mavuno.runtime.handover import SURVEY_FLAGS
from mavuno.runtime.schemas import FURTHER
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan
from mavuno.text.column_headers import header_words
from mavuno.text.redaction import redact_column

_NEVER_RELEASED = "discloses_diagnosis"  # it would point at the answers that it is meant to guard


def _typed(values: pl.Series, redact: bool) -> tuple[pl.Series, ColumnType]:
    numbers = values.cast(pl.Float64, strict=False)
    # A long number may be a phone or an id, so it stays text, which the gate reads.
    if (
        numbers.null_count() == values.null_count()
        and not values.str.contains("^[+0]?[0-9]{7}").any()
    ):
        return numbers, "float64"
    distinct = values.drop_nulls().unique()
    return (
        values.replace(distinct, redact_column(distinct)["text"]) if redact else values
    ), "string"


def further_columns(context: Context) -> tuple[pl.DataFrame, list[Output]]:
    """Their values by `row`, and the columns."""
    recipe, folder = context.recipe, context.workspace.folder
    headers = {FURTHER + header: header for header in recipe.release.source_columns}
    records = scan(folder("collect") / "records")
    records = records if headers else records.filter(kind="survey")
    by_row = records.select("row", "kind", *headers).collect()
    outputs = []
    for field, header in headers.items():
        values, kind = _typed(by_row[field], recipe.curate.redact)
        by_row = by_row.with_columns(values)
        name = header_words(header).replace(" ", "_") or "column"
        outputs.append(output(name, kind, "A column of the source, as it was given.", field))
    flagged = scan(folder("curate") / "decisions").filter(action="flagged").drop_nulls("flag")
    for flag, reason in SURVEY_FLAGS.items():
        rows = flagged.filter(flag=flag).collect()["row"]
        if len(rows) and flag != _NEVER_RELEASED:
            marks = pl.when(kind="survey").then(pl.col("row").is_in(rows.implode()))
            by_row = by_row.with_columns(marks.alias(f"flag {flag}"))
            outputs.append(output(flag, "bool", f"A quality flag: {reason}.", f"flag {flag}"))
    return by_row.drop("kind"), outputs
