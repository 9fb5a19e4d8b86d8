"""Opens a file, packed or not, and tells its format from its first bytes."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, AnyStr, Literal, TypeVar, cast
from zipfile import BadZipFile, ZipFile, is_zipfile

from mavuno.errors import InputError
from mavuno.io.files.rows import BLOCK, MOST_CELL_BYTES, MOST_LINE_BYTES, Rows

T = TypeVar("T")
Format = Literal["workbook", "parquet", "spss", "stata", "json", "delimited"]

_SIGNATURES: dict[bytes, Format] = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1": "parquet",
    b"$FL2": "spss",
    b"$FL3": "spss",
    b"<sta": "stata",
    **{bytes([release, order, 1, 0]): "stata" for release in (113, 114, 115) for order in (1, 2)},
}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".js"}
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{|window\.YTD)')
_CHAT_IN_ZIP = re.compile(r"(?:[^/]*/)?(?:_chat|[^/.]*WhatsApp[^/]*)\.txt")
_OPENING = 1 << 16


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    """A gzipped file's content, or that of the chat or the only file in a zip archive."""
    start = file.read(2)
    is_zip = start == b"PK" and is_zipfile(file)
    file.seek(0)
    if is_zip:
        names = [n for n in ZipFile(file).namelist() if not n.startswith("__MACOSX/")]
        inside = list(filter(_CHAT_IN_ZIP.fullmatch, names)) or names
        if len(inside) == 1:
            try:
                return ZipFile(file).open(inside[0])
            except RuntimeError as error:  # a password, or a rare method
                raise InputError(f"{file.name} cannot be unzipped here. Unpack it.") from error
        file.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=file)) if start == b"\x1f\x8b" else file


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path and its spelling.")
    with path.open("rb") as file:
        try:
            yield _unpacked(file)
        except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile) as error:
            raise InputError(
                f"{path} is a damaged or unfinished gzip or zip file. Copy it again, or keep what "
                "is readable with `gzip -dc`."
            ) from error
        except UnicodeError as error:
            raise InputError(f"{path} is not in the encoding that was named.") from error


def encoding_of(start: bytes, stated: str | None) -> str:
    """UTF-8, unless the recipe or a byte order mark says otherwise."""
    try:
        name = io.TextIOWrapper(io.BytesIO(), stated or "utf-8").encoding
    except LookupError as error:
        raise InputError(f"{stated!r} is not an encoding. Use one such as windows-1252.") from error
    return json.detect_encoding(start) if codecs.lookup(name).name == "utf-8" else name


def opening_text(path: Path, encoding: str | None) -> str:
    with open_bytes(path) as file:
        start = file.read(_OPENING)
    return start.decode(encoding_of(start, encoding), "replace")


@contextmanager
def open_text(
    path: Path, encoding: str | None = None, newline: str | None = None
) -> Iterator[IO[str]]:
    with open_bytes(path) as file:
        name = encoding_of(file.read(4), encoding)
        file.seek(0)
        with io.TextIOWrapper(file, name, "replace", newline) as text:
            yield text


def refuse_if_not_utf8(path: Path, line: int) -> None:
    """For a line with a damaged character: stop, unless that is a stray in a UTF-8 file."""
    valid = undecodable = 0
    with open_bytes(path) as file:
        if not encoding_of(file.read(4), None).startswith("utf-8"):
            return
        file.seek(0)
        for block in line_blocks(file, path):
            text = block.decode(errors="ignore")
            valid += len(text) - len(text.encode("ascii", "ignore"))
            undecodable += len(block.decode(errors="replace")) - len(text)
    if undecodable > valid:
        raise InputError(
            f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8 (in Excel, CSV "
            "UTF-8). For a source or a file of votes you can instead name its encoding: Excel's "
            "plain CSV needs `encoding: windows-1252` in the recipe, or `--encoding windows-1252`. "
            "If only a stray byte is wrong, name utf-8."
        )


def checked_for_damage(
    batches: Iterator[Rows], path: Path, encoding: str | None, unread: Collection[str] = ()
) -> Iterator[Rows]:
    """The batches, unless a column that will be read shows that the encoding is another."""
    settled = bool(encoding)
    for rows in batches:
        if not settled and len(lines := rows.damaged_lines(unread)):
            refuse_if_not_utf8(path, lines[0])
            settled = True
        yield rows


def text_blocks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Whole lines that end in a line feed. A lone carriage return ends a line if the first does."""
    opening = opening_text(path, encoding)
    if len(re.findall("[\0-\x08]", opening)) > len(opening) / 100:
        raise InputError(f"{path} is not text. Save it as UTF-8, or a table as .xlsx.")
    newline = None if re.match(r"[^\r\n]*+\r++(?!\n)", opening) else "\n"
    with open_text(path, encoding, newline) as text:
        for block in line_blocks(text, path):
            block = block if block.endswith("\n") else block + "\n"
            if "\r" in block:
                block = re.sub(r"(?<!\r)\r++\n", "\n", block.replace("\r\n", "\n"))
            yield block


def format_of(path: Path) -> Format:
    with open_bytes(path) as file:
        start = file.read(512)
    if not start:
        raise InputError(f"{path} is empty. Export it again.")
    if known := _SIGNATURES.get(start[:4]):
        return known
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    looks_like_json = _JSON_START.match(start.decode(json.detect_encoding(start), "ignore"))
    return "json" if looks_like_json or suffix in _JSON_SUFFIXES else "delimited"


def _cut_short(file: IO[AnyStr], start: AnyStr) -> AnyStr:
    """Pass over the rest of an overlong line. What is left of it is still too long for a cell."""
    quote, end = ('"', "\n") if isinstance(start, str) else (b'"', b"\n")
    kept = start[: MOST_CELL_BYTES + 1]
    quotes, rest = start.count(quote, len(kept)), start
    while rest and not rest.endswith(end):
        rest = file.readline(BLOCK)
        quotes += rest.count(quote)
    return kept + quote * (quotes % 2) + end


def line_blocks(file: IO[AnyStr], path: Path) -> Iterator[AnyStr]:
    """Blocks of a few megabytes that each hold whole lines."""
    is_first = True
    while block := file.read(BLOCK):
        rest = file.readline(MOST_LINE_BYTES)
        if len(rest) == MOST_LINE_BYTES:
            if is_first and len(block.splitlines()) == 1:
                raise InputError(
                    f"{path} has a line longer than the limit of {MOST_LINE_BYTES >> 20} MB. "
                    "Check that it is a table or JSON Lines, with one record a line."
                )
            rest = _cut_short(file, rest)
        is_first = False
        yield block + rest


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next item on another core while this one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
