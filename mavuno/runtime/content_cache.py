"""Work on one shard, kept by the content that it was made from, so that a rerun skips it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from mavuno.runtime.atomic import replacing_folder
from mavuno.runtime.fingerprints import folder_key, hash_of

_SEAL = ".seal"  # the hash of an entry's files
_USED = ".used"  # by this run. A file's time would not do, since clocks differ and are set back


@dataclass(frozen=True)
class ContentCache:
    folder: Path
    code: str = ""  # the hash of the code that makes the entries

    def path(self, inputs: object) -> Path:
        return self.folder / hash_of([self.code, inputs])[:32]

    def entry(self, inputs: object, make: Callable[[Path], None]) -> Path:
        """The folder that `make` fills from these inputs. A damaged one is made again."""
        path = self.path(inputs)
        if path.exists() and not _is_whole(path):
            shutil.rmtree(path, ignore_errors=True)
        if not path.exists():
            _add(path, make)
        (path / _USED).touch()
        return path

    def start_run(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for mark in self.folder.glob(f"*/{_USED}"):
            mark.unlink()

    def drop_unused(self) -> None:
        """Delete what this run did not ask for: it holds text that has left the sources."""
        for path in filter(Path.is_dir, self.folder.iterdir()):
            if not (path / _USED).exists():
                shutil.rmtree(path)


def _is_whole(path: Path) -> bool:
    return (path / _SEAL).exists() and (path / _SEAL).read_bytes() == folder_key(path).encode()


def _add(path: Path, make: Callable[[Path], None]) -> None:
    """Two workers can make one entry at once. The first stays, since it may be being read."""
    own = path.with_suffix(f".{token_hex(4)}")
    with replacing_folder(own) as aside:
        make(aside)
        (aside / _SEAL).write_text(folder_key(aside))
    try:
        own.rename(path)
    except OSError:
        if not _is_whole(path):
            raise
