"""What a vault of format 1 stored. Its tombstones are hashes, so they can only be carried along."""

from collections.abc import Mapping, Sequence

import polars as pl

from mavuno.runtime.atomic import replacing_durably
from mavuno.runtime.vault import Vault

Inherited = Mapping[str, Sequence[str]]  # hashes, by the kind of tombstone

# The columns that each kind is compared with.
_COLUMNS = {
    "posts": ("id", "platform_id", "referenced_id"),
    "copies": ("id", "platform_id"),
    "authors": ("author", "referenced_author"),
    "author_ids": ("author_id",),
    "writings": ("writing", "unsigned"),
    "handles": ("named handle",),
}


def _author_key(authors: pl.Expr) -> pl.Expr:
    handle = authors.str.strip_chars().str.strip_prefix("@").str.to_lowercase()
    return pl.when(authors.str.contains("/", literal=True)).then(authors).otherwise(handle)


def was_withdrawn(vault: Vault, inherited: Inherited, records: pl.DataFrame) -> pl.Series:
    """By whichever of the columns above the frame has, and by its author and text together."""
    if inherited.get("writings") and {"author", "text"} <= set(records.columns):
        author = _author_key(pl.col("author").cast(pl.String)).fill_null("")
        own_name = author.str.replace("^[^/]*/(?:r[0-9a-f]{16}(?:-[0-9]+)?$)?", "")
        text = "\n" + pl.col("text")  # alone, where the column of authors was not yet recognised
        records = records.with_columns(writing=own_name + text, unsigned=text)
    found = pl.repeat(False, records.height, eager=True)
    for kind, columns in _COLUMNS.items():
        for name in (name for name in columns if inherited.get(kind) and name in records.columns):
            column = pl.col(name).cast(pl.String)
            values = records.select(_author_key(column) if kind == "authors" else column)
            hashes = vault.pseudonyms(f"withdrawn {kind}", values.to_series())
            found |= hashes.is_in(list(inherited[kind])).fill_null(False)
    return found


def released_rows(vault: Vault, version: str, column: str) -> pl.DataFrame:
    """A column of a version's folder, if that is still there, beside its records' ids."""
    folder = vault.releases / version / "data"
    files = [f for f in sorted(folder.glob("*.parquet")) if column in pl.read_parquet_schema(f)]
    if not files:
        return pl.DataFrame(schema={"id": pl.String, column: pl.Null})
    rows = pl.read_parquet(files, columns=["id", column], glob=False).drop_nulls()
    ids = pl.read_parquet(vault.part("ledger") / f"{version}.parquet", columns=["id"], glob=False)
    ids = pl.concat(
        ids.with_columns(released=name) for name in ("id", vault.pseudonyms("release", ids["id"]))
    )
    return ids.join(rows, left_on="released", right_on="id").drop("released")


def add_folds(vault: Vault) -> None:
    """A ledger's folds are those that its version was released with."""
    for file in vault.part("ledger").glob("*.parquet"):
        if "fold" not in (ledger := pl.read_parquet(file, glob=False)).columns:
            folds = released_rows(vault, file.stem, "fold").cast({"fold": pl.Int16})
            with replacing_durably(file) as stored:
                ledger.join(folds, on="id", how="left", maintain_order="left").write_parquet(stored)
