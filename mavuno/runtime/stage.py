"""What a stage is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mavuno.recipe import Recipe
from mavuno.runtime.content_cache import ContentCache
from mavuno.runtime.executor import Executor
from mavuno.runtime.summary import Summary
from mavuno.runtime.vault import Part, Vault
from mavuno.runtime.workspace import Workspace


@cache
def _library_versions() -> str:
    """Of those whose results are kept, so that an upgrade never mixes old ones with new."""
    from importlib.metadata import version  # slow to import

    return " ".join(map(version, ("ftfy", "great-expectations", "langdetect", "numpy", "polars")))


@dataclass(frozen=True)
class Context:
    recipe: Recipe
    workspace: Workspace  # earlier stages' files: `folder("curate") / "records"`, `summary(...)`
    vault: Vault
    out: Path  # an empty folder, renamed when the stage returns: never store this path
    executor: Executor
    shard_rows: int
    may_spend: bool  # the user named this stage; otherwise it only replays the vault
    replace: bool  # the user asked to replace this unpublished version
    code: str = ""  # the hash of Mavuno's code

    def cache(self, stage: str) -> ContentCache:
        """Where a stage keeps per-shard work between runs."""
        return ContentCache(self.workspace.work / "cache" / stage, self.code + _library_versions())


@dataclass(frozen=True)
class Stage:
    """A stage's place in the cache. Its code is `mavuno.NAME.stage.run(context)`."""

    name: str
    summary: type[Summary]
    settings: Callable[[Recipe], Any]  # its dumped recipe sections; earlier stages' are implied
    vault_parts: tuple[Part, ...] = ()
    # Files that it writes outside the cache; changing or deleting one runs the stage again.
    products: Callable[[Recipe, Workspace], list[Path]] = lambda recipe, workspace: []


def sections(*names: str, exclude: Any = None) -> Callable[[Recipe], Any]:
    """A stage's `settings`: these top-level keys of the recipe."""
    return lambda recipe: recipe.model_dump(include=set(names), exclude=exclude)
