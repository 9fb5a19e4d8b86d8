"""Reads a chat completion, and finds the JSON in what a model wrote."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mavuno.io.llm.cache import CUT_SHORT, FILTERED

_THINKING_ENDS = re.compile(
    r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]|final<\|message\|>"
)
_THINKING_STARTS = ("<think", "<thought>", "<reasoning>", "[THINK]")
_FENCE = re.compile(r"^```[a-z]*|```$")
_MOST_BRACES = 2000  # tried as the start of an object, which keeps a degenerate reply cheap


@dataclass(frozen=True)
class Reply:
    content: str = ""
    fault: str | None = None
    body: bytes | None = None  # the whole completion; None where the request was refused unpaid
    tokens: tuple[int, int] | None = None  # input and output
    complaint: str = ""  # why the server refused it


def read_completion(body: bytes) -> Reply | None:
    """None for anything but a completion, such as an error that came with status 200."""
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        ending, tokens = str(choice.get("finish_reason")), _tokens(completion.get("usage") or {})
        if ending.startswith(("content_filter", "refusal")) or choice["message"].get("refusal"):
            return Reply("", FILTERED, body, tokens)
        content = choice["message"].get("content")
        if isinstance(content, list):  # in parts, some of which may be thinking
            content = "".join(part["text"] for part in content if part.get("type") == "text")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    if ending == "error":
        return None
    text = content if isinstance(content, str) else ""
    return Reply(text, CUT_SHORT if ending == "length" else None, body, tokens)


def _tokens(usage: dict[str, Any]) -> tuple[int, int] | None:
    read, written, total = (usage.get(f"{key}_tokens") for key in ("prompt", "completion", "total"))
    if not isinstance(read, int):
        return (total, 0) if isinstance(total, int) else None
    # Some services bill reasoning as output, but count it only in the total.
    written, total = (count if isinstance(count, int) else 0 for count in (written, total))
    return read, max(written, total - read)


def conclusion(content: str) -> str:
    """What is left without thinking and a code fence."""
    last = _THINKING_ENDS.split(content)[-1].strip()
    return "" if last.startswith(_THINKING_STARTS) else _FENCE.sub("", last).strip()


def objects_in(content: str) -> Iterator[dict[str, Any]]:
    """The outermost whole JSON objects, whatever is written around them."""
    text, decoder, end = conclusion(content), json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_BRACES):
        if (start := text.find("{", end)) < 0:
            return
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield found


def as_text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JSON may hold half an emoji
