"""Search results in the vault: a folder a query, a file a page, each with its own cursor."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from mavuno.io.files.json_values import Values, as_text
from mavuno.io.paged import Stored, load
from mavuno.io.platforms.x import FIELDS, Includes, Lookup, Post, flatten
from mavuno.runtime.atomic import sweep, write_durably
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import has_withdrawals, is_withdrawn

Span = tuple[int, int]  # seconds since 1970, the end excluded

_INCLUDED_POSTS = ("tweets", "posts")
_WHO = ("id", "author", "author_id", "referenced_id", "referenced_author")


class Cursor(Stored):
    asked: Span
    covered: Span  # the part of `asked` that this page and those before it hold in full
    parameters: dict[str, str] = {}  # what asks for the next page; empty after the last


class Page(Cursor):
    query: str
    data: list[dict[str, Any]] = []
    includes: dict[str, list[dict[str, Any]]] = {}


class PageStore:
    """One query's pages. They belong to the query, so renaming a source buys nothing again."""

    def __init__(self, vault: Vault, route: str, query: str, name: str | None = None) -> None:
        self.query, self._vault = query, vault
        self.key = f"{route}-{sha256((name or query).encode()).hexdigest()[:16]}"
        self._folder = vault.part("pages") / self.key
        self.cursors = [load(file, Cursor) for file in self._files()]

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.json"))

    def add(self, page: Page) -> None:
        if has_withdrawals(self._vault):
            _remove_withdrawn(page, self._vault)
        number = int(files[-1].stem) + 1 if (files := self._files()) else 1
        write_durably(self._folder / f"{number:07d}.json", page.model_dump_json().encode())
        self.cursors.append(Cursor(**page.model_dump(include=set(Cursor.model_fields))))

    def values(self) -> Iterator[Values]:
        """The pages as the lines of a dump."""
        return (Values([file.read_bytes()], [int(file.stem)]) for file in self._files())

    def gaps(self, wanted: Span) -> list[Span]:
        """The parts of a period that no page covers, the newest first."""
        start, end = wanted
        gaps = []
        for low, high in sorted(cursor.covered for cursor in self.cursors):
            if low < high:
                gaps.append((start, min(low, end)))
                start = max(start, high)
        return [(low, high) for low, high in reversed([*gaps, (start, end)]) if low < high]


def _withdrawn_posts(page: Page, vault: Vault) -> set[str]:
    includes = msgspec.convert(page.includes, Includes)
    data = msgspec.convert(page.data, list[Post])
    lookup = Lookup(includes, data)
    rows = [flatten(post, lookup, None) for post in (*data, *includes.tweets, *includes.posts)]
    frame = pl.DataFrame(
        {f: as_text([row[FIELDS.index(f)] for row in rows]) for f in (*_WHO, "text")}
    )
    retweeted = pl.col("text").str.extract(r"^RT @(\w+):")
    frame = frame.with_columns(
        pl.col("referenced_author").fill_null(retweeted), platform=pl.lit("x")
    )
    gone = frame.filter(is_withdrawn(vault, frame))["id"]
    return {*gone, *frame.filter(pl.col("referenced_id").is_in(gone.implode()))["id"]}


def _remove_withdrawn(page: Page, vault: Vault) -> int:
    gone = _withdrawn_posts(page, vault)
    if not gone:
        return 0
    held = len(page.data)
    page.data = [post for post in page.data if str(post.get("id")) not in gone]
    cited = {
        reference.get("id")
        for post in page.data
        for reference in post.get("referenced_tweets") or post.get("referenced_posts") or ()
    }
    included = {
        name: [p for p in page.includes.get(name, ()) if p.get("id") in cited - gone]
        for name in _INCLUDED_POSTS
    }
    posts = [*page.data, *(post for part in included.values() for post in part)]
    authors = {post.get("author_id") for post in posts}
    places = {(post.get("geo") or {}).get("place_id") for post in posts}
    included["users"] = [u for u in page.includes.get("users", ()) if u.get("id") in authors]
    included["places"] = [p for p in page.includes.get("places", ()) if p.get("id") in places]
    page.includes = {name: part for name, part in included.items() if part}
    return held - len(page.data)


def scrub(vault: Vault) -> int:
    """Remove withdrawn posts from every stored page, and count them. It goes by the tombstones.

    Their quotes, retweets, users and places go too. Cursors and spending stay.
    """
    removed = 0
    for folder in vault.part("pages").glob("*/"):
        sweep(folder)
    for file in sorted(vault.part("pages").glob("*/[0-9]*.json")):
        page = load(file, Page)
        before = page.model_dump_json()
        removed += _remove_withdrawn(page, vault)
        if (after := page.model_dump_json()) != before:
            write_durably(file, after.encode())
    return removed
