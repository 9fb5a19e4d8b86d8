"""Notices a new dataset that holds what another in the same project has forgotten."""

from pathlib import Path

import polars as pl

from mavuno.runtime.identity.marks import Marker
from mavuno.runtime.identity.registry import IS_DISTINCTIVE, read_entries
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import read_shard, shards
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import has_withdrawals, is_withdrawn

# A record's id and pseudonym mean nothing to another vault.
_SHARED = ["platform_id", "author", "author_id", "referenced_id", "referenced_author", "text"]
_SHOWN = 5


def forgotten_elsewhere(context: Context, records: Path) -> list[Finding]:
    """A copy of a recipe under a new name would otherwise release them again."""
    own, findings = context.vault, []
    vaults = [Vault(file.parent) for file in sorted(own.root.parent.glob("*/vault.json"))]
    for other in [] if own.ledger_file() else filter(has_withdrawals, vaults):
        if other.root != own.root and len(ids := _withdrawn_ids(other, records)):
            message = (
                f"Records that were forgotten in the dataset {other.root.name}: {len(ids):,} "
                f"({', '.join(ids.head(_SHOWN))}). Delete their rows from the source, or forget "
                "them here too, with `mavuno forget RECIPE`."
            )
            findings.append(Finding(level="stop", message=message))
    return findings


def _withdrawn_ids(vault: Vault, records: Path) -> pl.Series:
    entries = read_entries(vault, "id", "exact", "letters", "panel")
    texts = entries.filter(pl.col("id").is_null(), IS_DISTINCTIVE)["exact"].implode()
    found = []
    for shard in shards(records):
        rows = read_shard(shard, ["id", "platform", *_SHARED])
        gone = is_withdrawn(vault, rows.drop("id")) | Marker.of(vault)(rows["text"]).is_in(texts)
        found.append(rows["id"].filter(gone))
    return pl.concat(found)
