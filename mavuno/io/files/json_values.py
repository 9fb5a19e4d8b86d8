"""Cuts a JSON file into its records: one a line, the items of an array, or one after another."""

import io
import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import MOST_COLUMNS
from mavuno.io.files.rows import (
    BLOCK,
    MOST_LINE_BYTES,
    MOST_NESTING,
    Broken,
    Rows,
    line_series,
    trimmed,
)
from mavuno.io.files.streams import checked_for_damage, encoding_of, line_blocks, open_bytes

# An array, as an account archive or `json.dump` writes it; the messages of a Telegram chat, which
# can be too many for one record; or an indented object.
_NOT_LINES = re.compile(
    r"\s*(?:(?:window\.YTD[\w.]*\s*=\s*)?\[(?=\s*(?:[{\]]|$))"
    r'|\{\s*\n(?:\s*"name":.*\n)?\s*"type":.*\n\s*"id":.*\n\s*"messages": \[|(?=\{\s*\n))'
)
_BETWEEN = re.compile(r"[\s,\[\]};]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNREAD_TAIL = 1 << 16  # more than this after a fault is more than one record

# For each record, the posts in it; or None if each record is one.
Unpack = Callable[[list[dict[str, Any]]], list[list[Any]] | None]

PARSE_ERRORS = (ValueError, RecursionError, msgspec.MsgspecError)


class Values(NamedTuple):
    """Unparsed JSON values, with the line that each starts on."""

    raw: list[bytes]
    lines: Sequence[int]


def stream_values(path: Path, stated: str | None = None) -> Iterator[Values]:
    with open_bytes(path) as file:
        head = file.read(4096)
        encoding = encoding_of(head, stated)
        opening = _NOT_LINES.match(re.sub("\r\n?", "\n", head.decode(encoding, "ignore")))
        file.seek(0)
        with io.TextIOWrapper(file, encoding, "replace") as text:
            if opening:
                yield from _items(text, 1 + text.read(opening.end()).count("\n"), path)
                return
            # The parser takes UTF-8 as it is, which is much faster than decoding it first.
            recoded = map(str.encode, line_blocks(text, path))
            line = 1
            for block in line_blocks(file, path) if encoding == "utf-8" else recoded:
                raw = io.BytesIO(block).readlines()
                yield Values(raw, range(line, line + len(raw)))
                line += len(raw)


def _items(file: IO[str], line: int, path: Path) -> Iterator[Values]:
    skip, text = json.JSONDecoder().raw_decode, ""
    while True:
        block = file.read(BLOCK)
        text, start, raw, lines = text + block, 0, [], []
        while (begin := _BETWEEN.match(text, start).end()) < len(text):  # type: ignore[union-attr]
            try:
                end = skip(text, begin)[1]
            except PARSE_ERRORS:
                following = _next_item(text, begin)
                if following is None and block and len(text) - begin < MOST_LINE_BYTES:
                    break
                if following is None and len(text) - begin > _UNREAD_TAIL:
                    line += text.count("\n", start, begin)
                    raise InputError(
                        f"{path}, line {line}: the JSON is broken, too deeply nested or over "
                        f"{MOST_LINE_BYTES >> 20} MB in one record, and nothing after it can be "
                        "read. Export it again, if possible as JSON Lines."
                    ) from None
                end = following or len(text)
            lines.append(line + text.count("\n", start, begin))
            raw.append(text[begin:end].encode())
            line, start = line + text.count("\n", start, end), end
        yield Values(raw, lines)
        text = text[start:]
        if not block:
            return


def _next_item(text: str, begin: int) -> int | None:
    """Where the item after a broken one starts: at the next brace with the same indent."""
    indent = text[text.rfind("\n", 0, begin) + 1 : begin]
    found = text.find(f"\n{indent}{{", begin) if not indent.strip() else -1
    return found if found > 0 else None


def repaired(raw: bytes) -> bytes:
    """Strict JSON from what Python writes: NaN becomes null, and half an emoji becomes U+FFFD."""
    text = raw.decode("utf-8-sig", "replace").strip().rstrip(",")
    value = json.loads(text, parse_constant=lambda _: None)
    return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()


def reason_for(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, msgspec.ValidationError):
        place = re.search(r"at `\$\.([\w.\[\]]+)`$", str(error))
        return f"{place[1]} has the wrong type" if place else "it is not a JSON object"
    return "it is not valid JSON"


def decoded(
    values: Values, decoder: msgspec.json.Decoder[Any]
) -> tuple[list[Any], list[int], list[Broken]]:
    """The values that can be read, their lines, and the rest."""
    objects, lines, broken = [], [], []
    decode = decoder.decode
    for raw, line in zip(*values, strict=True):
        try:
            objects.append(decode(raw))
        except PARSE_ERRORS:
            if not raw.strip():
                continue
            try:
                objects.append(decode(repaired(raw)))
            except PARSE_ERRORS as error:
                broken.append(Broken(line, reason_for(error)))
                continue
        lines.append(line)
    return objects, lines, broken


def as_text(values: list[Any]) -> pl.Series:
    """JSON values as a table would hold them. Numbers keep their digits."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds - {str}:
        encode = msgspec.json.encode
        values = [v if v is None or type(v) is str else encode(v).decode() for v in values]
    return pl.Series(values, dtype=pl.String)


def _columns(objects: list[dict[str, Any]], prefix: str, path: Path) -> dict[str, pl.Series]:
    """One column a key. The keys of nested objects are joined with dots."""
    keys = dict.fromkeys(key for keys in dict.fromkeys(map(tuple, objects)) for key in keys)
    if len(keys) > MOST_COLUMNS or len(keys) * len(objects) > 16 * BLOCK:
        raise InputError(f"{path} has too many different keys to be a table of records.")
    if prefix.count(".") > MOST_NESTING:
        raise InputError(f"{path} nests objects deeper than the limit of {MOST_NESTING} levels.")
    columns: dict[str, pl.Series] = {}
    for key in keys:
        values = [item.get(key) for item in objects]
        if dict in set(map(type, values)):
            nested = [value if type(value) is dict else {} for value in values]
            columns |= _columns(nested, f"{prefix}{key}.", path)
            values = [None if type(value) is dict else value for value in values]
            if not any(values):
                continue
        columns[prefix + key] = as_text(values)
    return columns


def table_of(values: Values, path: Path, unpack: Unpack | None = None) -> Rows:
    objects, lines, broken = decoded(values, msgspec.json.Decoder(dict[str, Any]))
    try:
        held = unpack(objects) if unpack else None
    except RecursionError as error:
        raise InputError(f"{path} nests its posts too deeply.") from error
    if held is not None:
        lines = [line for line, posts in zip(lines, held, strict=True) for _ in posts]
        objects = list(chain.from_iterable(held))
    cells = pl.DataFrame(_columns(objects, "", path)).select(trimmed(pl.all()))
    return Rows(cells, line_series(lines if cells.width else []), broken).within_limits()


def stream_json_table(
    path: Path, encoding: str | None = None, unpack: Unpack | None = None
) -> Iterator[Rows]:
    batches = (table_of(values, path, unpack) for values in stream_values(path, encoding))
    return checked_for_damage(batches, path, encoding)


def _has_only(keys: Collection[str], values: Values) -> bool:
    """Whether no record has another key. The parser tells this without building any."""
    names = {f"key_{index}": key for index, key in enumerate(keys)}
    fields = [(name, msgspec.Raw, msgspec.Raw()) for name in names]
    try:
        record = msgspec.defstruct(
            "Keys", fields, rename=names, forbid_unknown_fields=True, gc=False
        )
        msgspec.json.Decoder(record).decode_lines(b"\n".join(values.raw))
    except PARSE_ERRORS:
        return False
    return True


def later_keys(path: Path, encoding: str | None, unpack: Unpack) -> Iterator[str]:
    """The columns of the batches after the first, from one record for each set of keys."""
    decoder = msgspec.json.Decoder(dict[str, msgspec.Raw])
    seen: dict[str, None] = {}
    for values in islice(stream_values(path, encoding), 1, None):
        if _has_only(seen, values):
            continue
        objects, places, _ = decoded(Values(values.raw, range(len(values.raw))), decoder)
        layouts = dict(zip(map(tuple, objects), places, strict=True))
        chosen = list(layouts.values())
        seen |= dict.fromkeys(chain.from_iterable(layouts))
        yield from table_of(
            Values([values.raw[i] for i in chosen], chosen), path, unpack
        ).cells.columns
