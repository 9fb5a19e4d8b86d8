"""Tombstones: keyed hashes of forgotten posts and people, which keep them out of every run."""

import json
from collections.abc import Callable
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from mavuno.errors import damaged
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.identity.format_1 import was_withdrawn
from mavuno.runtime.identity.marks import Marker, handle_key
from mavuno.runtime.identity.registry import among, as_person, copies_of
from mavuno.runtime.vault import Vault

AUTHOR_COLUMNS = ("author", "referenced_author")


class Tombstones(BaseModel):
    people: set[str] = set()  # the pseudonyms of all their handles and account numbers
    posts: set[int] = set()  # marks of the ids of their records, and of records that were named
    copies: set[int] = set()  # of copies, quotes and retweets, whose own copies and quotes stay
    masked: set[str] = set()  # who wrote any of these. It withdraws nothing, and hides the handle
    inherited: dict[str, list[str]] = {}  # from format 1


def _file(vault: Vault) -> Path:
    return vault.part("withdrawals") / "tombstones.json"


def has_withdrawals(vault: Vault) -> bool:
    return _file(vault).exists()


def read_tombstones(vault: Vault) -> Tombstones:
    try:
        content = json.loads(_file(vault).read_bytes())
        return Tombstones.model_validate(content if "people" in content else {"inherited": content})
    except FileNotFoundError:
        return Tombstones()
    except (ValueError, TypeError) as error:
        raise damaged(_file(vault)) from error


def write_tombstones(vault: Vault, tombstones: Tombstones) -> None:
    if tombstones != read_tombstones(vault):
        write_durably(_file(vault), tombstones.model_dump_json().encode())


def follow(
    vault: Vault,
    tombstones: Tombstones,
    entries: pl.DataFrame,
    aliases: pl.DataFrame,
    unseen: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame,
) -> pl.DataFrame:
    """Add all that the tombstones cover to them, and return the entries without those ids.

    `unseen` picks the entries that have not been compared with the withdrawn texts before.
    """
    if not (tombstones.people or tombstones.posts or tombstones.copies):
        return entries
    tombstones.people = _with_aliases(tombstones.people, aliases)
    named = among("key", tombstones.posts) | among("post", tombstones.posts)
    own = entries.filter(named | among("person", tombstones.people))
    tombstones.posts |= {*own["key"], *own["post"].drop_nulls()}
    texts = entries.filter(among("key", own["key"]))
    compared = entries if texts["id"].count() or unseen(texts).height else unseen(entries)
    echoes = among("other", tombstones.people) | among("cites", tombstones.posts)
    copies = [entries.filter(echoes)["key"], copies_of(texts, compared, anyones=False)["key"]]
    marks = {*tombstones.posts, *tombstones.copies, *pl.concat(copies)}
    is_gone = among("key", marks)
    gone = entries.filter(is_gone)
    released = Marker.of(vault)(vault.pseudonyms("release", gone["id"].drop_nulls()))
    tombstones.copies = {*marks, *gone["post"].drop_nulls(), *released} - tombstones.posts
    writers = {*gone["person"].drop_nulls(), *gone["other"].drop_nulls(), *tombstones.people}
    tombstones.masked |= _with_aliases(writers, aliases)
    return entries.with_columns(pl.when(~is_gone).then("id"))


def _with_aliases(pseudonyms: set[str], aliases: pl.DataFrame) -> set[str]:
    named = pl.DataFrame({"person": list(pseudonyms)}, {"person": pl.String})
    people = named.select(as_person(pl.col("person"), aliases)).to_series()
    return {*pseudonyms, *people, *aliases.filter(among("person", people))["alias"]}


def is_withdrawn(vault: Vault, records: pl.DataFrame) -> pl.Series:
    """Which records are forgotten, or quote or retweet one that is.

    It reads whichever of id, platform_id, referenced_id, person, author, referenced_author and
    author_id the frame has. In a column `named handle`, it finds the handles to keep masked.
    """
    tombstones, marker = read_tombstones(vault), Marker.of(vault)
    if "kind" in records.columns:  # respondent ids get renumbered, so only `person` is believed
        authors = pl.when(pl.col("kind").ne_missing("survey")).then("author")
        records = records.with_columns(authors).drop("text", strict=False)
    if "person" in records.columns:  # it says whose a short number is, which two tables may share
        records = records.drop("author_id", strict=False)
    found = was_withdrawn(vault, tombstones.inherited, records)
    posts = tombstones.posts | tombstones.copies
    for name, marks in (("id", posts), ("platform_id", posts), ("referenced_id", tombstones.posts)):
        if marks and name in records.columns:
            found |= marker(records[name]).to_frame("key").select(among("key", marks)).to_series()
    for name in {*AUTHOR_COLUMNS, "author_id", "named handle", "person"} & set(records.columns):
        if people := tombstones.masked if name == "named handle" else tombstones.people:
            column = pl.col(name).cast(pl.String)
            keys = records.select("id:" + column if name == "author_id" else handle_key(column))
            values = keys.to_series()
            values = values if name == "person" else vault.pseudonyms("author", values)
            found |= values.is_in(list(people)).fill_null(False)
    return found.alias("withdrawn")
