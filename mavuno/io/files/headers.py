"""Finds a table's header among its first rows, and a column among its headers."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from mavuno.errors import InputError, did_you_mean
from mavuno.io.platforms.table import SHAPES

Row = Sequence[str | None]

MOST_COLUMNS = 20_000
HEAD_ROWS = 60  # the header is looked for among this many rows
_MOST_DETAILS = 8
_LONGEST_SHOWN = 40  # a longer "header" is likely somebody's text, in a file with no header
_MOST_SHOWN = 40
_VALUE = re.compile(r"[0-9]{10,}$|https?://|[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:|RT @\w")


@lru_cache(maxsize=1 << 16)
def header_key(name: str) -> str:
    """A header without case, spaces or punctuation: `Tweet ID` and `tweet_id` are the same."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The header that `name` means, however it is cased or spaced."""
    alike = [column for column in columns if header_key(column) == header_key(name)]
    if name in alike:
        return name
    # Q1_1 is not Q11, so punctuation between digits has to agree.
    digits = re.findall(r"\d+", name)
    alike = [column for column in alike if re.findall(r"\d+", column) == digits]
    return min(alike, key=lambda column: _words(column) != _words(name), default=None)


def first_column(columns: Collection[str], names: Iterable[str]) -> str | None:
    """The header of the first of these names that the table has."""
    by_key = {header_key(column): column for column in reversed(list(columns))}
    return next((by_key[key] for name in names if (key := header_key(name)) in by_key), None)


def shown(columns: Collection[str], near: str = "") -> list[str]:
    """The headers that are safe to print, led by any that resembles `near`."""
    by_key = {header_key(column): column for column in columns}
    close = [by_key[key] for key in get_close_matches(header_key(near), by_key, n=1)]
    return close + [column for column in columns if len(column) <= _LONGEST_SHOWN][:_MOST_SHOWN]


def require_column(columns: Collection[str], name: str, path: Path | str) -> str:
    if found := find_column(columns, name):
        return found
    raise InputError(f"{path} has no column {name!r}. {did_you_mean(name, shown(columns, name))}")


def known_count(row: Row, known: Collection[str]) -> int:
    return len({header_key(cell) for cell in row if cell and len(cell) < 500} & set(known))


def find_header(rows: Sequence[Row], known: Collection[str]) -> int | None:
    """The index of the header, below any title, export details or row of group names."""
    filled = [sum(cell is not None for cell in row) for row in rows]
    if not any(filled):
        return None
    counts = sorted(count for count in filled if count)
    usual = counts[len(counts) // 2]
    least = max(usual / 2, 1 if max(filled) > 1 else 0)
    # A header is wide, unless it names a column that is wanted and nothing above it does.
    matches = [known_count(row, known) for row in rows]
    wide = [i for i, count in enumerate(filled) if count > least or matches[i] == count > 0]
    if not wide:
        return None
    header = wide[0]
    for index in wide[1:]:
        if matches[header] and filled[header] > 1 and not _is_detail(rows[header]):
            break
        starts_block = filled[index - 1] < filled[index]
        below_details = not filled[index - 1] and max(filled[:index]) <= 2 < filled[index]
        if (starts_block and matches[index] > matches[header]) or (
            below_details and not matches[header] and index <= _MOST_DETAILS
        ):
            header = index
    return header


def header_of(rows: Sequence[Row], known: Collection[str]) -> tuple[Row, int] | None:
    """The header, and the index of the first row below it. A table with none gets one."""
    index = find_header(rows, known)
    if index is None:
        return None
    first = rows[index]
    if known_count(first, known) > 1 or not _is_data(first, rows[index + 1 :], known):
        return first, index + 1
    declared = (shape.unnamed.split() for shape in SHAPES)
    numbered = [f"column {position}" for position in range(1, len(first) + 1)]
    has_link = any("/status/" in (cell or "") for cell in first)
    for names in declared:
        if has_link and names and len(first) >= len(names) and not any(first[len(names) :]):
            return names, index
    return numbered, index


def _is_data(row: Row, below: Sequence[Row], known: Collection[str]) -> bool:
    """Whether a first row holds the same kinds of thing as the rows below it."""
    columns = [
        (cell, [r[i] or "" for r in below if len(r) > i]) for i, cell in enumerate(row) if cell
    ]
    if any(_VALUE.match(cell) and any(map(_VALUE.match, others)) for cell, others in columns):
        return True
    is_text = any(cell.count(" ") > 2 and not cell.endswith(("?", ":")) for cell, _ in columns)
    recurs = any(cell in others for cell, others in columns)
    return len(row) <= 4 and is_text and recurs and not known_count(row, known)


def _is_detail(row: Row) -> bool:
    """Whether a row reads like `Date: | 2024-03-25`, and not like column names."""
    cells = [cell for cell in row if cell]
    return len(cells) == 2 and (cells[0].endswith(":") or cells[1][0].isdigit())


def column_names(header: Row, path: Path) -> list[str]:
    """Unique names. A repeated header gets a number, and a blank one is named by position."""
    if len(header) > MOST_COLUMNS:
        raise InputError(f"{path} has more than the limit of {MOST_COLUMNS:,} columns.")
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) if cell else f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)
