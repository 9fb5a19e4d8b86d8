"""Rulings and votes whose id the vault has never seen. They were meant for some released row."""

import polars as pl

from mavuno.io.overrides import read_overrides
from mavuno.release.gate import GateCheck, refusals
from mavuno.runtime.identity.marks import Marker
from mavuno.runtime.identity.registry import read_entries
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan
from mavuno.runtime.withdrawals import is_withdrawn


def check_unmatched(context: Context) -> GateCheck:
    """One on a record that has left the sources is not refused: it waits for the record."""
    vault = context.vault
    cited = {
        "a ruling": read_overrides(context.recipe.curate.overrides).rows.select("id"),
        "a vote": scan(context.workspace.folder("collect") / "votes")
        .select("id")
        .unique()
        .collect(),
    }
    keys, found = read_entries(vault, "key")["key"].implode(), [refusals()]
    for noun, ids in cited.items():
        unknown = ids.filter(~Marker.of(vault)(ids["id"]).is_in(keys))
        unknown = unknown.filter(~is_withdrawn(vault, unknown))
        found.append(unknown.select(place="id", problem=pl.lit(f"{noun} that matches no record")))
    fix = "correct those ids to the ones in the review report, or delete their lines"
    return GateCheck("unmatched", "Every ruling and vote has its record.", fix, pl.concat(found))
