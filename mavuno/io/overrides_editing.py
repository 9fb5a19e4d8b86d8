"""Adds rulings to the overrides file, and takes them back. Every other line stays as typed."""

import codecs
import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from mavuno.errors import InputError
from mavuno.io.files.streams import format_of
from mavuno.io.overrides import (
    COMMENT,
    READERS,
    WORD_COLUMNS,
    WORD_SEPARATOR,
    Line,
    Sheet,
    read_sheet,
    rulings_in,
    value_at,
    words_in,
)
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.spreadsheets import guarded

_FREE_TEXT = (*WORD_COLUMNS, "new_text")
_OPPOSITE = {"mask": "unmask", "unmask": "mask"}


class Ruling(NamedTuple):
    id: str
    column: str
    value: str | None  # one word for mask and unmask; None clears the column
    withdrawn: bool = False  # take this word out of the column, and rule nothing in its place


class CellChange(NamedTuple):
    id: str
    column: str
    before: str | None
    after: str | None


def write_rulings(path: Path, rulings: Iterable[Ruling]) -> list[CellChange]:
    """Write the rulings at once, and return what `undo_changes` needs."""
    wanted = [_checked(ruling) for ruling in rulings]
    return _edit(path, lambda editor: [c for ruling in wanted for c in editor.rule(ruling)])


def undo_changes(path: Path, changes: list[CellChange]) -> list[CellChange]:
    """Take changes back. A cell that someone has changed since is left as they made it."""
    return _edit(path, lambda editor: [c for old in reversed(changes) for c in editor.undo(old)])


def draft_for_page(sheet: Sheet) -> dict[str, object]:
    """The file as cells, with the columns that the offline page's buttons fill in."""
    editor = _Editor(sheet)
    columns = {name: editor.position(name) for name in ("id", "action", "mask")}
    width = len(sheet.header.cells)
    ids = dict(zip((line.number for line in sheet.body()), sheet.cells()["id"], strict=True))
    lines = []
    for line in sheet.lines:
        title = [line.typed.strip()] if line.typed and not line.cells else []
        cells = line.cells + title + [""] * width
        lines.append({"id": ids.get(line.number), "cells": cells[:width]})
    return {"separator": sheet.separator, "columns": columns | {"width": width}, "lines": lines}


def holds_free_text(sheet: Sheet) -> bool:
    """Whether it has more than ids, actions and tags: masked names, new texts or notes."""
    fixed = {sheet.position(name) for name in ("id", *READERS) if name not in _FREE_TEXT}
    cells = (cell for line in sheet.body() for at, cell in enumerate(line.cells) if at not in fixed)
    above = (line.typed or "" for line in sheet.lines if line.number < sheet.header.number)
    comments = sheet.cells()["id"].str.starts_with(COMMENT).any()
    return comments or any(text.strip() for text in (*cells, *above))


def _checked(ruling: Ruling) -> Ruling:
    if ruling.column not in READERS:
        raise InputError(f"A ruling fills in one of: {', '.join(READERS)}.")
    if ruling.value is None or not ruling.value.strip():
        return ruling._replace(value=None)
    try:
        return ruling._replace(value=READERS[ruling.column](ruling.value.strip()))
    except ValueError as error:
        raise InputError(f"This is no valid {ruling.column}. {error}") from error


def _edit(path: Path, change: Callable[["_Editor"], list[CellChange]]) -> list[CellChange]:
    path = path.resolve()  # a link stays a link

    def content() -> bytes:
        return path.read_bytes() if path.exists() else b""

    while True:
        before = content()
        if before and format_of(path) != "delimited":
            raise InputError(f"Rulings are written only to CSV. Save {path} as CSV first.")
        sheet = read_sheet(path)
        rulings_in(sheet, path)  # a file with a slip in it is left for its owner to mend
        typed = "".join(line.typed or "" for line in sheet.lines)
        if typed.count("\ufffd") > before.count("\ufffd".encode()):
            raise InputError(f"{path} is not UTF-8, so writing would damage it. Save it as UTF-8.")
        editor = _Editor(sheet)
        if not (changes := change(editor)):
            return []
        editor.drop_emptied_lines()
        rulings_in(sheet, path)
        after = _encoded(sheet, like=before)
        if content() == before:  # else someone saved it meanwhile: start again from their file
            mode = path.stat().st_mode if before else None
            write_durably(path, after)
            if mode is not None:
                path.chmod(mode)
            return changes


