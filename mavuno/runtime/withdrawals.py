"""Tombstones: keyed hashes of forgotten posts and people, which keep them out of every run."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from mavuno.errors import InputError
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.vault import Vault

AUTHOR_COLUMNS = ("author", "referenced_author")
# The columns that each kind of tombstone is compared with.
_COLUMNS = {
    "posts": ("id", "platform_id", "referenced_id"),
    "copies": ("id", "platform_id"),
    "authors": AUTHOR_COLUMNS,
    "author_ids": ("author_id",),
    "writings": ("writing",),
    "handles": ("named handle",),
}


class Tombstones(BaseModel):
    posts: list[str] = []
    copies: list[str] = []  # quotes and retweets, whose own quotes stay
    authors: list[str] = []
    author_ids: list[str] = []
    writings: list[str] = []
    handles: list[str] = []  # who wrote any of these. It withdraws nothing, and keeps them masked


def _file(vault: Vault) -> Path:
    return vault.part("withdrawals") / "tombstones.json"


def _read(vault: Vault) -> Tombstones:
    try:
        return Tombstones.model_validate_json(_file(vault).read_bytes())
    except FileNotFoundError:
        return Tombstones()
    except ValueError as error:
        raise InputError(f"{_file(vault)} is damaged. Restore it from a backup.") from error


def author_key(authors: pl.Expr) -> pl.Expr:
    """Handles ignore case and the @. A survey's SOURCE/RESPONDENT is exact."""
    handle = authors.str.strip_chars().str.strip_prefix("@").str.to_lowercase()
    return pl.when(authors.str.contains("/", literal=True)).then(authors).otherwise(handle)


def writing() -> pl.Expr:
    """A record's author and raw text, without its source.

    Ids that Mavuno makes depend on the source's name, so a renamed file would escape by them.
    """
    author = author_key(pl.col("author").cast(pl.String)).fill_null("")
    own_name = author.str.replace("^[^/]*/(?:r[0-9a-f]{16}(?:-[0-9]+)?$)?", "")
    return pl.concat_str(own_name, "text", separator="\n").alias("writing")


def _hashes(vault: Vault, kind: str, values: pl.Series) -> pl.Series:
    if kind == "authors":
        values = pl.select(author_key(pl.lit(values))).to_series()
    return vault.pseudonyms(f"withdrawn {kind}", values)


def withdraw(vault: Vault, **named: Iterable[str]) -> None:
    """Add tombstones. Each keyword is a field of Tombstones, with plain values."""
    stored = _read(vault).model_dump()
    for kind, values in named.items():
        added = _hashes(vault, kind, pl.Series(list(values), dtype=pl.String))
        stored[kind] = sorted({*stored[kind], *added.drop_nulls()})
    write_durably(_file(vault), Tombstones(**stored).model_dump_json().encode())


def has_withdrawals(vault: Vault) -> bool:
    return _file(vault).exists()


def is_withdrawn(vault: Vault, records: pl.DataFrame) -> pl.Series:
    """Which records are forgotten, or quote or retweet one that is.

    It reads whichever of id, platform_id, referenced_id, author, referenced_author, author_id
    and text the frame has. Authors are raw, not pseudonyms.
    """
    tombstones = _read(vault)
    if tombstones.writings and {"platform_id", "author", "text"} <= set(records.columns):
        records = records.with_columns(pl.when(pl.col("platform_id").is_null()).then(writing()))
    found = pl.repeat(False, records.height, eager=True)
    for kind, columns in _COLUMNS.items():
        marked = getattr(tombstones, kind)
        present = [records[c].cast(pl.String) for c in columns if c in records.columns]
        if marked and present:
            values = pl.concat(present).drop_nulls().unique()
            gone = values.filter(_hashes(vault, kind, values).is_in(marked)).implode()
            for column in present:
                found |= column.is_in(gone).fill_null(False)
    return found.alias("withdrawn")
