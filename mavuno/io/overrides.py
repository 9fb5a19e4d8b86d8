"""The overrides file: the maintainer's rulings on rows, words and findings."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.headers import header_key, require_column
from mavuno.io.files.ids import exact_or_null
from mavuno.io.files.streams import format_of, open_text, refuse_if_not_utf8
from mavuno.io.files.tables import read_rows
from mavuno.recipe.curate import country_code, county_name, language_code
from mavuno.runtime.spreadsheets import unguarded
from mavuno.runtime.summary import FINDING_PREFIX

ACTIONS = ("keep", "drop", "reviewed")
EVERY_ROW = "*"  # the id of a word that is masked or unmasked everywhere
COMMENT = "#"  # starts the id of a line that rules nothing
WORD_COLUMNS = ("mask", "unmask")
WORD_SEPARATOR = ";"

_SEPARATORS = ",;\t|"
_MISSPELT = 0.65  # a header this like one of ours is taken for a slip


def _one_of(choices: tuple[str, ...]) -> Callable[[str], str]:
    def read(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(did_you_mean(value, choices))
        return value.lower()

    return read


def _text(value: str) -> str:
    if value.lower() in (*ACTIONS, "action"):
        raise ValueError(f"{value!r} belongs in a column headed action. Add one, and move it.")
    return value


READERS: dict[str, Callable[[str], str]] = {
    "action": _one_of(ACTIONS),
    "language": language_code,
    "sheng": _one_of(("yes", "no")),
    "code_switched": _one_of(("yes", "no")),
    "country": country_code,
    "county": county_name,
    "new_text": _text,
    "mask": str,
    "unmask": str,
}
_SINGLE = [column for column in READERS if column not in WORD_COLUMNS]


@dataclass(frozen=True)
class Overrides:
    # One row per id: the `line` that first names it, then each column of READERS, null where the
    # maintainer left it alone. `mask` and `unmask` are lists of words.
    rows: pl.DataFrame
    masked: tuple[str, ...] = ()  # words to mask in every row
    unmasked: tuple[str, ...] = ()
    reviewed_findings: frozenset[str] = frozenset()  # by `Finding.key`


@dataclass
class Line:
    number: int
    cells: list[str]
    typed: str | None = None  # as it stands in the file; None once it has been changed


@dataclass
class Sheet:
    """The file as it was typed. Blank lines, notes and the order of everything are still there."""

    lines: list[Line]
    header: Line
    separator: str = ","

    def position(self, column: str) -> int | None:
        keys = [header_key(cell.strip()) for cell in self.header.cells]
        return keys.index(header_key(column)) if header_key(column) in keys else None

    def body(self) -> list[Line]:
        return [line for line in self.lines if line.number > self.header.number]

    def cells(self) -> pl.DataFrame:
        """`line`, `id` and each column of READERS, for every line of the body."""
        body = self.body()
        columns: dict[str, pl.Series] = {}
        for name in ("id", *READERS):
            at = self.position(name)
            typed = [None] * len(body) if at is None else [value_at(line, at) for line in body]
            columns[name] = pl.Series(name, typed, pl.String)
        numbers = pl.Series("line", [line.number for line in body], pl.Int64)
        return pl.DataFrame(columns | {"id": exact_or_null(columns["id"]), "line": numbers})


def value_at(line: Line, position: int) -> str | None:
    typed = line.cells[position].strip() if position < len(line.cells) else ""
    return unguarded(typed) or None


def words_in(cell: str | None) -> list[str]:
    return [word for part in (cell or "").split(WORD_SEPARATOR) if (word := part.strip())]


def read_sheet(path: Path) -> Sheet:
    if not path.exists() or not path.stat().st_size:
        return _new_sheet()
    if format_of(path) != "delimited":
        table = read_rows(path, known=["id", *READERS])
        require_column(table.cells.columns, "id", path)
        header = Line(0, table.cells.columns)
        rows = zip(table.lines, table.cells.fill_null("").iter_rows(), strict=True)
        return Sheet([header, *(Line(number, list(row)) for number, row in rows)], header)
    with open_text(path) as file:
        typed = list(file)
    if not "".join(typed).strip():
        return _new_sheet()
    for index, text in enumerate(typed):
        for separator in _SEPARATORS:
            if "id" in map(header_key, text.split(separator)):
                above = [Line(n, [], title) for n, title in enumerate(typed[:index], start=1)]
                lines = list(_parsed(typed, index, separator, path))
                return Sheet(above + lines, lines[0], separator)
    raise InputError(f"{path} has no column 'id'. Start it with a header, such as: id,action")


def _new_sheet() -> Sheet:
    header = Line(1, ["id", "action"])
    return Sheet([header], header)


def _parsed(typed: list[str], start: int, separator: str, path: Path) -> Iterator[Line]:
    # Hand-typed lines often stop after their last filled cell, which a data file may not do.
    rest = io.StringIO("".join(typed[start:]))
    reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    at = start
    while at < len(typed):
        try:
            cells = next(reader)
        except csv.Error as error:
            if start + reader.line_num > at + 1 or typed[at].count('"') % 2:
                raise InputError(
                    f"{path}, line {at + 1}: a quote mark opens and never closes."
                ) from error
            cells = typed[at].rstrip("\n").split(separator)  # a quotation, then more words
        yield Line(at + 1, cells, "".join(typed[at : start + reader.line_num]))
        at = start + reader.line_num


def read_overrides(path: Path) -> Overrides:
    """The rulings of a file. One that is missing or empty has none."""
    return rulings_in(read_sheet(path), path)


def rulings_in(sheet: Sheet, path: Path) -> Overrides:
    _check_shape(sheet, path)
    rules = pl.any_horizontal(pl.col(list(READERS)).is_not_null())
    key = pl.col("id")
    at = sheet.position("id") or 0
    has_id = pl.Series([value_at(line, at) is not None for line in sheet.body()], dtype=pl.Boolean)
    cells = sheet.cells().filter(rules | pl.lit(has_id))
    damaged = pl.any_horizontal(pl.col(["id", *READERS]).str.contains("\ufffd", literal=True))
    for line in cells.filter(damaged)["line"].head(1):
        refuse_if_not_utf8(path, line)
    # Pasted blocks repeat the header.
    skipped = (key.str.to_lowercase() == "id") | (key.str.starts_with(COMMENT) & ~rules)
    cells = cells.filter(~skipped.fill_null(False))
    only_words = pl.all_horizontal(pl.col(_SINGLE).is_null())
    faults = {
        ": the id is missing, or a spreadsheet rounded it. Copy it again from the review report, "
        f"with an apostrophe in front. For a word in every row, the id is {EVERY_ROW}.": (
            key.is_null()
        ),
        f" rules nothing. Fill in one of: {', '.join(READERS)}.": ~rules,
        f": the id {EVERY_ROW} takes only mask and unmask.": (key == EVERY_ROW) & ~only_words,
    }
    for fault, condition in faults.items():
        _refuse(cells.filter(condition), path, fault)
    return _grouped(cells.with_columns(_valid(cells, column, path) for column in _SINGLE), path)


def _refuse(faulty: pl.DataFrame, path: Path, fault: str) -> None:
    if faulty.height:
        raise InputError(f"{path}, line {faulty['line'][0]}{fault}")


def _check_shape(sheet: Sheet, path: Path) -> None:
    """Other headers, such as a note, are the maintainer's own, unless they look like a slip."""
    known = {header_key(name): name for name in ("id", *READERS)}
    keys = [header_key(cell.strip()) for cell in sheet.header.cells]
    for header, key in zip(sheet.header.cells, keys, strict=True):
        if key in known and keys.count(key) > 1:
            raise InputError(f"{path} has two columns headed {known[key]!r}. Keep one.")
        # A pasted `text` column is only for reading: taken as a ruling, it could undo redaction.
        if key in (*known, "text", "task"):
            continue
        if close := get_close_matches(key, known, n=1, cutoff=_MISSPELT):
            raise InputError(
                f"{path} has the unknown column {header!r}. Did you mean {known[close[0]]!r}? "
                "If it is a note, rename it."
            )
    for line in sheet.body():
        if "".join(line.cells[len(keys) :]).strip():
            raise InputError(
                f"{path}, line {line.number}: it has {len(line.cells)} cells, and the header has "
                f"{len(keys)}. Put quote marks around a cell that holds {sheet.separator!r}."
            )


