"""Counts, lists and users' text, as messages and reports word them."""

from collections.abc import Iterable


def plural(number: int, noun: str) -> str:
    if number == 1:
        return noun
    return "people" if noun == "person" else noun + "s"


def count(number: int, noun: str) -> str:
    return f"{number:,} {plural(number, noun)}"


def listed(names: Iterable[str], word: str = "and") -> str:
    *first, last = names
    return f"{', '.join(first)} {word} {last}" if first else last


def printable(text: str) -> str:
    """With a space for each character that a terminal or a file format would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())
