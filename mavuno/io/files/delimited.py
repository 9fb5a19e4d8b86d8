"""CSV and TSV, read so that a stray quote mark costs one row and never swallows others."""

import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import HEAD_ROWS, MOST_COLUMNS, Row, header_of, known_count
from mavuno.io.files.layout import Layout
from mavuno.io.files.rows import MOST_CELL_BYTES, Rows, check_area, line_series
from mavuno.io.files.streams import text_blocks
from mavuno.text.columns import where

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"  # for a table of one column
_INSIDE = r'(?:[^"]|"")*'
_SAMPLE = 1 << 18
_TO_QUOTE = re.compile(rb'[^"]*+(?:""[^"]*+)*+')


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def pattern(self, more_follows: bool) -> str:
        """Matches one cell with the separator or line break that ends it."""
        stop = rf"\x{ord(self.separator):02x}\n"
        plain = rf"[^{stop}]*[{stop}]"
        if not self.quoted:
            return plain
        cells = [rf' *"{_INSIDE}" *[{stop}]']
        if more_follows:
            cells.append(rf' *"{_INSIDE}\z')
        quotation_then_words = rf' *"[^"\n]*"[^"{stop}]{plain}'
        never_closed = r' *"[^\n]*\n'
        return "|".join([*cells, quotation_then_words, never_closed, plain])

    def values(self, tokens: pl.Series) -> pl.Series:
        cells = tokens.str.strip_suffix(self.separator).str.strip_chars()
        if self.quoted:
            cells = where(cells, cells.str.contains(f'^"{_INSIDE}"$'), _unquoted)
        return cells.set(cells == "", None)

    def untrimmed(self, tokens: pl.Series) -> pl.Series:
        cells = tokens.str.strip_suffix(self.separator).str.strip_suffix("\n")
        if self.quoted:
            inside = cells.str.extract(f'^ *"({_INSIDE})" *$')
            cells = inside.str.replace_all('""', '"', literal=True).fill_null(cells)
        return cells.set(cells == "", None)


def _unquoted(cells: pl.Series) -> pl.Series:
    inside = cells.str.strip_prefix('"').str.strip_suffix('"').str.strip_chars()
    escaped = inside.str.contains('"', literal=True)
    return where(inside, escaped, lambda some: some.str.replace_all('""', '"', literal=True))


def _is_open(token: str) -> bool:
    rest = token.lstrip(" ")
    return rest.startswith('"') and '"' not in rest[1:].replace('""', "")


