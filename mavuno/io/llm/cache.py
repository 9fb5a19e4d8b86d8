"""The vault's LLM replies, the answers read from them, pinned examples and spending."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from threading import Lock
from typing import Any, NamedTuple

import polars as pl

from mavuno.errors import InputError
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import is_withdrawn

# Why an answer is an abstention. The names are stored.
FILTERED, TOO_LONG, CUT_SHORT, MALFORMED = "filtered", "too long", "cut short", "malformed"
UNKNOWN_RECORD = ""  # stands for a shown example whose id is not known, so any `forget` may be its

# Each script leads to the next `user_version`, and a new cache runs them all. SQLite 3.34 must do.
_FORMATS = (
    f"""
CREATE TABLE IF NOT EXISTS answers (prompt, text_digest, id, answer, cut_at);
CREATE TABLE IF NOT EXISTS pins (example_set TEXT, position INTEGER, id TEXT, value TEXT);
CREATE TABLE IF NOT EXISTS example_sets (name TEXT PRIMARY KEY, token TEXT);
CREATE TABLE IF NOT EXISTS spending (account TEXT PRIMARY KEY, requests INTEGER, tokens INTEGER);
ALTER TABLE answers RENAME TO by_text;
-- A server's faults were stored as blanks. If no request paid for any blank, they are all faults.
DELETE FROM by_text WHERE answer = '' AND cut_at IS NULL AND (SELECT total(requests) FROM spending)
    <= (SELECT count(*) FROM by_text WHERE answer != '' OR cut_at IS NOT NULL);
CREATE TABLE answers (
    prompt TEXT, id TEXT, text_digest BLOB, answer TEXT, fault TEXT, max_tokens INTEGER,
    reply INTEGER, rationale TEXT, UNIQUE (prompt, id, text_digest)
);
INSERT INTO answers SELECT prompt, id, text_digest, answer,
    CASE WHEN cut_at THEN '{CUT_SHORT}' END, cut_at, NULL, NULL FROM by_text;
