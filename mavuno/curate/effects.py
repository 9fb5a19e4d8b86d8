"""Whose text each step removed: its rate for each language group, county and demographic."""

from collections.abc import Iterator
from statistics import NormalDist

import polars as pl

from mavuno.curate.copies import REPEATED_IDS
from mavuno.curate.decisions import Decisions
from mavuno.curate.demographics import groups_of
from mavuno.curate.filters import LANGUAGE, PLACE
from mavuno.curate.summary import FilterEffect, GroupRate
from mavuno.runtime.schemas import ATTRIBUTE, with_prefix

MISSING = "unknown"

_MOST_GROUPS = 50
_FEWEST_PEOPLE = 20
_SMALLEST_GAP = 0.05
_SMALLEST_RATIO = 1.25
_SIGNIFICANCE = 0.05

_ROWS, _REMOVED = pl.col("rows"), pl.col("removed")
_REST = _ROWS.sum() - _ROWS
_RATE, _REST_RATE = _REMOVED / _ROWS, (_REMOVED.sum() - _REMOVED) / _REST


def filter_effects(decisions: Decisions) -> list[FilterEffect]:
    if not decisions.removed_by.any():
        return []
    attributes = with_prefix(decisions.rows.collect_schema(), ATTRIBUTE)
    dimensions = [pl.col("language_group"), pl.col("county"), *map(groups_of, attributes)]
    effects = [effect for by in dimensions for effect in _effects(decisions, by)]
    return sorted(effects, key=lambda effect: decisions.steps.index(effect.step))


def _effects(decisions: Decisions, dimension: pl.Expr) -> Iterator[FilterEffect]:
    column = dimension.meta.output_name()
    group = dimension.cast(pl.String).fill_null(MISSING).cast(pl.Categorical)
    rows = decisions.rows.select(group=group).collect(engine="streaming")
    rows = rows.with_columns(by=decisions.removed_by)
    counts = rows.group_by("group", "by").len().cast({"group": pl.String})
    name = column.removeprefix(ATTRIBUTE).replace("_", " ")
    for number, step in enumerate(decisions.steps, start=1):
        reached, removed = (pl.col("by") == 0) | (pl.col("by") >= number), pl.col("by") == number
        groups = (
            counts.filter(reached)
            .group_by("group")
            .agg(rows=pl.col("len").sum(), removed=pl.col("len").filter(removed).sum())
            .sort("rows", "group", descending=[True, False])
            .head(_MOST_GROUPS)
        )
        known = groups.filter(pl.col("group") != MISSING)
        if step == REPEATED_IDS or groups.height < 2 or not known["removed"].sum():
            continue
        # A filter is meant to remove the places and languages that the recipe does not list.
        intended = {MISSING, "other"} if step == LANGUAGE else {MISSING}
        is_judged = ~pl.col("group").is_in(intended) & pl.lit((step, column) != (PLACE, "county"))
        judged = groups.filter(is_judged)
        uneven = judged.filter(_well_above_the_rest())["group"]
        if len(uneven):
            people = _by_person(rows.with_columns(_people(decisions)).filter(reached), removed)
            uneven = _beyond_chance(people.join(judged, on="group", how="semi"), uneven)
        rates = groups.with_columns(
            judged=is_judged, stands_out=pl.col("group").is_in(uneven.implode())
        )
        listed = [GroupRate(**rate) for rate in rates.iter_rows(named=True)]
        yield FilterEffect(step=step, dimension=name, groups=listed)


def _people(decisions: Decisions) -> pl.Series:
    """A number for each row's author. A row without one is taken for a person of its own."""
    person = pl.coalesce("author", "id").hash()
    return decisions.rows.select(person=person).collect(engine="streaming").to_series()


def _by_person(rows: pl.DataFrame, removed: pl.Expr) -> pl.DataFrame:
    """Each group's `rows` and `removed`, with a person's rows together weighing one."""
    shares = rows.lazy().group_by("group", "person").agg(removed=removed.mean())
    groups = shares.group_by("group").agg(pl.col("removed").sum(), rows=pl.len())
    return groups.cast({"group": pl.String}).collect(engine="streaming")


def _well_above_the_rest() -> pl.Expr:
    enough = (_ROWS >= _FEWEST_PEOPLE) & (_REST >= _FEWEST_PEOPLE)
    above = (_RATE - _REST_RATE >= _SMALLEST_GAP) & (_RATE >= _SMALLEST_RATIO * _REST_RATE)
    return enough & above


def _beyond_chance(people: pl.DataFrame, suspects: pl.Series) -> pl.Series:
    """The suspects that pass a two-proportion z-test against the rest, after Bonferroni."""
    tests = max(1, people.filter(_ROWS >= _FEWEST_PEOPLE).height)
    critical = NormalDist().inv_cdf(1 - _SIGNIFICANCE / tests / 2)
    pooled = _REMOVED.sum() / _ROWS.sum()
    error = (pooled * (1 - pooled) * (1 / _ROWS + 1 / _REST)).sqrt()
    significant = _well_above_the_rest() & (critical * error < _RATE - _REST_RATE)
    return people.filter(significant & pl.col("group").is_in(suspects.implode()))["group"]