class Fields:
    """A block of text cut into cells, and the rows that they form."""

    def __init__(self, block: bytes, dialect: Dialect, more_follows: bool = False) -> None:
        self.dialect = dialect
        text = pl.Series("token", [block]).cast(pl.String)
        tokens = text.str.extract_all(dialect.pattern(more_follows))[0]
        ends = tokens.str.ends_with("\n").arg_true().to_numpy().astype(np.int64)
        self.unfinished = b""  # a last row whose quoted cell goes on in the next block
        if dialect.quoted and more_follows and _is_open(tokens[-1]):
            ends = ends[:-1]
            breaks = "".join(tokens[int(ends[-1]) + 1 if len(ends) else 0 :]).count("\n")
            self.unfinished = b"\n".join(block.rsplit(b"\n", breaks + 1)[-breaks - 1 :])
        self.tokens, self.ends = tokens, ends
        self.widths = np.diff(ends, prepend=-1)
        self.starts = ends - self.widths + 1
        self._has_returns = b"\r" in block
        self._spans_lines = block.count(b"\n") != len(ends)

    @cached_property
    def values(self) -> pl.Series:
        values = self.dialect.values(self.tokens)
        return values.str.replace_all("\r", "\n", literal=True) if self._has_returns else values

    def line_counts(self) -> np.ndarray:
        if not self._spans_lines:
            return np.ones(len(self.ends), dtype=np.int64)
        return self._per_row(self.tokens.str.count_matches("\n", literal=True))

    def _per_row(self, counts: pl.Series) -> np.ndarray:
        return np.diff(np.cumsum(counts.to_numpy(), dtype=np.int64)[self.ends], prepend=0)

    def head(self) -> list[Row]:
        spans = zip(self.starts[:HEAD_ROWS].tolist(), self.widths.tolist(), strict=False)
        return [self.values.slice(at, min(n, MOST_COLUMNS + 1)).to_list() for at, n in spans]

    def grid(self, width: int, untrimmed: bool = False) -> pl.DataFrame:
        values = self.dialect.untrimmed(self.tokens) if untrimmed else self.values
        columns = {}
        for position in range(width):
            places = pl.Series(self.starts + position)
            if len(short := np.flatnonzero(self.widths <= position)):
                places = places.scatter(short, None)
            columns[str(position)] = values.gather(places)
        return pl.DataFrame(columns)

    def faults(self, width: int, named: int) -> pl.Series:
        """Why each row is broken. Empty cells beyond the named columns may come and go."""
        faults = pl.repeat(None, len(self.ends), dtype=pl.String, eager=True)
        if (self.widths != width).any():
            filled = self.values.is_not_null()
            ahead = np.cumsum(filled.to_numpy())
            surplus = ahead[self.ends] > ahead[np.minimum(self.starts + width - 1, self.ends)]
            ragged = np.flatnonzero(surplus | ((self.widths < named) & (self._per_row(filled) > 0)))
            reasons = [f"it has {n} cells, and the header has {named}" for n in self.widths[ragged]]
            faults = faults.scatter(ragged, reasons)
        if self.dialect.quoted:
            last = self.tokens.gather(self.ends)
            closed = rf'^ *"({_INSIDE}" *\n$|[^"\n]*"[^"\n{self.dialect.separator}])'
            unclosed = last.str.contains('^ *"') & ~last.str.contains(closed)
            faults = faults.scatter(unclosed.arg_true(), "a quote mark opens and never closes")
        return faults


