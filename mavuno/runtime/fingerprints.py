"""Content hashes of inputs, remembered so that an untouched file is not read again."""

import hashlib
import json
import time
from collections.abc import Iterable
from glob import glob
from pathlib import Path

from mavuno.runtime.atomic import replacing

# A file this fresh could change again within one tick of a coarse file system's clock.
_SETTLING_NS = 2_000_000_000


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_of(value: object) -> str:
    def plain(other: object) -> object:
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


class Fingerprints:
    def __init__(self, memo: Path) -> None:
        self._memo = memo
        self._changed = False
        try:
            self._known: dict[str, str] = dict(json.loads(memo.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            self._known = {}

    def of(self, patterns: Iterable[Path]) -> str:
        """One hash over the names and contents of all the files."""
        return hash_of([(f, self._of_file(f)) for p in patterns for f in files_under(p)])

    def _of_file(self, path: Path) -> str:
        status = path.stat()
        state = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:"
        known = str(self._known.get(str(path)))
        if known.startswith(state):
            return known.removeprefix(state)
        digest = sha256_of(path)
        if time.time_ns() - status.st_ctime_ns > _SETTLING_NS:
            self._known[str(path)] = state + digest
            self._changed = True
        return digest

    def save(self) -> None:
        if self._changed:
            with replacing(self._memo) as aside:
                aside.write_text(json.dumps(self._known))