DROP TABLE by_text;
CREATE TABLE replies (number INTEGER PRIMARY KEY, request TEXT, ids TEXT, body BLOB);
CREATE TABLE prompts (key TEXT PRIMARY KEY, family TEXT, meanings TEXT);
CREATE TABLE dropped (account TEXT, parameter TEXT, UNIQUE (account, parameter));
ALTER TABLE spending ADD answers INTEGER DEFAULT 0;
ALTER TABLE spending ADD input_tokens INTEGER DEFAULT 0;
ALTER TABLE spending ADD output_tokens INTEGER DEFAULT 0;
ALTER TABLE spending ADD unpriced_tokens INTEGER DEFAULT 0;
ALTER TABLE spending ADD cost REAL DEFAULT 0;
UPDATE spending SET answers = requests, unpriced_tokens = tokens
""",
)


class LlmAnswer(NamedTuple):
    """What an LLM said of one record on one task."""

    id: str
    text_digest: bytes
    answer: str  # as it was written, so that new aliases apply to it
    fault: str | None = None
    max_tokens: int | None = None  # the setting under which it was cut short or too long
    reply: int | None = None
    rationale: str | None = None


class LlmSpending(NamedTuple):
    answers: int = 0  # what `budget` limits
    requests: int = 0
    tokens: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    unpriced_tokens: int = 0  # used while the recipe gave no price
    cost: float = 0.0


class Cache:
    """Safe to share between threads. Every write is committed at once, so a kill loses none."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = Lock()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._database:
            yield self._database

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._transaction() as database:
            return database.execute(statement, values).fetchall()

    def answers(self, prompt: str) -> list[LlmAnswer]:
        """From the oldest to the newest."""
        query = (
            f"SELECT {', '.join(LlmAnswer._fields)} FROM answers WHERE prompt = ? ORDER BY rowid"
        )
        return [LlmAnswer(*row) for row in self._run(query, prompt)]

    def store(self, answers: Iterable[tuple[str, LlmAnswer]]) -> None:
        """Answers, each with its prompt's key."""
        with self._transaction() as database:
            rows = [(prompt, *answer) for prompt, answer in answers]
            database.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def keep_reply(self, body: bytes, ids: Iterable[str], request: str | None = None) -> int:
        """Store a whole reply with the ids of all the records that it might quote."""
        with self._transaction() as database:
            row = (request, json.dumps(list(ids)), body)
            return (
                database.execute("INSERT INTO replies VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
            )

    def reply(self, number: int | None = None, request: str | None = None) -> bytes | None:
        column, key = ("request", request) if request else ("number", number)
        found = self._run(f"SELECT body FROM replies WHERE {column} = ?", key)
        return found[0][0] if found else None

    def describe_prompt(self, key: str, family: str, meanings: dict[str, str]) -> None:
        self._run(
            "INSERT OR IGNORE INTO prompts VALUES (?, ?, ?)", key, family, json.dumps(meanings)
        )

    def prompts_of(self, family: str) -> list[tuple[str, dict[str, str]]]:
        """The prompts that differ only in their codebook, with each label's meaning."""
        found = self._run(
            "SELECT key, meanings FROM prompts WHERE family = ? ORDER BY rowid", family
        )
        return [(key, json.loads(meanings)) for key, meanings in found]

    def spent(self, account: str) -> LlmSpending:
        """Over all runs."""
        query = f"SELECT {', '.join(LlmSpending._fields)} FROM spending WHERE account = ?"
        return LlmSpending(*next(iter(self._run(query, account)), ()))

    def charge(self, account: str, change: LlmSpending, most: LlmSpending | None = None) -> bool:
        """Add to an account, unless that would take it past the `most` answers or cost."""
        sums = ", ".join(f"{field} = {field} + ?" for field in LlmSpending._fields)
        update, values = f"UPDATE spending SET {sums} WHERE account = ?", [*change, account]
        if most:
            update += " AND answers <= ? AND cost <= ?"
            values += [most.answers - change.answers, most.cost - change.cost]
        with self._transaction() as database:
            insert = "INSERT OR IGNORE INTO spending (account, requests, tokens) VALUES (?, 0, 0)"
            database.execute(insert, (account,))
            return database.execute(update, values).rowcount > 0

    def dropped(self, account: str) -> list[str]:
        """The parameters that the endpoint refused when it was last asked."""
        query = "SELECT parameter FROM dropped WHERE account = ? ORDER BY 1"
        return [name for (name,) in self._run(query, account)]

    def note_dropped(self, account: str, parameters: Iterable[str]) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM dropped WHERE account = ?", (account,))
            rows = [(account, name) for name in parameters]
            database.executemany("INSERT INTO dropped VALUES (?, ?)", rows)

    def pinned_ids(self) -> pl.Series:
        return pl.Series("id", [id for (id,) in self._run("SELECT id FROM pins")], pl.String)

    def pins(self, name: str) -> tuple[str | None, list[tuple[str, str]]]:
        """An example set's token, if it was ever pinned, and its ids with their values."""
        token = self._run("SELECT token FROM example_sets WHERE name = ?", name)
        query = "SELECT id, value FROM pins WHERE example_set = ? ORDER BY position"
        return (token[0][0] if token else None), self._run(query, name)

    def pin(self, name: str, token: str, examples: Sequence[tuple[str, str]]) -> None:
        rows = [(name, position, *example) for position, example in enumerate(examples)]
        with self._transaction() as database:
            database.execute("REPLACE INTO example_sets VALUES (?, ?)", (name, token))
            database.execute("DELETE FROM pins WHERE example_set = ?", (name,))
            database.executemany("INSERT INTO pins VALUES (?, ?, ?, ?)", rows)

    def remove_withdrawn(self, vault: Vault) -> int:
        """A reply that might quote a withdrawn record goes too; its other records' answers stay."""
        quoted = {
            n: set(json.loads(ids)) for n, ids in self._run("SELECT number, ids FROM replies")
        }
        stored = {id for (id,) in self._run("SELECT id FROM answers UNION SELECT id FROM pins")}
        ids = pl.DataFrame({"id": list(stored.union(*quoted.values()))}, {"id": pl.String})
        gone = {UNKNOWN_RECORD, *ids.filter(is_withdrawn(vault, ids))["id"]}
        replies = [(number,) for number, own in quoted.items() if not gone.isdisjoint(own)]
        with self._transaction() as database:
            database.execute("CREATE TEMP TABLE gone (id TEXT PRIMARY KEY)")
            database.executemany("INSERT INTO gone VALUES (?)", [(id,) for id in gone])
            removed = sum(
                database.execute(f"DELETE FROM {table} WHERE id IN gone").rowcount
                for table in ("answers", "pins")
            )
            database.executemany("DELETE FROM replies WHERE number = ?", replies)
            database.execute(
                "UPDATE answers SET reply = NULL, rationale = NULL "
                "WHERE reply NOT IN (SELECT number FROM replies)"
            )
            database.execute("DROP TABLE gone")
        self._run("VACUUM")  # freed pages would still hold the ids
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")
        return removed


def _upgrade(database: sqlite3.Connection) -> bool:
    """Whether this Mavuno can read the cache. A killed upgrade leaves it as it was."""

    def version() -> int:
        return int(database.execute("PRAGMA user_version").fetchone()[0])

    if version() < len(_FORMATS):
        with database:
            database.execute("BEGIN IMMEDIATE")  # another worker may have got there first
            for script in _FORMATS[version() :]:
                for statement in script.split(";"):
                    database.execute(statement)
            database.execute(f"PRAGMA user_version = {len(_FORMATS)}")
    return version() == len(_FORMATS)


@contextmanager
def opened(vault: Vault, create: bool = False) -> Iterator[Cache]:
    """The dataset's cache. Without `create`, one that does not exist yet is read as empty."""
    file = vault.part("llm") / "answers.sqlite"
    if create:
        file.parent.mkdir(exist_ok=True)
    place = file if create or file.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(place, timeout=60, check_same_thread=False)) as database:
            for setting in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                database.execute(f"PRAGMA {setting}")
            if not _upgrade(database):
                raise InputError(f"{file} was written by a newer Mavuno. Upgrade Mavuno.")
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
