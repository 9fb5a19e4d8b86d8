"""A small document model. Every string in it is plain text, which each renderer escapes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct, json

SMALLEST_PUBLIC_GROUP = 20  # rows: a public report gives no figure for fewer


class Paragraph(Struct, frozen=True, tag=True):
    text: str


class Heading(Struct, frozen=True, tag=True):
    """A heading inside a section."""

    text: str


class Notice(Struct, frozen=True, tag=True):
    level: Literal["stop", "warn", "note"]
    text: str


class Bullets(Struct, frozen=True, tag=True):
    items: Sequence[str]


class TaggedText(Struct, frozen=True, tag=True):
    """A table cell of (word, tag) pairs, which the review report colours by tag."""

    words: Sequence[tuple[str, str]]


Cell: TypeAlias = str | bool | int | float | TaggedText | None


class Table(Struct, frozen=True, tag=True):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    searchable: bool = False
    folded: bool = False  # closed until the reader opens it
    id_column: int | None = None  # which column holds record ids, whose rows can be ruled on
    word_column: int | None = None  # which column holds words that can be masked in every row
    listing: str | None = None  # the complete list, if these rows are a part: see listings.py


class RowList(Struct, frozen=True, tag=True):
    """One of the stage's listings, which the review page shows with each record's text."""

    listing: str
    caption: str
    folded: bool = False


class Bars(Struct, frozen=True, tag=True):
    """Counts by name: a bar chart in the report and a table in the card."""

    caption: str
    counts: Sequence[tuple[str, int]]


class Figure(Struct, frozen=True, tag=True):
    path: str  # a PNG, relative to the folder of the stage that drew it
    caption: str


Block: TypeAlias = Paragraph | Heading | Notice | Bullets | Table | RowList | Bars | Figure


class Section(Struct, frozen=True, tag=True):
    title: str
    blocks: Sequence[Block]
    rests_on_votes: bool = False  # the card warns here when those votes are made up


def _report_file(folder: Path, public: bool) -> Path:
    return folder / f"report.{'public' if public else 'private'}.json"


def write_report(sections: Sequence[Section], folder: Path, *, public: bool) -> None:
    """Store a stage's report beside its tables, for the review page or the card."""
    content = json.encode(sections, enc_hook=lambda number: number.item())  # NumPy's numbers
    _report_file(folder, public).write_bytes(content)


def read_report(folder: Path, *, public: bool) -> list[Section]:
    return json.decode(_report_file(folder, public).read_bytes(), type=list[Section])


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


def stand_in_notice(synthetic: Sequence[str]) -> Notice:
    return Notice(
        "warn",
        f"The rows of {', '.join(synthetic)} are synthetic. Their votes and labels are stand-ins, "
        "even where they are called human.",
    )
