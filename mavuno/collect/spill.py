"""Batches set aside on disk, so that memory does not grow with a source."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from mavuno.runtime.executor import Executor

Reading = Callable[[pl.DataFrame], pl.DataFrame]


class Spill:
    def __init__(self, scratch: Path) -> None:
        self._folder = Path(mkdtemp(dir=scratch))
        self._files: list[Path] = []
        self._starts = [0]

    def add(self, frame: pl.DataFrame) -> None:
        self._files.append(self._folder / f"{len(self._files)}.arrow")
        self._starts.append(self._starts[-1] + frame.height)
        # As views, strings that were taken from a long column would bring all of it along.
        frame.write_ipc(self._files[-1], compat_level=pl.CompatLevel.oldest())

    def read(
        self, rows: pl.Series, columns: list[str], function: Reading, executor: Executor
    ) -> pl.DataFrame:
        """What a function makes of some rows, given by rising position. There must be some."""
        edges = rows.search_sorted(pl.Series(self._starts, dtype=rows.dtype), "left")
        parts = [
            (file, rows[first:last] - start)
            for file, start, first, last in zip(
                self._files, self._starts, edges, edges[1:], strict=False
            )
            if last > first
        ]
        read = partial(_read, columns, function)
        return pl.concat(executor.map(read, parts, "Recognising rows", place="threads"))

    def drain(self) -> Iterator[pl.DataFrame]:
        for file in self._files:
            yield pl.read_ipc(file.read_bytes())
            file.unlink()


def _read(columns: list[str], function: Reading, part: tuple[Path, pl.Series]) -> pl.DataFrame:
    file, rows = part
    return function(pl.read_ipc(file.read_bytes(), columns=columns)[rows])
