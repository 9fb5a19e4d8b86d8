"""Progress bars and remarks, on standard error so that results can be piped."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console

T = TypeVar("T")

# Markup and emoji codes are off because messages quote users' text.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in message)
    console.print(printable, style=style)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, under a bar that shows on a terminal and then goes away."""
    if not console.is_terminal:
        yield from items
        return
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=console, transient=True) as bar:
        yield from bar.track(items, total=total, description=escape(description))
