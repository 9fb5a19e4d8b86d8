"""The XML of the app SMS Backup & Restore."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.rows import Rows, line_series, trimmed
from mavuno.io.files.streams import text_blocks

OPENING = r"(?s)\A\s*<.*?(?<=<)smses\b"

_KEPT = ("body", "sender", "address", "contact_name", "date", "readable_date", "type")
_RECEIVED, _OWNER = "1", "(the phone's owner)"
# The app writes an emoji as two references to halves of it, and control codes, which XML forbids.
_FORBIDDEN = re.compile(r"(?:&#5[5-7][0-9]{3};)+|&#(?:[0-8]|1[124-9]|2[0-9]|3[01]);")


def _characters(references: re.Match[str]) -> str:
    codes = [code for code in map(int, re.findall("[0-9]+", references[0])) if code > 31]
    return "".join(map(chr, codes)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def read(path: Path, encoding: str | None) -> Iterator[Rows]:
    parser = expat.ParserCreate()
    found: list[dict[str, str]] = []
    lines: list[int] = []
    mms: dict[str, str] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal mms
        if tag == "mms":
            mms = attributes | {"type": attributes.get("msg_box", "")}
        elif tag == "part" and attributes.get("ct") == "text/plain":
            start("sms", mms | {"body": attributes.get("text", "")})
        elif tag == "sms":
            received = attributes.get("type") == _RECEIVED
            found.append(attributes if received else attributes | {"sender": _OWNER})
            lines.append(parser.CurrentLineNumber)

    parser.StartElementHandler = start
    try:
        for block in text_blocks(path, encoding):
            parser.Parse(_FORBIDDEN.sub(_characters, block))
            cells = pl.DataFrame(found, dict.fromkeys(_KEPT, pl.String)).select(trimmed(pl.all()))
            yield Rows(cells, line_series(lines)).within_limits()
            del found[:], lines[:]
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise InputError(
            f"{path}, line {error.lineno}: the backup's XML is damaged or unfinished. Make the "
            "backup again."
        ) from error
