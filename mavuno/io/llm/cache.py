"""The vault's LLM answers, pinned examples and request counts."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from threading import Lock
from typing import Any

import polars as pl

from mavuno.errors import InputError
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import is_withdrawn

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS answers (
    prompt TEXT, text_digest BLOB, id TEXT, answer TEXT, cut_at INTEGER,
    PRIMARY KEY (prompt, text_digest)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS pins (example_set TEXT, position INTEGER, id TEXT, value TEXT);
CREATE TABLE IF NOT EXISTS example_sets (name TEXT PRIMARY KEY, token TEXT);
CREATE TABLE IF NOT EXISTS spending (account TEXT PRIMARY KEY, requests INTEGER, tokens INTEGER);
"""


class Cache:
    """Safe to share between threads. Every write is committed at once, so a kill loses none."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = Lock()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._database:
            return self._database.execute(statement, values).fetchall()

    def answers(self, prompt: str, max_tokens: int) -> dict[bytes, str]:
        """By the text's digest. An answer that a lower token limit cut short does not count."""
        query = (
            "SELECT text_digest, answer FROM answers WHERE prompt = ? AND coalesce(cut_at >= ?, 1)"
        )
        return dict(self._run(query, prompt, max_tokens))

    def store(self, prompt: str, digest: bytes, id: str, answer: str, cut_at: int | None) -> None:
        self._run("REPLACE INTO answers VALUES (?, ?, ?, ?, ?)", prompt, digest, id, answer, cut_at)

    def spent(self, account: str) -> tuple[int, int]:
        """Requests and tokens, over all runs."""
        found = self._run("SELECT requests, tokens FROM spending WHERE account = ?", account)
        return found[0] if found else (0, 0)

    def charge(self, account: str, budget: int) -> bool:
        """Count a request before it is sent, unless the budget is spent."""
        self._run("INSERT OR IGNORE INTO spending VALUES (?, 0, 0)", account)
        update = "UPDATE spending SET requests = requests + 1 WHERE account = ? AND requests < ?"
        return bool(self._run(update + " RETURNING 1", account, budget))

    def adjust(self, account: str, requests: int = 0, tokens: int = 0) -> None:
        update = (
            "UPDATE spending SET requests = requests + ?, tokens = tokens + ? WHERE account = ?"
        )
        self._run(update, requests, tokens, account)

    def pinned_ids(self) -> pl.Series:
        return pl.Series("id", [id for (id,) in self._run("SELECT id FROM pins")], pl.String)

    def pins(self, name: str) -> tuple[str | None, list[tuple[str, str]]]:
        """An example set's token, if it was ever pinned, and its ids with their values."""
        token = self._run("SELECT token FROM example_sets WHERE name = ?", name)
        query = "SELECT id, value FROM pins WHERE example_set = ? ORDER BY position"
        return (token[0][0] if token else None), self._run(query, name)

    def pin(self, name: str, token: str, examples: Sequence[tuple[str, str]]) -> None:
        rows = [(name, position, *example) for position, example in enumerate(examples)]
        with self._lock, self._database as database:
            database.execute("REPLACE INTO example_sets VALUES (?, ?)", (name, token))
            database.execute("DELETE FROM pins WHERE example_set = ?", (name,))
            database.executemany("INSERT INTO pins VALUES (?, ?, ?, ?)", rows)

    def remove_withdrawn(self, vault: Vault) -> int:
        stored = self._run("SELECT id FROM answers UNION SELECT id FROM pins")
        ids = pl.DataFrame(stored, {"id": pl.String}, orient="row")
        gone = ids.filter(is_withdrawn(vault, ids))["id"].to_list()
        removed = 0
        self._run("PRAGMA secure_delete = ON")
        for table in ("answers", "pins"):
            delete = f"DELETE FROM {table} WHERE id IN (SELECT value FROM json_each(?)) RETURNING 1"
            removed += len(self._run(delete, json.dumps(gone)))
        self._run("VACUUM")  # freed pages would still hold the ids
        return removed


@contextmanager
def opened(vault: Vault, create: bool = False) -> Iterator[Cache]:
    """The dataset's cache. Without `create`, one that does not exist yet is read as empty."""
    file = vault.part("llm") / "answers.sqlite"
    if create:
        file.parent.mkdir(exist_ok=True)
    place = file if create or file.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(place, check_same_thread=False)) as database:
            database.executescript(_TABLES)
            yield Cache(database)
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{file} cannot be used: {error}. Check the disk, or restore it from a backup."
        ) from error


def scrub(vault: Vault) -> int:
    """Remove withdrawn records' answers and pinned examples; spending stays.

    Returns how many answers and examples went.
    """
    with opened(vault) as cache:
        return cache.remove_withdrawn(vault)
