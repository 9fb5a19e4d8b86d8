"""Batches set aside on disk, so that memory does not grow with a source."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

import polars as pl


class Spill:
    def __init__(self, scratch: Path) -> None:
        self._folder = Path(mkdtemp(dir=scratch))
        self._files: list[Path] = []

    def __bool__(self) -> bool:
        return bool(self._files)

    def add(self, frame: pl.DataFrame) -> None:
        self._files.append(self._folder / f"{len(self._files)}.arrow")
        frame.write_ipc(self._files[-1], compression="lz4")

    def drain(self) -> Iterator[pl.DataFrame]:
        for file in self._files:
            yield pl.read_ipc(file.read_bytes())
            file.unlink()
