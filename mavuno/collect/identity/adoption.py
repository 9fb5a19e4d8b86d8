"""Finds, among today's rows, what a vault of format 1 released and withdrew."""

from collections.abc import Callable

import polars as pl

from mavuno.collect.spill import Reading
from mavuno.io.files.ids import MADE_ID, first_ids
from mavuno.runtime.identity.format_1 import released_rows, was_withdrawn
from mavuno.runtime.identity.marks import WORDING, Marker
from mavuno.runtime.identity.registry import ENTRIES, IN_SURVEY, among
from mavuno.runtime.tables import conform
from mavuno.runtime.vault import Vault, version_order
from mavuno.runtime.withdrawals import Tombstones
from mavuno.text.duplicates import signatures
from mavuno.text.normalise import normalise

_WIDEST_NUMBER = 8


def _ledger_hashes(rows: pl.DataFrame) -> pl.DataFrame:
    return signatures(normalise(rows["text"].fill_null(""))).select("text_hash")


def ledger_entries(
    vault: Vault, rows: pl.DataFrame, read: Callable[[pl.Series, Reading], pl.DataFrame]
) -> tuple[pl.DataFrame, list[int]]:
    """An entry for each released record, and the sources whose own ids have moved since."""
    ledger = vault.ledger().select("id", released_hash="text_hash", person="author").collect()
    rows = rows.with_columns(read(rows["row"], _ledger_hashes).to_series(), id=first_ids(rows))
    named = rows.join(ledger, on="id", maintain_order="left")
    is_local = pl.col("post").is_null() & ~pl.col("id").str.contains(MADE_ID)
    agrees = pl.col("text_hash").eq_missing(pl.col("released_hash"))
    # The ledger's hash is of the redacted text, so some disagree even where nothing changed.
    took = (~agrees & among("text_hash", ledger["released_hash"])).any()
    sources = named.filter(is_local).group_by("source").agg(moved=took | (agrees.mean() < 0.2))
    moved = [*sources.filter("moved")["source"]]
    same = named.filter(agrees | ~is_local | ~among("source", moved))
    others = ledger.join(same, on="id", how="anti")
    wordings = rows.select(*WORDING, released_hash="text_hash").unique("released_hash")
    by_hash = others.join(wordings, on="released_hash")
    others = others.join(by_hash, on="id", how="anti")
    texts = others.join(_released_texts(vault), on="id")
    marker = Marker.of(vault)
    parts = [same, by_hash, texts.hstack(marker.wordings(texts["text"])), others]
    entries = pl.concat(conform(part, ENTRIES) for part in parts).unique(
        "id", keep="first", maintain_order=True
    )
    return entries.with_columns(key=marker(entries["id"])), moved


def _released_texts(vault: Vault) -> pl.DataFrame:
    versions = sorted((f.stem for f in vault.part("ledger").glob("*.parquet")), key=version_order)
    texts = [released_rows(vault, version, "text").cast(pl.String) for version in versions]
    return pl.concat(texts).unique("id", keep="last")


def inherit_withdrawals(vault: Vault, tombstones: Tombstones, rows: pl.DataFrame) -> None:
    """Restate the old tombstones for the rows that are new to the vault, by record and person."""

    def withdrawn(frame: pl.DataFrame, **columns: str | pl.Expr) -> pl.DataFrame:
        return frame.filter(was_withdrawn(vault, tombstones.inherited, frame.select(**columns)))

    # A respondent who is known by their answers was not withdrawn, whatever their number is now.
    rows = rows.filter(pl.col("is_new") & (~IN_SURVEY | pl.col("is_new").all().over("person")))
    writers = [
        withdrawn(rows, author="handle", author_id=pl.col("account").str.extract("([^:/]*)$"))
    ]
    for width in range(2, _WIDEST_NUMBER + 1):  # the zeros that a spreadsheet has since dropped
        number = pl.col("handle").str.extract("/([0-9]+)$").str.zfill(width)
        padded = pl.col("handle").str.extract("^(.*/)") + number
        writers.append(withdrawn(rows.filter(IN_SURVEY), author=padded))
    # All that a respondent wrote in one source was withdrawn, under whatever panel it was then.
    writers.append(rows.filter(IN_SURVEY, pl.col("was_withdrawn").all().over("person", "source")))
    tombstones.people |= {*pl.concat(writers)["person"].drop_nulls()}
    gone = pl.concat([rows.filter("was_withdrawn"), withdrawn(rows, id="id")])
    tombstones.posts |= {*gone.filter(pl.col("other").is_null())["key"]}
    tombstones.copies |= {*gone["key"]} - tombstones.posts
