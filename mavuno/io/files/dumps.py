"""Reads JSON dumps of posts: one a line, API pages, stream messages and account archives."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote_plus

import msgspec
import polars as pl

from mavuno.io.files.json_values import Values, as_text, decoded, stream_values
from mavuno.io.files.rows import Broken, Rows, line_series
from mavuno.io.platforms.x import (
    FIELDS,
    NO_LOOKUP,
    PLACEHOLDERS,
    Includes,
    Lookup,
    Post,
    flatten,
)

_BATCH_ROWS = 20_000
_HEAD_RECORDS = 50
_NESTED_KEYS = {
    "user", "author", "tweet", "includes", "public_metrics", "referenced_tweets", "geo",
    "referenced_posts", "note_tweet", "note_post", "retweeted_status", "extended_tweet",
    "edit_history_tweet_ids", "edit_history_post_ids", "statuses",
}  # fmt: skip
_X_USER_KEYS = {"screen_name", "displayname", "followersCount", "public_metrics"}
# Lines that X and the scrapers write between posts.
_NOTICES = ("meta", "errors", "delete", "limit", "scrub_geo", "status_withheld", "disconnect")


def head_records(path: Path) -> list[dict[str, Any]]:
    """The first few objects of a JSON file."""
    raw = (value for values in stream_values(path) for value in values.raw if value.strip())
    head = list(islice(raw, _HEAD_RECORDS))
    return decoded(Values(head, range(len(head))), msgspec.json.Decoder(dict[str, Any]))[0]


def is_dump(record: dict[str, Any]) -> bool:
    """Whether a JSON object is X's own. Flat objects are read as the rows of a table."""
    if record.keys() & {"source_platform", "rest_id"}:  # captured from a web app
        return False
    data, meta = record.get("data"), record.get("meta")
    first = data[0] if isinstance(data, list) and data else data
    if isinstance(first, dict) and {"id", "text"} <= first.keys():
        return "timestamp" not in first  # Instagram's API has the same two keys
    if isinstance(meta, dict) and "result_count" in meta:
        return True
    nested = {key for key in _NESTED_KEYS if isinstance(record.get(key), dict | list)}
    people = [record[key] for key in nested & {"user", "author"}]
    return bool(
        str(record.get("_type")).startswith("snscrape.")
        or nested - {"user", "author", "geo"}
        or (nested and record.keys() & {"rawContent", "id_str", "author_id", "renderedContent"})
        or any(isinstance(p, dict) and p.keys() & _X_USER_KEYS for p in people)
        or {"id_str", "full_text", "created_at"} <= record.keys() - {"screen_name"} == record.keys()
    )


def _decoder(extras: Iterable[str]) -> tuple[msgspec.json.Decoder[Any], list[str]]:
    """A decoder of lines whose posts also carry these keys, and the attribute for each key."""
    own = dict(zip(Post.__struct_encode_fields__, Post.__struct_fields__, strict=True))
    names = {key: own.get(key, f"extra_{index}") for index, key in enumerate(extras)}
    added = {name: key for key, name in names.items() if key not in own}
    post: Any = msgspec.defstruct(
        "Labelled", [(name, Any, None) for name in added], bases=(Post,), rename=added, gc=False
    )
    wrappers = {
        "data": list[post] | post | None,
        "statuses": list[post] | None,
        "tweet": post | None,
        "includes": Includes | None,
        "matching_rules": list[dict[str, Any]] | None,
        "search_metadata": dict[str, Any] | None,
        "twarc": dict[str, Any] | None,
    } | {name: Any for name in _NOTICES if name not in names}
    fields = [(name, kind, None) for name, kind in wrappers.items()]
    line = msgspec.defstruct("Line", fields, bases=(post,), rename={"twarc": "__twarc"}, gc=False)
    return msgspec.json.Decoder(line), list(names.values())


def _query(line: Any) -> str | None:
    if line.twarc:
        asked = parse_qs(str(line.twarc.get("url")).partition("?")[2]).get("query")
        return asked[0] if asked else None
    if line.search_metadata:
        return unquote_plus(str(line.search_metadata.get("query", ""))) or None
    rules = (rule.get("value") or rule.get("tag") for rule in line.matching_rules or ())
    return ", ".join(str(rule) for rule in rules if rule) or None


def _posts_of(line: Any) -> tuple[list[Any], Lookup]:
    if line.data is not None:
        posts = line.data if isinstance(line.data, list) else [line.data]
        return posts, Lookup(line.includes or Includes(), posts)
    if line.statuses is not None:
        return line.statuses, NO_LOOKUP
    return [line.tweet or line], NO_LOOKUP


def _is_notice(line: Any) -> bool:
    placeholder = line.kind and line.kind.endswith(PLACEHOLDERS)
    return bool(placeholder) or any(getattr(line, name, None) is not None for name in _NOTICES)


def _column(values: tuple[Any, ...], name: str) -> pl.Series:
    if name == "is_retweet":
        return pl.Series(name, values, dtype=pl.Boolean)
    if values and values[0] is None and values.count(None) == len(values):
        return pl.repeat(None, len(values), dtype=pl.String, eager=True).alias(name)
    try:
        return pl.Series(name, values, dtype=pl.String)
    except TypeError:
        pass
    if set(map(type, values)) <= {int, type(None)} and max(filter(None, values), default=0) < 2**63:
        return pl.Series(name, values, dtype=pl.Int64, strict=False).cast(pl.String)
    return as_text(list(values)).alias(name)


def dump_rows(stream: Iterable[Values], extras: Mapping[str, str]) -> Iterator[Rows]:
    """Batches with FIELDS as text, then a column for each of `extras`, which maps it to a key."""
    keys = list(dict.fromkeys(extras.values()))
    decoder, attributes = _decoder(keys)
    rows: list[tuple[Any, ...]] = []
    lines: list[int] = []
    broken: list[Broken] = []

    def batch() -> Rows:
        values = list(zip(*rows, strict=True)) or [()] * (len(FIELDS) + len(keys))
        columns = [_column(v, name) for v, name in zip(values, FIELDS, strict=False)]
        by_key = dict(zip(keys, values[len(FIELDS) :], strict=True))
        cells = pl.DataFrame(columns).with_columns(_column(by_key[k], n) for n, k in extras.items())
        return Rows(cells, line_series(lines), sorted(broken)).within_limits()

    for values in stream:
        objects, numbers, unreadable = decoded(values, decoder)
        broken += unreadable
        for line, number in zip(objects, numbers, strict=True):
            posts, lookup = _posts_of(line)
            told = line.twarc or line.search_metadata or line.matching_rules
            query = _query(line) if told else line.query
            for post in posts:
                row = flatten(post, lookup, query)
                if row[2] is None:
                    if post is not line or not _is_notice(line):
                        broken.append(Broken(number, "it is not a post"))
                    continue
                rows.append((*row, *[getattr(post, a) for a in attributes]) if keys else row)
                lines.append(number)
        if len(rows) + len(broken) >= _BATCH_ROWS:
            yield batch()
            rows, lines, broken = [], [], []
    yield batch()
