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
RUINED_ID = "had an id that a spreadsheet ruined, and got a new one"


@dataclass
class FileLog:
    path: Path
    sheet: str | None = None
    headers: list[str] = field(default_factory=list)
    rows: int = 0
    broken: list[Broken] = field(default_factory=list)
    remarks: dict[str, pl.Series] = field(default_factory=dict)  # the lines that each is about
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
            known = self.remarks.setdefault(message, pl.Series(dtype=pl.Int64))
            known.append(lines.cast(pl.Int64))

    def recover_ids(self, lines: pl.Series) -> None:
        """The vault knew the posts on these lines, so none of them got a new id."""
        ruined = self.remarks.pop(RUINED_ID, pl.Series(dtype=pl.Int64))
        is_known = ruined.is_in(lines.implode())
        self.remark("had a rounded id, restored from the vault", ruined.filter(is_known))
        self.remark(RUINED_ID, ruined.filter(~is_known))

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
            message = f"quarantined (the first because {self.broken[0].reason})"
            remarks = {message: pl.Series([row.line for row in self.broken]), **remarks}
        return [
            f"{self.place}: {count(len(lines), 'row')} {message}"
            f"; {plural(len(lines), 'line')} {', '.join(map(str, lines.head(_LINES_SHOWN)))}"
            f"{', …' if len(lines) > _LINES_SHOWN else '.'}"
            for message, lines in remarks.items()
        ]
