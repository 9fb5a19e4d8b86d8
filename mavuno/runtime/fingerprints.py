"""Content hashes of inputs, remembered so that an untouched file is not read again."""

import hashlib
import json
import time
from collections.abc import Iterable
from glob import glob
from os.path import exists
from pathlib import Path

from xxhash import xxh3_128

from mavuno.runtime.atomic import replacing

# A file this fresh could change again within one tick of a coarse file system's clock.
_SETTLING_NS = 2_000_000_000


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_hash(path: Path) -> str:
    """Tells a changed file quickly. It is no defence against a forged one."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def hash_of(value: object, root: Path | None = None) -> str:
    """Paths under `root` count without it, so that a moved or copied project hashes the same."""

    def plain(other: object) -> object:
        if root and isinstance(other, Path) and other.is_relative_to(root):
            return other.relative_to(root).as_posix()
        return sorted(other) if isinstance(other, set | frozenset) else str(other)

    return hashlib.sha256(json.dumps(value, default=plain).encode()).hexdigest()


def matching(pattern: Path) -> list[Path]:
    """The path if it exists, else whatever its wildcards match, in order."""
    if pattern.exists():
        return [pattern]
    # Folders that exist are taken literally, so brackets in their names are harmless.
    base = next(parent for parent in pattern.parents if parent.exists())
    found = glob(str(pattern.relative_to(base)), root_dir=base, recursive=True)
    return sorted(base / name for name in found)


def files_under(pattern: Path) -> list[Path]:
    """The visible files that a file name, folder or glob stands for."""
    files = []
    for path in matching(pattern):
        inside = path.rglob("[!.]*") if path.is_dir() else [path]
        files += [f for f in inside if f.is_file() and f.parent.name != "__pycache__"]
    return sorted(files)


def folder_key(folder: Path) -> str:
    return hash_of([(file, content_hash(file)) for file in files_under(folder)], folder)


class Fingerprints:
    def __init__(self, memo: Path) -> None:
        self._memo = memo
        self._changed = False
        try:
            self._known: dict[str, str] = dict(json.loads(memo.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            self._known = {}

    def of(self, patterns: Iterable[Path], root: Path) -> str:
        """One hash over the contents of all the files, and their names under `root`."""
        return hash_of([(f, self._of_file(f)) for p in patterns for f in files_under(p)], root)

    def _of_file(self, path: Path) -> str:
        status = path.stat()
        state = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:"
        known = str(self._known.get(str(path)))
        if known.startswith(state):
            return known.removeprefix(state)
        digest = content_hash(path)
        if time.time_ns() - status.st_ctime_ns > _SETTLING_NS:
            self._known[str(path)] = state + digest
            self._changed = True
        return digest

    def save(self) -> None:
        if self._changed:
            with replacing(self._memo) as aside:
                aside.write_text(json.dumps({p: v for p, v in self._known.items() if exists(p)}))
