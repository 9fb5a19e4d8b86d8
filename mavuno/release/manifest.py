"""The manifest: what a release holds, and what it was made from."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel, field_validator

from mavuno.errors import InputError, newer_format
from mavuno.release.summary import Column
from mavuno.runtime.fingerprints import hash_of, sha256_of
from mavuno.runtime.handover import Score

FORMAT = 1
MANIFEST_FILE = "manifest.json"


class ListedFile(BaseModel):
    sha256: str
    bytes: int


def listed_files(folder: Path) -> dict[str, ListedFile]:
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    return {
        name: ListedFile(sha256=sha256_of(file), bytes=file.stat().st_size)
        for name, file in sorted(files.items())
    }


class Manifest(BaseModel):
    format: int = FORMAT
    name: str
    version: str
    date: str
    license: str
    columns: list[Column]
    splits: dict[str, int]
    classes: dict[str, dict[str, dict[str, int]]]  # task, then label, then split
    votes: int
    votes_digest: int  # of their values, so it outlasts a change of Parquet writer
    scores: list[Score] = []
    examples: int = 0  # how many rows the card quotes
    changes: list[str] = []  # since the version before
    files: dict[str, ListedFile]
    inputs: dict[str, list[str]] = {}  # SHA-256 of each input file, by its place in the recipe
    recipe: dict[str, Any] = {}
    seeds: dict[str, Any] = {}
    tools: dict[str, str] = {}

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, files: dict[str, ListedFile]) -> dict[str, ListedFile]:
        for name in files:
            if PurePosixPath(name).is_absolute() or ".." in name or "\\" in name:
                raise ValueError("a listed file lies outside the release")
        return files

    @property
    def rows(self) -> int:
        return sum(self.splits.values())

    @property
    def tasks(self) -> list[Column]:
        return [column for column in self.columns if column.is_task]

    @property
    def data_digest(self) -> str:
        """Changes whenever a byte of any Parquet file does."""
        return hash_of(sorted((n, f.sha256) for n, f in self.files.items() if _is_table(n)))

    def files_of(self, split: str) -> list[str]:
        return sorted(name for name in self.files if name.startswith(f"data/{split}-"))

    @property
    def vote_files(self) -> list[str]:
        return sorted(name for name in self.files if name.startswith("votes/"))

    def encoded(self) -> bytes:
        return (self.model_dump_json(indent=2) + "\n").encode()

    def damaged_in(self, folder: Path) -> list[str]:
        """The listed files that are missing from the folder, or differ."""
        return [
            name
            for name, listed in self.files.items()
            if not (folder / name).is_file() or sha256_of(folder / name) != listed.sha256
        ]


def _is_table(name: str) -> bool:
    return name.endswith(".parquet")


def read_manifest(file: Path) -> Manifest:
    try:
        content = json.loads(file.read_bytes())
        stored_format = int(content["format"])
        if stored_format <= FORMAT:
            return Manifest.model_validate(content)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{file.parent} is not a release: it has no {file.name}. "
            "Name a folder such as releases/NAME/1.0.0."
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{file} is damaged, or is not Mavuno's. Restore it.") from error
    raise newer_format(file, stored_format, FORMAT)


def open_release(folder: Path) -> Manifest:
    """The manifest of a folder whose Parquet files are as they were released."""
    manifest = read_manifest(folder / MANIFEST_FILE)
    if damaged := [name for name in manifest.damaged_in(folder) if _is_table(name)]:
        raise InputError(
            f"{folder / damaged[0]} is missing, or differs from the manifest. "
            "Download or release this version again."
        )
    return manifest
