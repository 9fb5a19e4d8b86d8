"""Write aside, then rename: a reader sees the old content or the new, never half of it."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO

from mavuno.errors import MavunoError

ASIDE_SUFFIX = ".aside"
_FULL_BELOW_BYTES = 1 << 16


def _aside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{token_hex(4)}{ASIDE_SUFFIX}")


@contextmanager
def _naming_a_full_disk(path: Path) -> Iterator[None]:
    """Polars and safetensors report a full disk as errors of their own, some without saying so."""
    try:
        yield
    except (MavunoError, OSError):
        raise
    except Exception as error:
        full = os.strerror(errno.ENOSPC)
        if full in str(error) or shutil.disk_usage(path.parent).free < _FULL_BELOW_BYTES:
            raise OSError(errno.ENOSPC, full) from error
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write a file to, which becomes `path` if the block succeeds."""
    aside = _aside(path)
    try:
        with _naming_a_full_disk(path):
            yield aside
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, which becomes `path` if the block succeeds."""
    aside, old = _aside(path), _aside(path)
    try:
        aside.mkdir()
        with _naming_a_full_disk(path):
            yield aside
        if path.exists():
            path.rename(old)
        aside.rename(path)
    finally:
        shutil.rmtree(aside, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


@contextmanager
def replacing_durably(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file to replace one that cannot be made again. It also survives a power cut."""
    with replacing(path) as aside, aside.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_durably(path: Path, content: bytes) -> None:
    with replacing_durably(path) as file:
        file.write(content)


def sweep(folder: Path) -> None:
    """Remove what killed runs left aside in a folder. Call it only under the workspace's lock."""
    for leftover in folder.glob(f".*{ASIDE_SUFFIX}"):
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)
        else:
            leftover.unlink()
