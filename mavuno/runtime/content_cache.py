"""Work on one shard, kept by the content that it was made from, so that a rerun skips it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mavuno.runtime.atomic import replacing_folder
from mavuno.runtime.fingerprints import folder_key, hash_of

_SEAL = ".seal"  # the hash of an entry's files. Its time says when the entry was last used
_START = ".start"


@dataclass(frozen=True)
class ContentCache:
    folder: Path
    code: str = ""  # the hash of the code that makes the entries

    def path(self, inputs: object) -> Path:
        return self.folder / hash_of([self.code, inputs])[:32]

    def entry(self, inputs: object, make: Callable[[Path], None]) -> Path:
        """The folder that `make` fills from these inputs. A damaged one is made again."""
        path = self.path(inputs)
        if (path / _SEAL).exists() and (path / _SEAL).read_bytes() == folder_key(path).encode():
            (path / _SEAL).touch()
        else:
            with replacing_folder(path) as aside:
                make(aside)
                (aside / _SEAL).write_text(folder_key(aside))
        return path

    def start_run(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _START).touch()

    def drop_unused(self) -> None:
        """Delete what this run did not ask for: it holds text that has left the sources."""
        started = (self.folder / _START).stat().st_mtime_ns
        for path in filter(Path.is_dir, self.folder.iterdir()):
            if not (path / _SEAL).exists() or (path / _SEAL).stat().st_mtime_ns < started:
                shutil.rmtree(path)
