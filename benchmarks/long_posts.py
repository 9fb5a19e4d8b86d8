"""Checks that one long, repetitive text costs time in proportion to its length."""

import time
from collections.abc import Callable, Iterator

import polars as pl

import mavuno
from benchmarks.measure import print_table
from mavuno.text.forms import apply_forms
from mavuno.text.normalise import normalise
from mavuno.text.tribes import canonical_tribe

SHORT, LONG = 20_000, 200_000

# Repeated, each of these keeps some pattern almost matching.
_UNITS = (
    *("a", "ni", "kuwa", "A", "0", "07", "0 ", "1,", "1.", "+254 ", "@", "@a", "a@", "a.", "a-"),
    *(" ", "\n", "!", "#a", "http://", "www.", "Hi ", "Hi Aa ", "sent to Aa ", "ID ", "acc no "),
    *("KAA 1", "QAB1", "zero ", "RT @a: ", "&amp;", "Ã©", "😂", "a\u0301", "Nairobi, ", "a ", "a'"),
)

_FUNCTIONS: dict[str, Callable[[str], object]] = {
    "redact": lambda text: mavuno.redact([text]),
    "identify_language": lambda text: mavuno.identify_language([text]),
    "tag_words": lambda text: mavuno.tag_words([text]),
    "locate": lambda text: mavuno.locate([text]),
    "find_duplicates": lambda text: mavuno.find_duplicates([text, text + "a"]),
    "normalise": lambda text: normalise(pl.Series([text])),
    "text forms": lambda text: apply_forms(pl.Series([text]), ["rideke", "stopwords", "lemmas"]),
    "tribes": canonical_tribe,
}


def _seconds(function: Callable[[str], object], unit: str, length: int) -> float:
    text = "Hi 0712345678 ID " + unit * (length // len(unit))
    started = time.process_time()
    function(text)
    return time.process_time() - started


def _rows() -> Iterator[list[str]]:
    for name, function in _FUNCTIONS.items():
        function("habari")
        long, unit = max((_seconds(function, unit, LONG), unit) for unit in _UNITS)
        yield [name, repr(unit), f"{_seconds(function, unit, SHORT):.3f}", f"{long:.3f}"]


if __name__ == "__main__":
    lengths = [f"CPU seconds, {length:,} characters" for length in (SHORT, LONG)]
    print_table(["Function", "Slowest repeated unit", *lengths], _rows())
