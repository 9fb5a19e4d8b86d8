"""A redaction rule that needs to see the words around a match."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from mavuno.text.columns import each, rewrite_matching

Match = re.Match[str]
_CONTEXT = 40


def whole(match: Match) -> str:
    return match["value"]


@dataclass(frozen=True)
class Rule:
    """Replaces the group `value` of `pattern` with `<kind>`.

    Polars finds the rows that contain `trigger`, and only those reach Python. No repetition in
    `pattern` can backtrack far, which keeps Python's regex linear in the length of a text.
    """

    kind: str
    trigger: str
    pattern: str
    personal_part: Callable[[Match], str] = whole
    """The start of `value` that is personal: all of it, some words of it, or nothing."""

    def apply(self, texts: pl.Series) -> pl.Series:
        return rewrite_matching(texts, self.trigger, each(self._redact))

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def _redact(self, text: str) -> str:
        pieces, copied, position = [], 0, 0
        while match := self._compiled.search(text, position):
            start = match.start("value")
            if part := self.personal_part(match):
                pieces += [text[copied:start], f"<{self.kind}>"]
                copied = position = start + len(part)
            else:
                position = match.start() + 1  # a true match may begin inside a false one
        return "".join([*pieces, text[copied:]])


def preceding(match: Match) -> str:
    start = match.start("value")
    return match.string[max(0, start - _CONTEXT) : start]


def following(match: Match) -> str:
    end = match.end("value")
    return match.string[end : end + _CONTEXT]
