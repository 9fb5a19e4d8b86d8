"""Ids in rulings and vote files, which can mean two rows once a table has been renumbered."""

from pathlib import Path

import polars as pl

from mavuno.runtime.atomic import replacing_durably
from mavuno.runtime.identity.marks import Marker, plain_id
from mavuno.runtime.identity.registry import among, read_entries
from mavuno.runtime.vault import Vault


def _file(vault: Vault, kind: str) -> Path:
    return vault.part("citations") / f"{kind}.parquet"


def has_citations(vault: Vault, kind: str) -> bool:
    return _file(vault, kind).exists()


def unclear_citations(
    vault: Vault, kind: str, citations: pl.DataFrame, remember: bool
) -> pl.DataFrame:
    """The new citations' ids that one record has and its file gives to another, `that_row`.

    `citations` has `id` and whatever else tells one from another. Unless some are unclear, they
    are remembered, and so keep their meaning through any later renumbering.
    """
    unclear = pl.DataFrame(schema={"id": pl.String, "that_row": pl.String})
    if citations.is_empty():
        return unclear
    marker, file = Marker.of(vault), _file(vault, kind)
    whole = pl.concat_str(pl.all().cast(pl.String), separator="\n", ignore_nulls=True)
    marks = marker(citations.select(whole).to_series()).alias("mark")
    seen = pl.read_parquet(file, glob=False)["mark"] if file.exists() else marks.clear()
    new = citations.filter(~marks.is_in(seen.implode())).select("id").unique(maintain_order=True)
    if new.is_empty():
        return unclear
    own = marker(new.select(plain_id(pl.col("id"))).to_series())
    new = new.with_columns(key=marker(new["id"]), given=own)
    entries = read_entries(vault, "key", "id", "given", "is_present")
    present = entries.filter("is_present", among("given", own)).rename({"id": "that_row"})
    moved = new.join(entries, on="key", how="semi").join(present, on=["key", "given"], how="anti")
    unclear = moved.join(present.drop_nulls("that_row"), on="given", maintain_order="left")
    if remember and unclear.is_empty():
        with replacing_durably(file) as stored:
            pl.concat([seen, marks]).unique().sort().to_frame().write_parquet(stored)
    return unclear.select("id", "that_row")
