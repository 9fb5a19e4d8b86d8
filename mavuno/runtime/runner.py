"""Runs each stage whose inputs changed, and never takes half-written files for finished ones."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

import mavuno
from mavuno.recipe import Recipe
from mavuno.runtime.atomic import replacing, replacing_folder
from mavuno.runtime.blocks import write_report
from mavuno.runtime.executor import Executor
from mavuno.runtime.fingerprints import Fingerprints, hash_of
from mavuno.runtime.imports import load
from mavuno.runtime.stage import Context, Stage
from mavuno.runtime.summary import Summary
from mavuno.runtime.vault import Vault
from mavuno.runtime.workspace import SUMMARY_FILE, Workspace
from mavuno.settings import paths_in

_STAMP_FILE = ".stamp.json"


class Stamp(BaseModel):
    """Proof that a stage finished, and of what it was made from."""

    key: str  # the code, recipe section, input files and upstream result
    stored: str  # the vault parts that it reads, and its products outside the cache
    files: str  # its own files, which any damage changes
    result: str  # names this result in the next stage's key


@dataclass(frozen=True)
class Outcome:
    stage: Stage
    summary: Summary
    stamp: Stamp
    seconds: float | None  # None when the cached result stood


class Runner:
    """Advances one dataset a stage at a time. The caller holds the workspace open."""

    def __init__(
        self,
        recipe: Recipe,
        workspace: Workspace,
        executor: Executor,
        shard_rows: int | None = None,
        replace_version: bool = False,
    ) -> None:
        self.outcomes: list[Outcome] = []
        self._recipe, self._workspace, self._executor = recipe, workspace, executor
        self._shard_rows, self._replace = shard_rows, replace_version
        self._vault = replace(
            workspace.vault, replacing=recipe.version if replace_version else None
        )
        self._fingerprints = Fingerprints(workspace.work / "fingerprints.json")
        package = Path(mavuno.__file__).parent
        self._code = self._fingerprints.of([package], package) + self._of([self._vault.identity])

    def reuse(self, stage: Stage) -> Outcome | None:
        """Take the next stage from the cache, if it is there and current."""
        if outcome := self._cached(stage, self._key(stage)):
            self.outcomes.append(outcome)
        return outcome

    def advance(self, stage: Stage, named: bool, on_start: Callable[[str], None]) -> Outcome:
        """Bring the next stage up to date. Only a stage that the user named may spend money."""
        key = self._key(stage)
        outcome = self._cached(stage, key)
        if outcome is None or (named and outcome.summary.can_buy_more):
            on_start(stage.name)
            outcome = self._run(stage, key, named)
        self.outcomes.append(outcome)
        return outcome

    def accept_own_writes(self) -> None:
        """Keep stages current after a later one of this run wrote to the vault.

        The ledger only records what they produced, so reading it would change nothing.
        """
        for outcome in self.outcomes:
            stored = self._stored(outcome.stage, self._workspace.vault)
            if stored != outcome.stamp.stored:
                stamp = outcome.stamp.model_copy(update={"stored": stored})
                with replacing(self._workspace.folder(outcome.stage.name) / _STAMP_FILE) as aside:
                    aside.write_text(stamp.model_dump_json())
        self._fingerprints.save()

    def _of(self, patterns: Iterable[Path]) -> str:
        return self._fingerprints.of(patterns, self._workspace.root)

    def _key(self, stage: Stage) -> str:
        settings = stage.settings(self._recipe)
        upstream = self.outcomes[-1].stamp.result if self.outcomes else None
        inputs = self._of(paths_in(settings))
        return hash_of([stage.name, self._code, settings, inputs, upstream], self._workspace.root)

    def _stored(self, stage: Stage, vault: Vault) -> str:
        paths = [vault.ledger_file() if p == "ledger" else vault.part(p) for p in stage.vault_parts]
        products = stage.products(self._recipe, self._workspace)
        return self._of([path for path in paths if path] + products)

    def _cached(self, stage: Stage, key: str) -> Outcome | None:
        folder = self._workspace.folder(stage.name)
        try:
            stamp = Stamp.model_validate_json((folder / _STAMP_FILE).read_bytes())
            if stamp.key != key or stamp.files != self._fingerprints.of([folder], folder):
                return None
            summary = self._workspace.summary(stage.name, stage.summary)
        except (FileNotFoundError, ValueError):
            return None
        if stamp.stored != self._stored(stage, self._vault):
            return None
        return Outcome(stage, summary, stamp, seconds=None)

    def _run(self, stage: Stage, key: str, named: bool) -> Outcome:
        started = time.perf_counter()
        from mavuno.runtime.tables import SHARD_ROWS

        code = load(f"mavuno.{stage.name}.stage")
        with replacing_folder(self._workspace.folder(stage.name)) as out:
            summary: Summary = code.run(
                Context(
                    recipe=self._recipe,
                    workspace=self._workspace,
                    vault=self._vault,
                    out=out,
                    executor=self._executor,
                    shard_rows=self._shard_rows or SHARD_ROWS,
                    may_spend=named,
                    replace=self._replace,
                    code=self._code,
                )
            )
            content = summary.model_dump_json()
            (out / SUMMARY_FILE).write_bytes(content.encode())
            report = load(f"mavuno.{stage.name}.report")
            for public in (False, True):
                write_report(report.sections(summary, public=public), out, public=public)
            stored = self._stored(stage, self._vault)
            result = hash_of([key, stored, content])
            files = self._fingerprints.of([out], out)
            stamp = Stamp(key=key, stored=stored, files=files, result=result)
            (out / _STAMP_FILE).write_text(stamp.model_dump_json())
        return Outcome(stage, summary, stamp, time.perf_counter() - started)
