"""A dataset's three folders: the disposable cache, the vault and the releases."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from mavuno.errors import CheckFailed
from mavuno.runtime.atomic import ASIDE_SUFFIX, sweep
from mavuno.runtime.migrations import migrate
from mavuno.runtime.summary import Summary
from mavuno.runtime.vault import Vault

S = TypeVar("S", bound=Summary)

SUMMARY_FILE = "summary.json"


@dataclass(frozen=True)
class Workspace:
    root: Path
    name: str

    @property
    def work(self) -> Path:
        return self.root / "work" / self.name

    @property
    def releases(self) -> Path:
        return self.root / "releases" / self.name

    @property
    def vault(self) -> Vault:
        return Vault(self.root / "vault" / self.name)

    @property
    def review_page(self) -> Path:
        return self.work / "review.html"

    @property
    def is_used(self) -> bool:
        """Whether it holds anything that starting afresh would lose."""
        parts = ("pages", "llm", "ledger", "batches", "withdrawals")
        return self.releases.exists() or any((self.vault.root / part).exists() for part in parts)

    def folder(self, stage: str) -> Path:
        """Where a finished stage's files are."""
        return self.work / stage

    def summary(self, stage: str, kind: type[S]) -> S:
        return kind.model_validate_json((self.folder(stage) / SUMMARY_FILE).read_bytes())

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Hold the dataset's lock, with a usable vault. Nested calls share the lock."""
        self.work.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.work / ".lock", timeout=0, is_singleton=True)
        try:
            lock.acquire()
        except Timeout:
            raise CheckFailed(
                f"Another run is using {self.work}. Wait for it to finish, then try again."
            ) from None
        try:
            if lock.lock_counter == 1:
                self._prepare()
            yield
        finally:
            lock.release()

    def _prepare(self) -> None:
        (self.work / ".gitignore").write_text("*\n")  # the cache holds raw text
        sweep(self.work)
        sweep(self.releases)
        vault = self.vault
        if not vault.identity.exists():
            stored = [*self.releases.glob("[!.]*"), *vault.root.glob("[!.]*")]
            if any(path.suffix != ASIDE_SUFFIX for path in stored):
                raise CheckFailed(
                    f"{stored[0]} exists, but {vault.identity} is missing. A new key would change "
                    "ids and splits and forget withdrawals. Restore the vault from a backup or a "
                    "colleague. To start afresh, move the releases away."
                )
            vault.create()
        migrate(vault)