def _is_even(block: bytes, dialect: Dialect, width: int) -> bool:
    start = block[: block.find(b"\n", _SAMPLE // 16) + 1 or None]
    return bool((Fields(start, dialect, more_follows=True).widths == width).all())


def _separator(block: bytes, known: Collection[str]) -> str:
    """The one that gives the most rows the same number of cells."""
    sample = block.decode()
    first, second, *_ = [*sample.lstrip().split("\n", 2), ""]
    scores = {}
    for separator in (s for s in _SEPARATORS if s in sample):
        tokens = Fields(block, Dialect(separator, quoted=separator != "\t"))
        widths = Counter(tokens.widths[tokens.widths > 1].tolist())
        if widths:
            width, agreeing = widths.most_common(1)[0]
            named = known_count(first.split(separator), known) if separator in first else 0
            even = separator in first and _is_even(block, tokens.dialect, width)
            scores[separator] = (named > 0, even, agreeing + (separator in first), width)
    best = max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)
    if best in scores and best not in first:
        # A first line with no separator is a title, or the header of a single column.
        agreed = scores[best][2] / sum(map(bool, sample.split("\n")))
        in_header = known_count(second.split(best), known)
        if second and not in_header and (known_count([first], known) or agreed < 0.5):
            return _NO_SEPARATOR
    return best


def _is_list_of_texts(sample: bytes, path: Path, known: Collection[str]) -> bool:
    """Whether this is a .txt file with one text a line, and no header."""
    lines = [line for line in sample.decode().split("\n") if line.strip()]
    if not path.name.lower().endswith((".txt", ".txt.gz")) or "text" not in known or not lines:
        return False
    if known_count(re.split(f"[{_SEPARATORS}]", lines[0]), known):
        return False
    shapes = Counter((s, line.count(s)) for line in lines for s in _SEPARATORS if s in line)
    return max(shapes.values(), default=0) < 0.7 * len(lines)


def _uses_quotes(block: bytes) -> bool:
    """Whether tab-separated text was written with quoting. Much of it is not."""
    tokens = Fields(block, Dialect("\t"), more_follows=True)
    cells = tokens.tokens.filter(tokens.tokens.str.contains('"', literal=True))
    cells = cells[:-1] if tokens.unfinished else cells
    if not cells.str.contains(rf'^ *"{_INSIDE}" *[\t\n]$').all():
        return False
    swallows_rows = cells.str.contains(r"(?s)\t.*\n.|\n.*\t.").any()
    needs_quotes = cells.str.contains(r'(?s)^ *".*[",;\t\n].*"').any()
    return not swallows_rows and (needs_quotes or len(cells) >= len(tokens.ends))


def _closing(blocks: Iterator[bytes], separator: str) -> tuple[int, int, bytes] | None:
    """Where an open cell closes: after how many blocks and line breaks, and the text from there."""
    breaks = 0
    for count, block in enumerate(blocks, start=1):
        end = _TO_QUOTE.match(block).end()  # type: ignore[union-attr]
        breaks += block.count(b"\n", 0, end)
        if end < len(block):
            closes = block[end + 1 :].lstrip(b" ")[:1] in (separator.encode(), b"\n")
            return (count, breaks, block[end:]) if closes else None
    return None


def _token_blocks(
    first: bytes, read: Callable[[], Iterator[bytes]], dialect: Dialect
) -> Iterator[Fields]:
    undecided, unfinished = dialect.separator == "\t", b""
    blocks = enumerate(islice(read(), 1, None), start=1)
    text: bytes | None = first
    while text is not None:
        (index, following), text = next(blocks, (0, None)), unfinished + text
        if undecided and b'"' in text:
            dialect, undecided = replace(dialect, quoted=_uses_quotes(text)), False
        tokens = Fields(text, dialect, more_follows=following is not None)
        if len(tokens.unfinished) > MOST_CELL_BYTES:
            # Too long to hold. Only reading ahead tells a long cell from a stray quote mark.
            if closing := _closing(islice(read(), index, None), dialect.separator):
                count, breaks, rest = closing
                following = b"\n" * breaks + rest
                deque(islice(blocks, count - 1), maxlen=0)
            else:
                tokens = Fields(text, dialect)
        yield tokens
        text, unfinished = following, tokens.unfinished


def stream_delimited(
    path: Path, known: Collection[str], encoding: str | None, verbatim: bool
) -> Iterator[Rows]:
    def read() -> Iterator[bytes]:
        return map(str.encode, text_blocks(path, encoding))

    first, line = next(read(), b"\n"), 1
    if re.match(rb"(?i)\s*<(?:\?xml|!doctype|html)\b", first):
        raise InputError(
            f"{path} is a web page or XML, and no table. Export the data as CSV or JSON: Telegram "
            "Desktop offers JSON under Format."
        )
    if declared := re.match(rb'"?sep=([\t;,|])"?\n', first):  # Excel's own hint
        first, line = first[declared.end() :] or b"\n", 2
    sample = first[: first.find(b"\n", _SAMPLE) + 1 or None]
    if _is_list_of_texts(sample, path, known):
        first, line, dialect = b"text\n" + first, 0, Dialect(_NO_SEPARATOR, quoted=False)
    else:
        dialect = Dialect(declared[1].decode() if declared else _separator(sample, known))
    layout = None
    for tokens in _token_blocks(first, read, dialect):
        skipped = 0
        if layout is None:
            if not (found := header_of(tokens.head(), known)):
                raise InputError(f"{path} holds no table. Export it again, with a header row.")
            header, skipped = found
            layout = Layout(header, path, known)
            named = max(position for position, cell in enumerate(header, start=1) if cell)
        counts, width = tokens.line_counts(), len(layout.names)
        lines = line_series(line + np.cumsum(counts) - counts)
        line += int(counts.sum())
        check_area(len(lines), width, path)
        grid, faults = tokens.grid(width), tokens.faults(width, named)
        untrimmed = tokens.grid(width, untrimmed=True)[skipped:] if verbatim else None
        yield from layout.rows(grid[skipped:], lines[skipped:], faults[skipped:], untrimmed)