def _valid(cells: pl.DataFrame, column: str, path: Path) -> pl.Series:
    values = {}
    for typed in cells[column].drop_nulls().unique(maintain_order=True):
        try:
            values[typed] = READERS[column](typed)
        except ValueError as error:
            fault = f": this is no valid {column}. {error}"
            _refuse(cells.filter(pl.col(column) == typed), path, fault)
    return cells[column].replace(values)


def _grouped(cells: pl.DataFrame, path: Path) -> Overrides:
    for column in _SINGLE:
        ruled = cells.drop_nulls(column)
        differing = ruled.filter(pl.col(column) != pl.col(column).first().over("id"))
        _refuse(differing, path, f": an earlier line gives this id another {column}. Keep one.")
    words = pl.col(WORD_COLUMNS).str.join(WORD_SEPARATOR)
    word = rf"[^\s{WORD_SEPARATOR}](?:[^{WORD_SEPARATOR}]*[^\s{WORD_SEPARATOR}])?"
    rows = cells.group_by("id", maintain_order=True).agg(
        pl.col("line").first(), pl.col(_SINGLE).drop_nulls().first(), words
    )
    rows = rows.with_columns(pl.col(WORD_COLUMNS).replace("", None).str.extract_all(word))
    everywhere, findings = pl.col("id") == EVERY_ROW, pl.col("id").str.starts_with(FINDING_PREFIX)
    masked, unmasked = (
        tuple(word for words in rows.filter(everywhere)[column].drop_nulls() for word in words)
        for column in WORD_COLUMNS
    )
    reviewed = frozenset(rows.filter(findings)["id"])
    return Overrides(rows.filter(~everywhere & ~findings), masked, unmasked, reviewed)


def no_overrides() -> Overrides:
    return rulings_in(_new_sheet(), Path())
