"""Renders blocks as Markdown, in which no string can become markup."""

import re
from collections.abc import Callable, Sequence

from mavuno.runtime import blocks
from mavuno.text.wording import one_line

# Entities, where a backslash would not do: the Hub reads `\\(` and `$$` as mathematics.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "&#92;", "$": "&#36;"})
_INTERVAL = r"\[[−0-9.-]{1,12}, [−0-9.-]{1,12}\](?![(:])"  # no link, so it stays readable
_INLINE_MARKUP = re.compile(rf"({_INTERVAL})|[`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"^(?:[#=]|[+-](?![0-9.]))|#$")
_NUMBERED_ITEM = re.compile(r"^([0-9]{1,9})([.)])(?= |$)")


def escape(text: str) -> str:
    line = one_line(text)
    line = _INLINE_MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", line.translate(_ENTITIES))
    return _NUMBERED_ITEM.sub(r"\1\\\2", _BLOCK_MARKUP.sub(r"\\\g<0>", line))


def render(content: Sequence[blocks.Block], place_figure: Callable[[str], str] = str) -> str:
    """`place_figure` turns a figure's path into the address that the page shows it from."""
    return "\n\n".join(filter(None, (_block(block, place_figure) for block in content)))


def fold(caption: str, markdown: str) -> str:
    """Closed until the reader opens it."""
    summary = " ".join(caption.translate(_ENTITIES).split())
    return f"<details><summary>{summary}</summary>\n\n{markdown}\n\n</details>"


def _block(block: blocks.Block, place_figure: Callable[[str], str]) -> str:
    match block:
        case blocks.Paragraph(text):
            return escape(text)
        case blocks.Heading(text):
            return f"### {escape(text)}"
        case blocks.Notice(level, text):
            return f"> **{'Note' if level == 'note' else 'Warning'}:** {escape(text)}"
        case blocks.Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case blocks.Bars(caption, counts):
            return _table(blocks.Table([caption, "Count"], counts))
        case blocks.Figure(path, caption):
            return f"![{escape(caption)}]({place_figure(path)})\n\n{escape(caption)}"
        case blocks.RowList():
            return ""  # rows are private
    return _table(block)


def _table(table: blocks.Table) -> str:
    if not table.rows:
        return ""
    numeric = (
        all(isinstance(cell, int | float | None) for cell in column)
        for column in zip(*table.rows, strict=True)
    )
    lines = [
        [escape(name) for name in table.columns],
        ["---:" if right_aligned else "---" for right_aligned in numeric],
        *([escape(blocks.cell_text(cell)) for cell in row] for row in table.rows),
    ]
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    if table.folded:
        return fold(table.caption or "Details", grid)
    return f"{escape(table.caption)}\n\n{grid}" if table.caption else grid
