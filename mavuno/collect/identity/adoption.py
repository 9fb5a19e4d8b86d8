"""Finds, among today's rows, what a vault of format 1 released and withdrew."""

import polars as pl

from mavuno.io.files.ids import (
    ID_PARTS,
    MADE_ID,
    content_hashes,
    first_ids,
    hashed_ids,
    occurrences,
)
from mavuno.io.files.post_values import TEXT_CELL
from mavuno.runtime.identity.format_1 import released_rows, was_withdrawn
from mavuno.runtime.identity.marks import WORDING, Marker
from mavuno.runtime.identity.registry import ENTRIES, IN_SURVEY, among
from mavuno.runtime.tables import conform
from mavuno.runtime.vault import Vault, version_order
from mavuno.runtime.withdrawals import Tombstones, read_tombstones
from mavuno.text.duplicates import signatures
from mavuno.text.normalise import normalise

_WIDEST_NUMBER = 8


def as_first_read(records: pl.DataFrame) -> pl.DataFrame:
    """Format 1 took a text as its cell had it, with no title and with any markup."""
    return records.with_columns(text=pl.coalesce(f"^{TEXT_CELL}$", "text"))


def old_hashes(records: pl.DataFrame, source: str) -> pl.DataFrame:
    """Each row's `text_hash` in a ledger, and the hashes that format 1 may have made its id of.

    That depends on whether it recognised the columns of authors and times.
    """
    made = (
        content_hashes(
            records.with_columns(records[n].clear(records.height) for n in unread), source, ID_PARTS
        )
        for unread in ([], ["author"], ["created_at"], ["author", "created_at"])
    )
    texts = signatures(normalise(records["text"].fill_null(""))).select("text_hash")
    return texts.with_columns(hashes.alias(f"made_{n}") for n, hashes in enumerate(made))


def with_old_ids(
    vault: Vault, rows: pl.DataFrame, hashes: pl.DataFrame, cited: pl.Series
) -> pl.DataFrame:
    """Rows claim the ids under which they were released, ruled on, voted on or withdrawn.

    The rest of a source are named in the way that explains most of those.
    """
    made = (hashed_ids(h, occurrences(h)) for h in hashes.drop("text_hash"))
    inherited = read_tombstones(vault).inherited
    ways = []
    for ids in (first_ids(rows), *made):
        is_known = ids.is_in(cited.implode()) | was_withdrawn(vault, inherited, ids.to_frame("id"))
        way = rows.select("source", id=ids, is_known=is_known)
        ways.append(way.with_columns(hits=pl.col("is_known").sum().over("source")))
    most = pl.select(pl.max_horizontal(way["hits"] for way in ways)).to_series()
    certain = (pl.when(way["is_known"]).then(way["id"]) for way in ways)
    usual = (pl.when(way["hits"] == most).then(way["id"]) for way in ways)
    rows = rows.with_columns(claim=pl.coalesce(*certain, *usual))
    return rows.with_columns(claimant=pl.col("claim").hash())


def ledger_entries(
    vault: Vault, rows: pl.DataFrame, text_hashes: pl.Series
) -> tuple[pl.DataFrame, list[int]]:
    """An entry for each released record, and the sources whose own ids have moved since."""
    ledger = vault.ledger().select("id", released_hash="text_hash", person="author").collect()
    rows = rows.with_columns(text_hashes, id=first_ids(rows))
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
