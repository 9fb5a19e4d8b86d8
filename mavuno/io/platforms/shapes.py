"""What the table of platforms declares."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mavuno.io.files.rows import Rows


@dataclass(frozen=True, eq=False)
class Shape:
    """One tool's export. Headers are listed with spaces between, and nested keys with dots."""

    name: str
    signs: str = ""  # headers that together prove it; `|` parts alternatives, `*` is a wildcard
    # Each field's headers, of which a row's first filled one counts. The rest have the usual ones.
    fields: Mapping[str, str] = field(default_factory=dict)
    linked: Literal["id", "parent_id"] | None = None  # whose id a row's link holds
    inside: Mapping[str, str] = field(default_factory=dict)  # with this key, posts lie under those
    unnamed: str = ""  # its columns, if it may come with no header
    tidy: Callable[[Rows], Rows] | None = None
    opening: str | None = None  # how a file that is no table starts, for `read`
    read: Callable[[Path, str | None], Iterator[Rows]] | None = None


@dataclass(frozen=True, eq=False)
class Platform:
    name: str  # as the `platform` column and recipe key have it
    title: str
    noun: str  # what it calls its texts
    terms: str  # for the card: what its terms mean for someone who reuses the data
    shapes: tuple[Shape, ...]
    handle: str | None = None  # a whole mention of an account, as a regular expression
    share: Literal["text", "ids"] = "text"  # what is released unless the recipe says otherwise
    private: bool = False  # its writers did not write for the public, so they must consent
    also_called: tuple[str, ...] = ()
    ids: str | None = None  # its ids, as opposed to a table's row numbers
    telling_ids: str | None = None  # ids that no other platform has
    telling_text: tuple[str, float] | None = None  # a pattern, and the share of texts it must pass
    site: str | None = None  # its addresses
    linked_id: str | None = None  # captures a post's id in its address
    nobody: tuple[str, ...] = ()  # what stands in for an author who is not named
