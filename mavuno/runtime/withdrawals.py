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
    # The same, for those who are withdrawn on one platform. Elsewhere their handle is a stranger's.
    accounts: dict[str, set[str]] = {}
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
    if not (tombstones.people or tombstones.accounts or tombstones.posts or tombstones.copies):
        return entries
    tombstones.people = _with_aliases(tombstones.people, aliases)
    tombstones.accounts = {
        platform: _with_aliases(people, aliases) for platform, people in tombstones.accounts.items()
    }

    def is_theirs(column: str) -> pl.Expr:
        """A row whose platform is unknown may be on any."""
        found = among(column, tombstones.people)
        for platform, people in tombstones.accounts.items():
            mark = Marker.of(vault).short(pl.Series([platform])).item()
            found |= among(column, people) & (pl.col("platform") == mark).fill_null(True)
        return found

    named = among("key", tombstones.posts) | among("post", tombstones.posts)
    own = entries.filter(named | is_theirs("person"))
    tombstones.posts |= {*own["key"], *own["post"].drop_nulls()}
    texts = entries.filter(among("key", own["key"]))
    compared = entries if texts["id"].count() or unseen(texts).height else unseen(entries)
    echoes = is_theirs("other") | among("cites", tombstones.posts)
    copies = [entries.filter(echoes)["key"], copies_of(texts, compared, anyones=False)["key"]]
    marks = {*tombstones.posts, *tombstones.copies, *pl.concat(copies)}
    is_gone = among("key", marks)
    gone = entries.filter(is_gone)
    released = Marker.of(vault)(vault.pseudonyms("release", gone["id"].drop_nulls()))
    tombstones.copies = {*marks, *gone["post"].drop_nulls(), *released} - tombstones.posts
    writers = {*gone["person"].drop_nulls(), *gone["other"].drop_nulls(), *tombstones.people}
    tombstones.masked |= _with_aliases(writers.union(*tombstones.accounts.values()), aliases)
    return entries.with_columns(pl.when(~is_gone).then("id"))


def _with_aliases(pseudonyms: set[str], aliases: pl.DataFrame) -> set[str]:
    named = pl.DataFrame({"person": list(pseudonyms)}, {"person": pl.String})
    people = named.select(as_person(pl.col("person"), aliases)).to_series()
    return {*pseudonyms, *people, *aliases.filter(among("person", people))["alias"]}


def is_withdrawn(vault: Vault, records: pl.DataFrame) -> pl.Series:
    """Which records are forgotten, or quote or retweet one that is.

    It reads whichever of id, platform_id, referenced_id, person, author, referenced_author,
    author_id and platform the frame has. In a column `named handle`, it finds the handles to keep
    masked.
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
    if tombstones.masked or tombstones.people or tombstones.accounts:
        for name in {*AUTHOR_COLUMNS, "author_id", "named handle", "person"} & {*records.columns}:
            found |= _names_withdrawn(vault, tombstones, records, name)
    return found.alias("withdrawn")


def _names_withdrawn(
    vault: Vault, tombstones: Tombstones, records: pl.DataFrame, name: str
) -> pl.Series:
    column = pl.col(name).cast(pl.String)
    keys = records.select("id:" + column if name == "author_id" else handle_key(column)).to_series()
    people = keys if name == "person" else vault.pseudonyms("author", keys)
    if name == "named handle":
        return people.is_in(list(tombstones.masked)).fill_null(False)
    found = people.is_in(list(tombstones.people))
    # For a collected row that shows no platform, the vault has decided, and its id says how.
    if_unknown = "person" not in records.columns
    platforms = records.get_column("platform", default=people.clear(len(people)))
    for platform, accounts in tombstones.accounts.items():
        found |= people.is_in(list(accounts)) & (platforms == platform).fill_null(if_unknown)
    return found.fill_null(False)
