"""The few things that publishing asks of a Hub repository, and the Hub's errors in plain words."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from huggingface_hub import (
    CommitOperation,
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    errors,
)

from mavuno.errors import CheckFailed, InputError, MavunoError

_DATASET: dict[str, Any] = {"repo_type": "dataset"}
_AGAIN = "It is safe to run `mavuno publish` again."


@dataclass(frozen=True)
class Access:
    private: bool
    gated: str | None  # auto or manual approval

    @property
    def openness(self) -> int:
        return 0 if self.private else 1 + ("manual", "auto", None).index(self.gated)

    def __str__(self) -> str:
        gate = f", gated with {self.gated} approval" if self.gated else ""
        return ("private" if self.private else "public") + gate


@contextmanager
def hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except MavunoError:
        raise
    except Exception as error:  # the client's HTTP library, and so its errors, vary by version
        # The client wraps some failures in others.
        cause = error if hasattr(error, "response") else error.__cause__
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403):
            raise InputError(
                f"The Hub refused access to {repo} ({status}). Set HF_TOKEN, or run "
                "`hf auth login`, with a token that may write there."
            ) from error
        reason = " ".join(str(error).split())
        raise CheckFailed(f"Publishing to {repo} failed: {reason} {_AGAIN}") from error


class Repository:
    def __init__(self, name: str, cache: Path) -> None:
        self.name, self._cache, self._api = name, cache, HfApi()

    def create_private(self) -> Access:
        """Create it if it is not there, and say how open it is: one that exists is unchanged."""
        self._api.create_repo(self.name, private=True, exist_ok=True, **_DATASET)
        info = self._api.dataset_info(self.name)
        return Access(private=bool(info.private), gated=info.gated or None)

    def gate(self, approval: Literal["auto", "manual"]) -> None:
        self._api.update_repo_settings(self.name, gated=approval, **_DATASET)

    def make_public(self) -> None:
        self._api.update_repo_settings(self.name, private=False, **_DATASET)

    def tags(self) -> dict[str, str]:
        refs = self._api.list_repo_refs(self.name, **_DATASET)
        # An annotated tag is listed with its own hash, and not with its commit's.
        return {
            tag.name: str(self._api.dataset_info(self.name, revision=tag.name).sha)
            for tag in refs.tags
        }

    def head(self) -> tuple[str | None, list[str]]:
        """The main branch's commit and files."""
        info = self._api.dataset_info(self.name, revision="main")
        return info.sha, [file.rfilename for file in info.siblings or []]

    def commit(
        self, message: str, files: dict[str, Path], deleted: Sequence[str], parent: str | None
    ) -> str:
        added = [CommitOperationAdd(name, file) for name, file in files.items()]
        operations: list[CommitOperation] = [*added, *map(CommitOperationDelete, deleted)]
        made = self._api.create_commit(
            self.name, operations, commit_message=message, parent_commit=parent, **_DATASET
        )
        return made.oid

    def tag(self, version: str, commit: str) -> None:
        # With exist_ok, the client does not compare the commits.
        self._api.create_tag(self.name, tag=version, revision=commit, exist_ok=True, **_DATASET)
        if self._api.dataset_info(self.name, revision=version).sha != commit:
            raise CheckFailed(
                f"{self.name} has the tag {version} on another commit. Tags never move: raise "
                "`version` in the recipe and release again."
            )

    def download(self, file: str, commit: str) -> Path | None:
        try:
            path = self._api.hf_hub_download(
                self.name, file, revision=commit, cache_dir=self._cache, **_DATASET
            )
        except errors.RemoteEntryNotFoundError:
            return None
        return Path(path)

    def load(self, config: str, commit: str) -> Any:
        """The files that `download` fetched. By name, `datasets` would copy them to HF_HOME."""
        import datasets

        datasets.disable_progress_bars()
        (fetched,) = self._cache.glob(f"*/snapshots/{commit}")
        try:
            return datasets.load_dataset(str(fetched), config, cache_dir=str(self._cache))
        except datasets.exceptions.DatasetsError as error:
            raise CheckFailed(
                f"`datasets` cannot load {self.name}, so it was not tagged: {error} {_AGAIN}"
            ) from error
