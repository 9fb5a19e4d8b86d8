"""What was wrong with a file that could still be read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.dates import DateReader
from mavuno.io.files.rows import Broken, Rows
from mavuno.text.wording import count, plural

_LINES_SHOWN = 5
_ENOUGH_TO_JUDGE = 50_000


@dataclass
class Remark:
    count: int = 0
    lines: list[int] = field(default_factory=list)  # the first few


@dataclass
class FileLog:
    path: Path
    sheet: str | None = None
    headers: list[str] = field(default_factory=list)
    rows: int = 0
    broken: list[Broken] = field(default_factory=list)
    remarks: dict[str, Remark] = field(default_factory=dict)
    dates: DateReader | None = None
    folder: str = ""  # where other files of the source have the same name

    @classmethod
    def of_files(cls, files: Sequence[Path], sheets: Sequence[str] = ()) -> list["FileLog"]:
        """A log for each file, or for each named sheet in them."""
        names = Counter(file.name for file in files)
        return [
            cls(file, sheet, folder=f"{file.parent.name}/" if names[file.name] > 1 else "")
            for file in files
            for sheet in list[str | None](sheets) or [None]
        ]

    @property
    def place(self) -> str:
        name = self.folder + self.path.name
        return f"{name}, sheet {self.sheet}" if self.sheet else name

    def remark(self, message: str, lines: pl.Series) -> None:
        """Count rows under a message that completes "N rows ..."."""
        if len(lines):
            remark = self.remarks.setdefault(message, Remark())
            remark.count += len(lines)
            remark.lines = [*remark.lines, *lines.head(_LINES_SHOWN)][:_LINES_SHOWN]

    def count(self, rows: Rows) -> None:
        self.rows += rows.cells.height
        self.broken += rows.broken
        for why, lines in rows.left_out.items():
            self.remark(why, lines)
        self.remark("had a damaged character, shown as \ufffd", rows.damaged_lines())
        if len(self.broken) > _ENOUGH_TO_JUDGE:
            self.refuse_if_mostly_broken()

    def refuse_if_mostly_broken(self) -> None:
        if len(self.broken) > self.rows:
            line, reason = self.broken[0]
            raise InputError(
                f"{self.path} is mostly broken: {len(self.broken):,} of "
                f"{len(self.broken) + self.rows:,} rows cannot be read. On line {line}, {reason}. "
                "Check that it is the right file, or export it again."
            )

    def messages(self) -> list[str]:
        remarks = dict(self.remarks)
        if self.broken:
            first = [row.line for row in self.broken[:_LINES_SHOWN]]
            message = f"quarantined (the first because {self.broken[0].reason})"
            remarks = {message: Remark(len(self.broken), first), **remarks}
        return [
            f"{self.place}: {count(remark.count, 'row')} {message}"
            f"; {plural(remark.count, 'line')} {', '.join(map(str, remark.lines))}"
            f"{', …' if remark.count > len(remark.lines) else '.'}"
            for message, remark in remarks.items()
        ]
