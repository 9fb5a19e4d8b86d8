"""The matches file: the maintainer's answers about which record a row is."""

from pathlib import Path

import polars as pl

from mavuno.errors import CheckFailed
from mavuno.io.files.headers import require_column
from mavuno.io.files.ids import as_typed
from mavuno.io.files.tables import read_rows
from mavuno.runtime.identity.citations import unclear_citations
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.stage import Context

NEW, FORGOTTEN = "new", "forgotten"
_COLUMNS = {"name": "row", "same_as": "same_as"}


def read_matches(path: Path) -> pl.DataFrame:
    """Each row's `name` with what it is the `same_as`. The last answer counts."""
    if not path.exists() or not path.stat().st_size:
        return pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.String))
    cells = read_rows(path, known=list(_COLUMNS.values())).cells
    answers = pl.DataFrame(
        {
            name: as_typed(cells[require_column(cells.columns, h, path)])
            for name, h in _COLUMNS.items()
        }
    )
    word = pl.col("same_as").str.to_lowercase()
    said = pl.when(word.is_in([NEW, FORGOTTEN])).then(word).otherwise("same_as")
    return answers.with_columns(said).drop_nulls().unique("name", keep="last")


def refuse_unclear_ids(
    context: Context, kind: str, citations: pl.DataFrame, remember: bool = True
) -> None:
    """Stop if rulings or votes use ids that a renumbered file now gives to other rows.

    With `remember`, those that were clear when they were first seen stay so.
    """
    answers = context.recipe.matches
    if read_matches(answers).filter(name="ids", same_as="records").height:
        return
    if (unclear := unclear_citations(context.vault, kind, citations, remember)).height:
        write_csv(unclear, listing := context.workspace.work / "renumbered.csv")
        cited, other = unclear.row(0)
        raise CheckFailed(
            f"Rows were renumbered, so {unclear['id'].n_unique():,} ids in the {kind} can mean two "
            f"texts. A record keeps its first id, which batches, the report and the tables use: "
            f"the row that is {cited} in your file is the record {other}. {listing} lists them "
            f"all. If the {kind} use the records' ids, say so in {answers}, with the line "
            "`ids,records` under the header `row,same_as`. If not, correct them first."
        )
