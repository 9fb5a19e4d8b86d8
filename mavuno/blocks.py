"""A small document model. Every string in it is plain text, which each renderer escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Heading:
    """A heading inside a section."""

    text: str


@dataclass(frozen=True)
class Notice:
    level: Literal["stop", "warn", "note"]
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class TaggedText:
    """A table cell of (word, tag) pairs, which the review report colours by tag."""

    words: Sequence[tuple[str, str]]


Cell: TypeAlias = str | int | float | TaggedText | None


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    searchable: bool = False
    folded: bool = False  # closed until the reader opens it


@dataclass(frozen=True)
class Bars:
    """Counts by name: a bar chart in the report and a table in the card."""

    caption: str
    counts: Sequence[tuple[str, int]]


@dataclass(frozen=True)
class Figure:
    path: str  # a PNG, relative to the folder of the stage that drew it
    caption: str


Block: TypeAlias = Paragraph | Heading | Notice | Bullets | Table | Bars | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def cell_text(cell: Cell) -> str:
    """A cell as both renderers show it, before escaping."""
    match cell:
        case None:
            return "–"
        case bool():
            return "yes" if cell else "no"
        case int():
            return f"{cell:,}"
        case float():
            return f"{cell:.3f}"
        case TaggedText(words):
            return " ".join(word for word, _ in words)
    return cell
