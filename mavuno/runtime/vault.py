"""The vault: what cannot be had again. It is private, and only `forget` removes from it."""

from __future__ import annotations

import json
import secrets
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from mavuno.errors import damaged, newer_format
from mavuno.runtime.atomic import replacing_durably, write_durably

if TYPE_CHECKING:
    import polars as pl

FORMAT = 2

Part = Literal[
    "pages",
    "llm",
    "spending",
    "identities",
    "citations",
    "ledger",
    "batches",
    "withdrawals",
    "exports",
    "manifests",
]


def version_order(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in version.split("."))


class Description(NamedTuple):
    format: int
    first_format: int  # the one that it was made in
    key: bytes


@dataclass(frozen=True)
class Vault:
    root: Path
    replacing: str | None = None  # a version being replaced, whose ledger no longer binds

    @property
    def identity(self) -> Path:
        """The file that holds the format version and the pseudonym key."""
        return self.root / "vault.json"

    @property
    def releases(self) -> Path:
        """The releases of the same dataset, from which a migration may read."""
        return self.root.parent.parent / "releases" / self.root.name

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_durably(self.root / ".gitignore", b"*\n")
        self.describe(Description(FORMAT, FORMAT, secrets.token_bytes(32)))

    def describe(self, description: Description) -> None:
        content = description._asdict() | {"key": description.key.hex()}
        write_durably(self.identity, json.dumps(content).encode())

    def description(self) -> Description:
        try:
            content = json.loads(self.identity.read_bytes())
            stored, key = int(content["format"]), bytes.fromhex(content["key"])
            first = int(content.get("first_format", stored))
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(self.identity) from error
        if stored > FORMAT:
            raise newer_format(self.root, stored, FORMAT)
        return Description(stored, first, key)

    def key(self) -> bytes:
        return self.description().key

    def part(self, name: Part) -> Path:
        """A folder of the vault. It may not exist yet."""
        return self.root / name

    def pseudonyms(self, namespace: str, values: pl.Series) -> pl.Series:
        """Keyed hashes of strings, as 24 hex digits. Each namespace gives unrelated ones."""
        import polars as pl

        if not values.count():
            return values.cast(pl.String)
        keyed = blake2b(f"{namespace}\0".encode(), key=self.key(), digest_size=12)
        distinct = values.cast(pl.String).drop_nulls().unique()
        hashes = []
        for value in distinct.cast(pl.Binary).to_list():
            state = keyed.copy()
            state.update(value)
            hashes.append(state.hexdigest())
        return values.cast(pl.String).replace_strict(
            distinct, pl.Series(hashes, dtype=pl.String), default=None, return_dtype=pl.String
        )

    def ledger_file(self) -> Path | None:
        """The newest ledger that binds this run. Each one holds all the earlier ones' rows."""
        files = [f for f in self.part("ledger").glob("*.parquet") if f.stem != self.replacing]
        return max(files, key=lambda file: version_order(file.stem), default=None)

    def ledger(self) -> pl.LazyFrame:
        """Every record released so far, with its split, its fold and who its author is now."""
        import polars as pl

        from mavuno.runtime.identity.registry import as_person, read_aliases
        from mavuno.runtime.schemas import LEDGER

        if not (file := self.ledger_file()):
            return pl.LazyFrame(schema=LEDGER)
        author = as_person(pl.col("author"), read_aliases(self))
        return pl.scan_parquet(file, glob=False).with_columns(author)

    def write_ledger(self, version: str, released: pl.DataFrame) -> None:
        """Store a version's rows, beside the earlier rows that it no longer holds."""
        import polars as pl

        from mavuno.runtime.schemas import LEDGER
        from mavuno.runtime.tables import conform

        # A row that loses its label for a while comes back to the split and fold that it had.
        labelled = self.ledger().filter(pl.col("split") != "unlabelled")
        current = conform(released, LEDGER).lazy()
        current = current.join(labelled.select("id", "split", "fold"), on="id", how="left")
        before = pl.when(pl.col("split") == "unlabelled")
        current = current.with_columns(
            pl.coalesce(before.then(f"{name}_right"), name).alias(name)
            for name in ("split", "fold")
        ).select(*LEDGER)
        earlier = self.ledger().join(current.select("id"), on="id", how="anti")
        with replacing_durably(self.part("ledger") / f"{version}.parquet") as stored:
            pl.concat([current, earlier.select(*LEDGER)]).sort("id").collect().write_parquet(stored)
