"""Notes what a source's private columns hold, as keyed hashes, for the gate to look for."""

from collections.abc import Collection, Iterable, Mapping

import polars as pl

from mavuno.collect.profiles import Profile
from mavuno.io.platforms import PRIVATE_PLATFORMS
from mavuno.runtime.schemas import PRIVATE_VALUES
from mavuno.runtime.tables import conform
from mavuno.text.column_headers import PrivateKind
from mavuno.text.phrase_keys import phrase_keys

# A file that is misread is misread throughout, and times are nearly all distinct.
_MOST_TIMES = 200_000
_TELLING = {"time": "[0-9]{2}.*[0-9]:[0-9]{2}|^[0-9]{10}", "contact": "@|(?:[0-9].?){7}"}


def private_columns(profiles: Iterable[Profile], used: Collection[str]) -> dict[str, PrivateKind]:
    """The columns of names, contacts, homes and times, less those that the recipe uses."""
    return {
        profile.header: kind
        for profile in profiles
        if profile.header not in used
        and (kind := profile.private) in ("name", "contact", "place", "time")
        and kind
    }


class PrivateValueLog:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._found = [pl.DataFrame(schema=PRIVATE_VALUES)]
        self._times = 0

    def add(self, columns: Mapping[str, pl.Series], kinds: Mapping[str, PrivateKind]) -> None:
        for header, kind in kinds.items():
            if header not in columns or (kind == "time" and self._times >= _MOST_TIMES):
                continue
            values = columns[header].drop_nulls().unique()
            if kind == "name":  # a cell may list a whole household
                values = values.str.replace_all(r" (?:and|na|&) |[;(]|, ", "\n").str.split("\n")
                values = values.explode().drop_nulls()
            values = values.filter(values.str.contains(_TELLING.get(kind, r"\p{L}")))
            self._times += len(values) * (kind == "time")
            keys = phrase_keys(values, self._secret).with_columns(
                column=pl.lit(header), kind=pl.lit(kind)
            )
            self._found.append(conform(keys, PRIVATE_VALUES))

    def add_writers(self, posts: pl.DataFrame) -> None:
        """Display names and street addresses. Plain handles have a check of their own."""
        authors, places = posts["author"].unique(), posts["location"].unique()
        is_chat = posts["platform"].is_in(PRIVATE_PLATFORMS).any()
        columns = {
            "author": authors if is_chat else authors.filter(authors.str.contains(r"[ .-]")),
            "location": places.filter(places.str.contains(r"[0-9].*\p{L}|\p{L}.*[0-9]")),
        }
        self.add(columns, {"author": "name", "location": "place"})

    def table(self, source: str) -> pl.DataFrame:
        found = pl.concat(self._found).unique(["key", "kind"], keep="first", maintain_order=True)
        return found.sort("key", "kind").with_columns(source=pl.lit(source))
