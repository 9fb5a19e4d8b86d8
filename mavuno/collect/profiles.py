"""A column in brief, from all of its rows in bounded memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from mavuno.io.files.rows import Rows
from mavuno.text.column_headers import PrivateKind, private_kind
from mavuno.text.column_values import Content, content_of, is_missing

_MOST_VALUES = 400  # more than a task may have classes, so that theirs are all counted


@dataclass(frozen=True)
class Profile:
    header: str
    wording: str  # the question behind the header, where the file or its form gives one
    counts: Mapping[str, int]  # every value's rows, or a sample of values from all over the file

    @cached_property
    def answers(self) -> dict[str, int]:
        return {value: n for value, n in self.counts.items() if not is_missing(value)}

    @cached_property
    def content(self) -> Content:
        return content_of(self.answers)

    @cached_property
    def private(self) -> PrivateKind | None:
        """The personal detail that its header names, or else that its values are."""
        by_values: dict[Content, PrivateKind] = {
            "name": "name", "contact": "contact", "place": "place", "time": "time",
        }  # fmt: skip
        return private_kind(self.header, self.wording) or by_values.get(self.content)

    @property
    def values(self) -> pl.Series:
        return pl.Series(self.header, list(self.counts), pl.String)


def profile_columns(batches: Iterable[Rows]) -> dict[str, Profile]:
    """The values with the lowest hashes are kept, so the order of the rows does not matter."""
    kept: dict[str, pl.DataFrame] = {}
    wording: dict[str, str] = {}
    for rows in batches:
        wording |= rows.wording
        for column in rows.cells:
            counts = column.drop_nulls().cast(pl.String).rename("value").value_counts()
            if column.name in kept:
                counts = pl.concat([kept[column.name], counts]).group_by("value").sum()
            kept[column.name] = counts[counts["value"].hash().arg_sort().head(_MOST_VALUES)]
    return {
        header: Profile(header, wording.get(header, ""), dict(counts.iter_rows()))
        for header, counts in kept.items()
    }
