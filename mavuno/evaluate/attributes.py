"""Attributes and the recipe's named groups, as a code for each row."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.evaluate.rows import RECORD_ATTRIBUTES
from mavuno.io.files.numbers import parse_numbers
from mavuno.recipe.evaluate import EvaluateSettings, NamedGroup
from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.stats.bootstrap import Integers
from mavuno.text.tribes import canonical_tribe, language_family

_POST_ATTRIBUTES = ("language_group", "county")
_MOST_UNBANDED_NUMBERS = 10
_NEVER_BANDED = {"tribe", "adm1", "adm2", *RECORD_ATTRIBUTES}  # their numbers are only codes


@dataclass(frozen=True)
class Factor:
    name: str
    codes: Integers  # -1 where the value is missing or was refused
    levels: list[str]
    named: bool = False  # a named group: level 0 is its members, and 1 everyone else
    ordered: bool = False  # the levels have an order of their own


def factor_of(name: str, values: pl.Series, ordered: bool = False) -> Factor:
    distinct = values.drop_nulls().unique().sort()
    codes = values.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    return Factor(name, codes.to_numpy(), distinct.to_list(), ordered=ordered)


class Factors:
    """Checks the recipe's names against the records once, then codes any task's rows."""

    def __init__(self, records: pl.LazyFrame, settings: EvaluateSettings) -> None:
        self._settings = settings
        declared = with_prefix(records.collect_schema().names(), ATTRIBUTE)
        self._declared = [column.removeprefix(ATTRIBUTE) for column in declared]
        self._columns = {name: name for name in RECORD_ATTRIBUTES}
        self._columns |= dict(zip(self._declared, declared, strict=True))
        for name in settings.attributes or []:
            self._column(name, "evaluate.attributes")
        if crossing := settings.intersections:
            for name in set(crossing.names) - set(settings.groups):
                self._column(name, "evaluate.intersections")
        self._members = {
            name: self._values_in(group, records, f"evaluate.groups.{name}")
            for name, group in settings.groups.items()
        }

    def audited(self, rows: pl.DataFrame) -> list[str]:
        """The attributes whose every value stands against the rest."""
        names = self._settings.attributes
        if names is None:
            has_posts = (rows["kind"] != "survey").any()
            names = [*self._declared, *(_POST_ATTRIBUTES if has_posts else ())]
        return list(dict.fromkeys(names))

    def of(self, name: str, rows: pl.DataFrame) -> Factor:
        if group := self._settings.groups.get(name):
            values = rows[self._columns[group.attribute]]
            codes = values.replace_strict(self._members[name], default=-1, return_dtype=pl.Int64)
            levels = [name, group.rest or f"not {name}"]
            return Factor(name, codes.to_numpy(), levels, named=True, ordered=True)
        values = rows[self._columns[name]]
        distinct = values.drop_nulls().unique().sort()
        many = len(distinct) > _MOST_UNBANDED_NUMBERS and name not in _NEVER_BANDED
        if many and not parse_numbers(distinct).has_nulls():
            return _quartiles(name, values)
        return factor_of(name, values)

    def _column(self, name: str, place: str) -> str:
        if name not in self._columns:
            hint = did_you_mean(name, self._columns)
            raise InputError(f"{place}: the records have no attribute {name!r}. {hint}")
        return self._columns[name]

    def _values_in(self, group: NamedGroup, records: pl.LazyFrame, place: str) -> dict[str, int]:
        """0 for each value that belongs to the group, and 1 for each that does not."""
        column = pl.col(self._column(group.attribute, place))
        values = records.select(column.drop_nulls().unique().sort()).collect().to_series()
        if not group.values:
            numbers = parse_numbers(values)
            if numbers.has_nulls():
                raise InputError(
                    f"{place}: {group.attribute} has values that are not numbers, so `at_least` "
                    "and `at_most` cannot divide it. List the group's `values` instead."
                )
            low = -np.inf if group.at_least is None else group.at_least
            high = np.inf if group.at_most is None else group.at_most
            return {v: int(not low <= n <= high) for v, n in zip(values, numbers, strict=True)}
        is_tribe = group.attribute == "tribe"
        names = {v: [v, language_family(v) or v] if is_tribe else [v] for v in values}
        known = {name.casefold(): name for aliases in names.values() for name in aliases}
        wanted = {_spelling(value, known, is_tribe, place) for value in group.values}
        return {value: int(wanted.isdisjoint(aliases)) for value, aliases in names.items()}


def _spelling(value: str, known: dict[str, str], is_tribe: bool, place: str) -> str:
    if found := known.get(value.strip().casefold()):
        return found
    if is_tribe and (tribe := canonical_tribe(value)) and tribe != "Other":
        return tribe
    hint = did_you_mean(value, list(known.values())[:200])
    raise InputError(f"{place}: no record has the value {value!r}. {hint}")


def _quartiles(name: str, values: pl.Series) -> Factor:
    """Bands named by their cuts, so that no name gives away the oldest person's age."""
    numbers = parse_numbers(values).to_numpy()
    cuts = np.unique(np.nanquantile(numbers, [0.25, 0.5, 0.75], method="lower"))
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers))
    edges = [f"{cut:.10g}" for cut in cuts]
    between = [f"over {low}, up to {high}" for low, high in pairwise(edges)]
    return Factor(name, codes, [f"up to {edges[0]}", *between, f"over {edges[-1]}"], ordered=True)
