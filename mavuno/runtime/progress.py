"""Progress bars and remarks. A command writes them to standard error, so results can be piped."""

import sys
from collections.abc import Iterable, Iterator
from typing import Literal, TextIO, TypeVar

from tqdm import tqdm

T = TypeVar("T")

_COLOURS = {"red": 31, "yellow": 33}
_BAR_DELAY_SECONDS = 0.3


def _screen() -> tuple[TextIO, bool]:
    """Where to write, and whether a person is watching. A notebook paints standard error red."""
    if "ipykernel" in sys.modules:
        return sys.stdout, True
    return sys.stderr, sys.stderr.isatty()


def _printable(text: str) -> str:
    # Messages quote users' text, which must not steer the terminal.
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def say(message: str, style: Literal["red", "yellow"] | None = None) -> None:
    stream, watched = _screen()
    text = _printable(message)
    with tqdm.external_write_mode(stream, nolock=True):
        print(f"\033[{_COLOURS[style]}m{text}\033[0m" if style and watched else text, file=stream)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, under a bar that shows on a terminal or in a notebook and then goes away."""
    stream, watched = _screen()
    if watched:
        items = tqdm(
            items, _printable(description), total, False, stream, delay=_BAR_DELAY_SECONDS, unit=""
        )
    yield from items
