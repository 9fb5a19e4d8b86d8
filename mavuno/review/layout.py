"""What the page's template needs to know about a block."""

import re
from base64 import b64encode
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path

from mavuno.runtime.blocks import Cell, Table, TaggedText, cell_text

_PROSE_LENGTH = 60
_TOKEN = re.compile(r"\s*\S+|\s+")
_MOST_COMPARED = 1000
_NUMBER_CHARACTERS = frozenset("0123456789.,%+-−–[]() ±†‡<")


def column_styles(table: Table) -> list[str]:
    """Each column's CSS class: id, number, prose or none."""
    return [
        "id" if index == table.id_column else _style([row[index] for row in table.rows])
        for index in range(len(table.columns))
    ]


def _style(cells: list[Cell]) -> str:
    texts = [cell_text(cell) for cell in cells]
    if all(_NUMBER_CHARACTERS.issuperset(text) for text in texts):
        return "number"
    tagged = any(isinstance(cell, TaggedText) for cell in cells)
    return "prose" if tagged or any(len(text) > _PROSE_LENGTH for text in texts) else ""


def tags_in(table: Table) -> list[str]:
    """The word tags that a table's legend explains."""
    tagged = (cell for row in table.rows for cell in row if isinstance(cell, TaggedText))
    return sorted({tag for cell in tagged for _, tag in cell.words})


def with_changes(text: str, other: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether the other text differs there."""
    ours, theirs = _TOKEN.findall(text), _TOKEN.findall(other)
    if len(ours) > _MOST_COMPARED:
        return [(text, False)]
    changes = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    pieces = (("".join(ours[start:stop]), kind) for kind, start, stop, _, _ in changes)
    return [(piece, kind != "equal" and bool(piece.strip())) for piece, kind in pieces]


def embedded(picture: Path) -> str:
    """A figure as a data URL. A chart needs few colours, and a palette cuts it to a third."""
    from PIL import Image

    content = BytesIO()
    with Image.open(picture) as image:
        image.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(content, "PNG")
    return f"data:image/png;base64,{b64encode(content.getvalue()).decode()}"
