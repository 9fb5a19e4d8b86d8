"""The vault's record of the batches that `annotate` dealt.

It keeps each dealt row on its side of the split, and says which rows were drawn at random and
which votes are rulings.
"""

from io import BytesIO
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.schemas import Schema
from mavuno.runtime.tables import conform
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import is_withdrawn

DEALT: Schema = {
    "batch": pl.UInt32,
    "pick": pl.String,  # random, uncertain or disagreements
    "id": pl.String,
    "task": pl.String,
    "annotator": pl.String,
    "side": pl.String,  # train, validation or test
}


def _file(vault: Vault) -> Path:
    return vault.part("batches") / "dealt.parquet"


def read_dealt(vault: Vault) -> pl.DataFrame:
    if not _file(vault).exists():
        return pl.DataFrame(schema=DEALT)
    try:
        return pl.read_parquet(_file(vault), glob=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{_file(vault)} is damaged. Restore it from a backup.") from error


def write_dealt(vault: Vault, dealt: pl.DataFrame) -> None:
    content = BytesIO()
    conform(dealt, DEALT).write_parquet(content)
    write_durably(_file(vault), content.getvalue())


def scrub_dealt(vault: Vault) -> None:
    """Remove the ids of withdrawn records."""
    dealt = read_dealt(vault)
    if (gone := is_withdrawn(vault, dealt.select("id"))).any():
        write_dealt(vault, dealt.filter(~gone))
