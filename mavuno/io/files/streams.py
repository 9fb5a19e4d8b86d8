"""Opens a file, gzipped or not, and tells its format from its first bytes."""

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

import chardet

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
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".js"}
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{|window\.YTD)')


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path and its spelling.")
    with path.open("rb") as file:
        zipped = file.peek(2).startswith(b"\x1f\x8b")
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if zipped else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(
                f"{path} is a damaged or unfinished gzip file. Copy it again, or keep what is "
                "readable with `gzip -dc`."
            ) from error


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_bytes(path) as file:
        found = chardet.detect(file.read(BLOCK), max_bytes=BLOCK, include_encodings=_ENCODINGS)
        if not found["encoding"]:
            raise InputError(f"{path} is not text. Save it as UTF-8, or a table as .xlsx.")
        file.seek(0)
        with io.TextIOWrapper(file, found["encoding"].replace("ascii", "utf-8"), "replace") as text:
            yield text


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