def _encoded(sheet: Sheet, like: bytes) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sheet.separator, lineterminator="\n")
    for line in sheet.lines:
        if line.typed is None:
            writer.writerow(line.cells + [""] * (len(sheet.header.cells) - len(line.cells)))
        else:
            text.write(line.typed.removesuffix("\n") + "\n")
    typed = text.getvalue().replace("\n", "\r\n") if b"\r" in like else text.getvalue()
    # Excel reads UTF-8 only when it starts with the mark.
    marked = like.startswith(codecs.BOM_UTF8) or not typed.isascii()
    return typed.encode("utf-8-sig" if marked else "utf-8")


class _Editor:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._positions = {name: sheet.position(name) for name in ("id", *READERS)}
        self._lines: dict[str, list[Line]] = defaultdict(list)
        self._cleared: list[Line] = []
        for key, line in zip(sheet.cells()["id"], sheet.body(), strict=True):
            self._lines[key].append(line)

    def rule(self, ruling: Ruling) -> list[CellChange]:
        key, column, value, withdrawn = ruling
        if column not in WORD_COLUMNS or value is None:
            return self._set(key, column, None if withdrawn else value)
        words = words_in(value)
        if withdrawn:
            return self._reword(key, column, [], words)
        return self._reword(key, _OPPOSITE[column], [], words) + self._reword(
            key, column, words, []
        )

    def undo(self, change: CellChange) -> list[CellChange]:
        key, column, before, after = change
        if column in WORD_COLUMNS:
            old, new = words_in(before), words_in(after)
            added, removed = ([w for w in a if w not in b] for a, b in ((new, old), (old, new)))
            return self._reword(key, column, removed, added)
        return self._set(key, column, before) if self._get(key, column) == after else []

    def _reword(self, key: str, column: str, add: list[str], remove: list[str]) -> list[CellChange]:
        words = {word.casefold(): word for word in add + words_in(self._get(key, column))}
        for word in add:
            words[word.casefold()] = words.pop(word.casefold())  # new words go last
        for word in remove:
            words.pop(word.casefold(), None)
        if list(words.values()) == words_in(self._get(key, column)):
            return []
        return self._set(key, column, f"{WORD_SEPARATOR} ".join(words.values()) or None)

    def _get(self, key: str, column: str) -> str | None:
        if (at := self._positions[column]) is None:
            return None
        values = [value for line in self._lines[key] if (value := value_at(line, at))]
        return WORD_SEPARATOR.join(values if column in WORD_COLUMNS else values[:1]) or None

    def _set(self, key: str, column: str, value: str | None) -> list[CellChange]:
        before = self._get(key, column)
        if before == value:
            return []
        at = self.position(column)
        lines = self._lines[key] or self._new_line(key)
        holding = [line for line in lines if value_at(line, at)] or lines[:1]
        for line in holding:
            _put(line, at, value if line is holding[0] else None)
        self._cleared += holding[value is not None :]
        return [CellChange(key, column, before, value)]

    def _new_line(self, key: str) -> list[Line]:
        line = Line(self._sheet.lines[-1].number + 1, [])
        # The apostrophe keeps a spreadsheet from rounding an id, or making it a date.
        _put(line, self.position("id"), f"'{key}" if key[0].isdigit() else key)
        self._sheet.lines.append(line)
        self._lines[key].append(line)
        return self._lines[key]

    def position(self, column: str) -> int:
        if (at := self._positions[column]) is None:
            header = self._sheet.header
            at = self._positions[column] = len(header.cells)
            for line in self._sheet.body():
                if line.typed is not None and len(line.cells) == at and any(line.cells):
                    line.typed = line.typed.removesuffix("\n") + self._sheet.separator
                    line.cells.append("")
            _put(header, at, column)
        return at

    def drop_emptied_lines(self) -> None:
        """A line that rules nothing goes. If it holds a note, it stays as a comment."""
        ruling = [at for name, at in self._positions.items() if name != "id" and at is not None]
        gone, at = set(), self.position("id")
        for line in {id(line): line for line in self._cleared}.values():
            if any(value_at(line, position) for position in ruling):
                continue
            if sum(bool(cell.strip()) for cell in line.cells) > 1:
                _put(line, at, f"{COMMENT} {line.cells[at]}")
            else:
                gone.add(id(line))
        self._sheet.lines = [line for line in self._sheet.lines if id(line) not in gone]


def _put(line: Line, position: int, value: str | None) -> None:
    line.cells += [""] * (position + 1 - len(line.cells))
    text = re.sub(r"\r\n?", "\n", value or "")
    line.cells[position], line.typed = guarded(text), None
