"""Which records went into each file that `export` wrote, so that `forget` can list it."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from mavuno.runtime.atomic import replacing
from mavuno.runtime.identity.marks import Marker
from mavuno.runtime.identity.registry import among, read_entries
from mavuno.runtime.workspace import Workspace


def remember_export(workspace: Workspace, output: Path, sources: Iterable[str]) -> None:
    """An export has every row that its sources hold today, even those already withdrawn."""
    vault, place, root = workspace.vault, output.resolve(), workspace.root.resolve()
    name = str(place.relative_to(root) if place.is_relative_to(root) else place)
    marker, entries = Marker.of(vault), read_entries(vault, "key", "source", "is_present")
    held = entries.filter("is_present", among("source", marker.short(pl.Series([*sources]))))
    with replacing(vault.part("exports") / f"{marker(pl.Series([name])).item()}.parquet") as aside:
        held.select("key", file=pl.lit(name)).write_parquet(aside)


def exports_holding(workspace: Workspace, keys: pl.Series) -> list[Path]:
    """Those that are still where they were written."""
    names: set[str] = set()
    for table in workspace.vault.part("exports").glob("*.parquet"):
        names |= {
            *pl.scan_parquet(table, glob=False).filter(among("key", keys)).head(1).collect()["file"]
        }
    return [file for name in sorted(names) if (file := workspace.root / name).exists()]
