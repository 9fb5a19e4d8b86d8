"""Opens a file, packed or not, and tells its format from its first bytes."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, AnyStr, Literal, TypeVar, cast
from zipfile import BadZipFile, ZipFile, is_zipfile

from mavuno.errors import InputError
from mavuno.io.files.rows import BLOCK, MOST_LINE_BYTES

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


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Excel on Windows saves these bytes. Read singly, they cannot spoil the UTF-8 around them."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("cp1252", _as_windows_1252)


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    """A gzipped file's content, or that of the chat or the only file in a zip archive."""
    start = file.read(2)
    is_zip = start == b"PK" and is_zipfile(file)
    file.seek(0)
    if is_zip:
        names = [n for n in ZipFile(file).namelist() if not n.startswith("__MACOSX/")]
        inside = list(filter(_CHAT_IN_ZIP.fullmatch, names)) or names
        if len(inside) == 1:
            return ZipFile(file).open(inside[0])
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


def encoding_of(start: bytes, stated: str | None) -> str:
    """UTF-8, unless the recipe or a byte order mark says otherwise."""
    try:
        name = io.TextIOWrapper(io.BytesIO(), stated or "utf-8").encoding
    except LookupError as error:
        raise InputError(f"{stated!r} is not an encoding. Use one such as cp1252.") from error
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
        errors = "cp1252" if name.startswith("utf-8") and not encoding else "replace"
        with io.TextIOWrapper(file, name, errors, newline) as text:
            yield text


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


def line_blocks(file: IO[AnyStr], path: Path) -> Iterator[AnyStr]:
    """Blocks of a few megabytes that each hold whole lines."""
    while block := file.read(BLOCK):
        rest = file.readline(MOST_LINE_BYTES)
        if len(rest) == MOST_LINE_BYTES:
            raise InputError(
                f"{path} has a line longer than the limit of {MOST_LINE_BYTES >> 20} MB. "
                "Check that it is a table or JSON Lines, with one record a line."
            )
        yield block + rest


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next item on another core while this one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
