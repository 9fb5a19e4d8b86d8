"""The recipe's `sources`."""

from typing import Literal

from mavuno.recipe.base import RecipePath, Settings


class Source(Settings):
    """One file, URL or live search."""

    name: str = ""
    """Names the source in records, reports and the card. The default is the file's name."""
    path: RecipePath | None = None
    """A file or a glob."""
    url: str | None = None
    """A download, which needs `sha256`."""
    sha256: str | None = None
    """The file's checksum."""
    columns: dict[str, str] = {}
    """Record fields to headers, where a header is not recognised."""
    split: Literal["train", "validation", "test"] | None = None
    """The official split that this file holds."""
    share: Literal["text", "ids"] | None = None
    """What is released. Posts from X default to `ids`, everything else to `text`."""
    license: str | None = None
    """The source's own licence, which the release must respect."""
    credit: str | None = None
    """Who made the data, for the card."""
    synthetic: bool = False
    """The text is made up, which the card then says first."""
