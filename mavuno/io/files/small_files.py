"""Joins small files of one make, since reading a file costs far more than reading a few rows."""

import json
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.io.files.headers import header_key
from mavuno.io.files.log import FileLog
from mavuno.io.files.post_tables import TEXT_KEYS
from mavuno.io.files.rows import BLOCK

_SMALL = 200_000  # bytes
_QUOTED = re.compile(rb'"[^"]*"')
# An empty row or a row of totals means something only within its own file.
_LAID_OUT = re.compile(rb"(?im)^(?:[\s,;|]*$|(?:grand )?total|jumla)")


@dataclass
class Part:
    log: FileLog
    header: bytes = b""
    body: bytes = b""
    make: Hashable = None  # equal for files that can be joined; None for one that cannot


def _part(log: FileLog, texts: Sequence[str]) -> Part:
    suffix = log.path.suffix.lower()
    is_json = suffix in (".json", ".jsonl", ".ndjson")
    if not (is_json or suffix in (".csv", ".tsv")) or log.path.stat().st_size > _SMALL:
        return Part(log)
    content = log.path.read_bytes().removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n"
    if content.decode(errors="ignore").encode() != content:  # its encoding is its own matter
        return Part(log)
    if is_json:
        opening = re.match(rb"\[?\s*(?=\{(\s*\n)?)", content)
        try:
            first = json.JSONDecoder().raw_decode(
                content[opening.end() if opening else 0 :].decode()
            )
        except (ValueError, RecursionError):
            return Part(log)
        return Part(log, b"", content, opening and (opening[0], opening[1], *first[0]))
    header, _, body = content.partition(b"\n")
    names = set(map(header_key, re.split("[,;|\t]", header.decode(errors="replace"))))
    plain = body.count(b'"') % 2 == 0 and not _LAID_OUT.search(_QUOTED.sub(b"x", body[:-1]))
    # Whether tab-separated text is quoted is judged for each file.
    if plain and names & {*TEXT_KEYS, *texts} and not (b"\t" in header and b'"' in body):
        return Part(log, header + b"\n", body, header)
    return Part(log)


def runs(logs: Sequence[FileLog], text: str | None) -> Iterator[list[Part]]:
    """The files in their order, with neighbours that can be joined in one list."""
    run: list[Part] = []
    size = 0
    for log in logs:
        part = _part(log, [header_key(text)] if text else []) if logs[1:] else Part(log)
        if run and (part.make is None or part.make != run[0].make or size > BLOCK // 2):
            yield run
            run, size = [], 0
        run.append(part)
        size += len(part.body)
    if run:
        yield run


@dataclass
class JoinedLog(FileLog):
    """The log of joined files, which keeps every line so that each file can have its own."""

    noted: list[tuple[str, pl.Series]] = field(default_factory=list)

    def remark(self, message: str, lines: pl.Series) -> None:
        self.noted.append((message, lines))


class Joined:
    def __init__(self, parts: Sequence[Part], folder: Path) -> None:
        self.log = JoinedLog(folder / parts[0].log.path.name)
        self.log.path.write_bytes(parts[0].header + b"".join(part.body for part in parts))
        self._logs, self._first = [part.log for part in parts], 1 + bool(parts[0].header)
        self._starts = self._first + np.cumsum([0, *(p.body.count(b"\n") for p in parts[:-1])])

    def _places(self, lines: pl.Series) -> pl.DataFrame:
        files = np.searchsorted(self._starts, lines.to_numpy(), side="right") - 1
        return pl.DataFrame({"file": files, "line": lines - (self._starts[files] - self._first)})

    def placed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts with their own files and lines, counted in those files' logs."""
        places = self._places(posts["line"])
        for index, count in places["file"].value_counts().iter_rows():
            self._logs[index].rows += count
        names = pl.Series("file", [log.place for log in self._logs])
        return posts.with_columns(names.gather(places["file"]), places["line"])

    def share_log(self) -> None:
        for log in self._logs:
            log.headers = self.log.headers
        for message, lines in self.log.noted:
            for (index,), places in self._places(lines).group_by("file"):
                self._logs[index].remark(message, places["line"])
