"""A check is one expectation with a severity. These are the ones that every suite shares."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from mavuno.recipe.expectations import columns_named
from mavuno.runtime.validation.results import Severity

if TYPE_CHECKING:
    from mavuno.recipe import Recipe

_NOT_SHOWN = ("text", "clean_text", "author", "author_id", "referenced_author")
_LONGEST_BOUND = 120

# Written apart from the redactor's patterns. With a lookaround or `$`, or with `\Z` anywhere but
# last, pandas would leave its linear-time engine for Python's, which is many times slower.
_PHONE = r"(?:^|[^0-9.,])(?:\+?25[456] ?|0)[17][0-9]{2}[ -]?[0-9]{3}[ -]?[0-9]{3}"
_PERSONAL_DATA = (
    r"https?://[A-Za-z0-9]",
    r"[A-Za-z0-9_]@[A-Za-z0-9-]{1,63}\.[A-Za-z]{2}",
    _PHONE + "[^0-9]",
    _PHONE + r"\Z",
)


@dataclass(frozen=True, eq=False)
class Check:
    title: str
    expectation: str  # Great Expectations' name, such as expect_column_values_to_be_unique
    kwargs: dict[str, Any]
    severity: Severity = "stop"
    may_be_empty: bool = False  # with no value to check it is "not checked" instead of failed
    where: pl.Expr | None = None  # the rows that it applies to
    self_evident: bool = False  # its title says what it asks for

    @property
    def columns(self) -> list[str]:
        return columns_named(self.kwargs)

    @property
    def bound(self) -> str:
        """What it asks for, in words."""
        if self.self_evident:
            return ""
        given = {name: value for name, value in self.kwargs.items() if value is not None}
        unit = " characters" if "value_lengths" in self.expectation else ""
        no = "no" if "_not_" in self.expectation else "a"
        wording = {
            "min_value": ("more than {}" if given.get("strict_min") else "at least {}") + unit,
            "max_value": ("less than {}" if given.get("strict_max") else "at most {}") + unit,
            "value": "exactly {}" + unit,
            "value_set": no + " value among {}",
            "regex": no + " match of {}",
            "regex_list": no + " match of {}",
            "mostly": "a passing share of {}",
        }
        said = [words.format(_short(given[k])) for k, words in wording.items() if k in given]
        return " and ".join(said)

    def failing_value(self) -> pl.Expr:
        """What to show of a failing row: never its raw text or its author."""
        cells = [pl.col(column).cast(pl.String) for column in self.columns]
        if "value_lengths" in self.expectation:
            return pl.format("{} characters", cells[0].str.len_chars())
        shown = [c for c, name in zip(cells, self.columns, strict=True) if name not in _NOT_SHOWN]
        if not shown:
            return pl.lit(None, pl.String)
        return pl.concat_str((cell.fill_null("empty") for cell in shown), separator=", ")


def _short(value: object) -> str:
    said = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return said if len(said) <= _LONGEST_BOUND else said[:_LONGEST_BOUND] + "…"


def has_rows() -> Check:
    return Check("The table has rows", "expect_table_row_count_to_be_between", {"min_value": 1})


def has_columns(columns: Iterable[str], exactly: bool = False) -> Check:
    kwargs = {"column_set": list(columns), "exact_match": exactly}
    return Check("The columns match the schema", "expect_table_columns_to_match_set", kwargs)


def not_null(column: str, severity: Severity = "stop") -> Check:
    kwargs = {"column": column}
    return Check(f"{column} is present", "expect_column_values_to_not_be_null", kwargs, severity)


def unique(column: str) -> Check:
    return Check(f"{column} is unique", "expect_column_values_to_be_unique", {"column": column})


def in_set(
    column: str, values: Iterable[object], severity: Severity = "stop", may_be_empty: bool = False
) -> Check:
    kwargs = {"column": column, "value_set": list(values)}
    expectation = "expect_column_values_to_be_in_set"
    return Check(f"{column} is a known value", expectation, kwargs, severity, may_be_empty)


def between(
    column: str, low: float, high: float, severity: Severity = "stop", may_be_empty: bool = False
) -> Check:
    kwargs = {"column": column, "min_value": low, "max_value": high}
    title = f"{column} is from {low:g} to {high:g}"
    return Check(
        title,
        "expect_column_values_to_be_between",
        kwargs,
        severity,
        may_be_empty,
        self_evident=True,
    )


def no_personal_data(column: str, severity: Severity = "stop") -> Check:
    kwargs = {"column": column, "regex": "|".join(_PERSONAL_DATA)}
    title = f"{column} holds no phone number, e-mail address or link"
    return Check(
        title, "expect_column_values_to_not_match_regex", kwargs, severity, self_evident=True
    )


def from_recipe(recipe: Recipe, table: str) -> list[Check]:
    """The recipe's own expectations for the raw, curated or released table."""
    checks = []
    for added in recipe.curate.expectations:
        if added.table == table:
            words = re.sub("^expect_(column_|table_)?", "", added.type).replace("_", " ")
            subject = ", ".join(columns_named(added.kwargs)) or "table"
            title = added.title or f"{subject}: expect {words}"
            equal = [pl.col(name).cast(pl.String) == value for name, value in added.where.items()]
            where = pl.all_horizontal(equal) if equal else None
            checks.append(Check(title, added.type, added.kwargs, added.severity, where=where))
    return checks
