"""What X has charged, at most. Amounts are whole millionths of a US dollar."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mavuno.io.paged import Stopped, Stored, load
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.vault import Vault

OUT_OF_BUDGET = "its budget ran out"

_MICROS = 1_000_000
_POSTS_A_RESULT = 3  # itself, and the posts that it replies to and quotes


def micros(dollars: float) -> int:
    return round(dollars * _MICROS)


def dollars(amount: int) -> float:
    return amount / _MICROS


@dataclass(frozen=True)
class Prices:
    """X may not bill expansions or same-day repeats. They are counted as if it did."""

    post: int = micros(0.005)
    user: int = micros(0.010)

    @property
    def most_a_result(self) -> int:
        return _POSTS_A_RESULT * self.post + self.user

    def of(self, page: dict[str, Any]) -> int:
        included = page.get("includes") or {}
        posts = (page.get("data"), included.get("tweets"), included.get("posts"))
        users = included.get("users") or ()
        return sum(len(part or ()) for part in posts) * self.post + len(users) * self.user


class Ledger(Stored):
    spent: dict[str, int] = {}  # by query key
    stopped: dict[str, str] = {}  # why a query's last run ended early


class Spending:
    """The ledger, saved at every change. Without a vault it lasts for one command."""

    def __init__(self, vault: Vault | None = None) -> None:
        self._file: Path | None = vault.part("spending") / "x.json" if vault else None
        self.ledger = load(self._file, Ledger) if self._file and self._file.exists() else Ledger()

    @property
    def total(self) -> int:
        return sum(self.ledger.spent.values())

    def add(self, key: str, amount: int) -> None:
        self.ledger.spent[key] = self.ledger.spent.get(key, 0) + amount
        self.save()

    def save(self) -> None:
        if self._file:
            write_durably(self._file, self.ledger.model_dump_json().encode())


@dataclass(frozen=True)
class PageMeter:
    """Books a page's highest cost before it is asked for, so that a kill cannot hide a charge."""

    spending: Spending
    key: str
    most: int
    left: Callable[[], int]

    def reserve(self) -> None:
        if self.most > self.left():
            raise Stopped(OUT_OF_BUDGET)
        self.spending.add(self.key, self.most)

    def refund(self) -> None:
        self.spending.add(self.key, -self.most)

    def settle(self, cost: int) -> None:
        self.spending.add(self.key, cost - self.most)
