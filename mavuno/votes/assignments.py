"""The vault's record of the batches that `annotate` assigned.

It keeps each assigned row in its split, and says which rows were drawn at random and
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

ASSIGNMENTS: Schema = {
    "batch": pl.UInt32,
    "pick": pl.String,  # how its rows were chosen
    "id": pl.String,
    "task": pl.String,
    "annotator": pl.String,
    "group_split": pl.String,  # train, validation or test
    "control": pl.Boolean,  # drawn at random, to measure what the batch's picking gained
    "codebook": pl.String,  # the task's labels at the time, as a JSON array
}
_OLD_NAMES = {"side": "group_split"}  # in vault format 1


def _file(vault: Vault) -> Path:
    return vault.part("batches") / "dealt.parquet"


def read_assignments(vault: Vault) -> pl.DataFrame:
    if not _file(vault).exists():
        return pl.DataFrame(schema=ASSIGNMENTS)
    try:
        return conform(
            pl.read_parquet(_file(vault), glob=False).rename(_OLD_NAMES, strict=False), ASSIGNMENTS
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{_file(vault)} is damaged. Restore it from a backup.") from error


def write_assignments(vault: Vault, assigned: pl.DataFrame) -> None:
    content = BytesIO()
    conform(assigned, ASSIGNMENTS).write_parquet(content)
    write_durably(_file(vault), content.getvalue())


def scrub_assignments(vault: Vault) -> None:
    """Remove the ids of withdrawn records."""
    assigned = read_assignments(vault)
    if (gone := is_withdrawn(vault, assigned.select("id"))).any():
        write_assignments(vault, assigned.filter(~gone))
