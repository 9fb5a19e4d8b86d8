"""The vault's record of the batches that `annotate` assigned, and of the codebooks of other votes.

It keeps each assigned row in its split, and says which rows were drawn at random and
which votes are rulings.
"""

from functools import partial

import polars as pl

from mavuno.errors import damaged
from mavuno.runtime.atomic import replacing_durably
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
RULING_PICKS = ["disagreements", "errors"]  # whoever is assigned such a row has the last word
FIRST_SEEN: Schema = dict.fromkeys(["id", "task", "person", "codebook"], pl.String)

_FILES = {"dealt.parquet": ASSIGNMENTS, "codebooks.parquet": FIRST_SEEN}
_OLD_NAMES = {"side": "group_split"}  # in vault format 1


def _read(name: str, vault: Vault) -> pl.DataFrame:
    if not (file := vault.part("batches") / name).exists():
        return pl.DataFrame(schema=_FILES[name])
    try:
        stored = pl.read_parquet(file, glob=False)
    except pl.exceptions.PolarsError as error:
        raise damaged(file) from error
    return conform(stored.rename(_OLD_NAMES, strict=False), _FILES[name])


def _write(name: str, vault: Vault, rows: pl.DataFrame) -> None:
    with replacing_durably(vault.part("batches") / name) as stored:
        conform(rows, _FILES[name]).write_parquet(stored)


read_assignments, read_first_seen = (partial(_read, name) for name in _FILES)
write_assignments, write_first_seen = (partial(_write, name) for name in _FILES)


def scrub_assignments(vault: Vault) -> None:
    """Remove the ids of withdrawn records."""
    for name in _FILES:
        rows = _read(name, vault)
        if (gone := is_withdrawn(vault, rows.select("id"))).any():
            _write(name, vault, rows.filter(~gone))
