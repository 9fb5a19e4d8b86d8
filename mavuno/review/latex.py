"""Renders tables as LaTeX, in which no string can become a command."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mavuno.runtime.blocks import Bars, Heading, Section, Table, cell_text

_SYMBOLS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[*"},  # after a row's end, these would be its arguments
    **{mark: f"${mark}$" for mark in "<>|"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "−": "$-$", "±": r"$\pm$", "×": r"$\times$", "Δ": r"$\Delta$", "ε": r"$\varepsilon$",
    "†": r"$\dagger$", "‡": r"$\ddagger$", "–": "--", "—": "---",
    "“": "``", "”": "''", "‘": "`", "’": "'", "ĩ": r"\~{\i}",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308", "`'^~\"", strict=True))
_COLUMN_LETTERS, _PAGE_LETTERS = 48, 105  # as many as fit, in a small font
_MOST_FLOATING_ROWS = 50
_LONGEST_UNWRAPPED = 45


def _letter(letter: str) -> str:
    if letter in _SYMBOLS:
        return _SYMBOLS[letter]
    base, *marks = list(unicodedata.normalize("NFKD", letter))
    if marks and marks[0] in _ACCENTS and base.isascii() and base.isalpha():
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    if letter.isascii():
        return letter if letter.isprintable() else " "
    return "?"  # pdfLaTeX stops at a letter that it has no font for


def escape(text: str) -> str:
    return "".join(map(_letter, " ".join(text.split())))


def render(table: Table, caption: str, name: str) -> str:
    """A float of one column or two, or a `longtable` where a page could not hold it."""
    texts = [list(table.columns), *([cell_text(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    columns = "".join(
        "p{6cm}"
        if width > _LONGEST_UNWRAPPED
        else "lr"[all(isinstance(cell, int | float | None) for cell in column)]
        for width, column in zip(widths, zip(*table.rows, strict=True), strict=True)
    )
    head, *rows = (" & ".join(map(escape, row)) + r" \\" for row in texts)
    title = rf"\caption{{{escape(caption)}}}\label{{tab:{name}}}"
    if len(rows) > _MOST_FLOATING_ROWS:
        top = [rf"\begin{{longtable}}{{{columns}}}", title + r" \\", r"\toprule", head]
        lines = [*top, r"\midrule\endhead", *rows, r"\bottomrule", r"\end{longtable}"]
        return "\n".join([r"% \usepackage{booktabs,longtable}", r"{\tiny", *lines, "}", ""])
    letters = sum(min(width, _LONGEST_UNWRAPPED) + 2 for width in widths)
    kind = "table" if letters <= _COLUMN_LETTERS else "table*"
    grid = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *rows]
    grid += [r"\bottomrule", r"\end{tabular}"]
    if letters > _PAGE_LETTERS:
        grid = [r"\resizebox{\linewidth}{!}{%", *grid, "}"]
    lines = [rf"\begin{{{kind}}}[t]", r"\centering\small", *grid, title, rf"\end{{{kind}}}"]
    return "\n".join([r"% \usepackage{booktabs,graphicx}", *lines, ""])


def write_tables(sections: Sequence[Section], folder: Path) -> None:
    """A numbered file for each table but those of records, named after its section and heading."""
    folder.mkdir(exist_ok=True)
    taken: Counter[str] = Counter()
    for section in sections:
        place = section.title
        for block in section.blocks:
            if isinstance(block, Heading):
                place = f"{section.title}, {block.text}"
            table = (
                Table([block.caption, "Count"], block.counts) if isinstance(block, Bars) else block
            )
            if isinstance(table, Table) and table.rows and table.id_column is None:
                stem = "-".join(re.findall("[a-z0-9]+", place.lower()))[:60]
                taken[stem] += 1
                name, caption = (
                    f"{stem}_{taken[stem]}",
                    ": ".join(filter(None, [place, table.caption])),
                )
                (folder / f"{name}.tex").write_bytes(render(table, caption, name).encode())
