"""Finds the posts in a JSON object that wraps them: an API page, a chat, a video's details."""

from collections.abc import Collection, Iterator
from typing import Any

from mavuno.io.platforms.table import SHAPES

Record = dict[str, Any]

_LISTS = (
    "comments", "replies", "posts", "tweets", "statuses", "messages", "reviews", "items", "data",
    "results", "records",
)  # fmt: skip
_TEXTS = ("text", "body", "comment", "content", "message", "selftext", "desc", "full_text", "tweet")
_IDS = ("comment_id", "cid", "id")

_PATHS: dict[str, list[str]] = {}
for _key, _paths in (item for shape in SHAPES for item in shape.inside.items()):
    _PATHS.setdefault(_key, []).extend(_paths.split())
WRAPPING_KEYS = frozenset([*_LISTS, *_PATHS])


def _at(record: Record, path: str) -> list[Record]:
    value: Any = record
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def _text_key(record: Record, named: Collection[str]) -> str | None:
    if own := next((key for key in named if key in record), None):
        return own
    if "caption" in record and record.keys() & {"id", "pk"}:
        return "caption"
    if isinstance(record.get("text"), list) or "fields" in record:  # Telegram and Argilla
        return "text"
    return next((key for key in _TEXTS if isinstance(record.get(key), str)), None)


def posts_in(record: Record, named: Collection[str] = ()) -> Iterator[Record]:
    """The record, or the posts that it holds, each followed by its replies.

    `named` holds keys that the recipe reads the text from, whose record is therefore a post.
    """
    lists = [key for key in _LISTS if isinstance(record.get(key), list)]
    paths = dict.fromkeys([*(p for key in _PATHS if key in record for p in _PATHS[key]), *lists])
    inner = [item for path in paths for item in _at(record, path)]
    if own := _text_key(record, named):
        yield record
        inner = [item for item in inner if own in item or "kind" in item]
    elif not inner:
        if not _is_empty_page(record, lists):
            yield record
        return
    parent = next((record[key] for key in _IDS if key in record), None)
    video = next((snippet.get("videoId") for snippet in _at(record, "snippet")), None)
    for item in inner:
        is_reply = parent not in (None, item.get("id")) and item.get("parent", "root") == "root"
        if "source_platform" not in record and (is_reply or video):
            item.setdefault("parent_id", parent if is_reply else video)
        yield from posts_in(item, named)


def _is_empty_page(record: Record, lists: list[str]) -> bool:
    """A page with no results, or Reddit's list of the comments that it did not send."""
    empty = any(not record[key] for key in lists if key not in ("comments", "replies"))
    has_words = any(isinstance(value, str) and " " in value for value in record.values())
    return (empty or "children" in record) and not has_words
