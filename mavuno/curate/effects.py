"""Whose text each step removed: its rate for each language group, county and demographic."""

from collections.abc import Iterator
from math import erfc, sqrt

import numpy as np
import polars as pl

from mavuno.curate import survey
from mavuno.curate.copies import REPEATED_IDS
from mavuno.curate.decisions import Decisions
from mavuno.curate.demographics import groups_of
from mavuno.curate.filters import LANGUAGE, PLACE
from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.summaries.curate import FilterEffect, GroupRate

MISSING = "unknown"

_MOST_GROUPS = 50
_FEWEST_UNITS = 20
_SMALLEST_GAP = 0.05
_SMALLEST_RATIO = 1.25
_SIGNIFICANCE = 0.05


def filter_effects(decisions: Decisions) -> list[FilterEffect]:
    if not decisions.removed_by.any():
        return []
    attributes = with_prefix(decisions.rows.collect_schema(), ATTRIBUTE)
    dimensions = [pl.col("language_group"), pl.col("county"), *map(groups_of, attributes)]
    effects = [effect for by in dimensions for effect in _effects(decisions, by)]
    return sorted(effects, key=lambda effect: decisions.steps.index(effect.step))


def _effects(decisions: Decisions, dimension: pl.Expr) -> Iterator[FilterEffect]:
    column = dimension.meta.output_name()
    rows = decisions.rows.select(group=dimension.cast(pl.Categorical)).collect(engine="streaming")
    counts = rows.with_columns(by=decisions.removed_by).group_by("group", "by").len()
    counts = counts.with_columns(pl.col("group").cast(pl.String).fill_null(MISSING))
    name = column.removeprefix(ATTRIBUTE).replace("_", " ")
    for number, step in enumerate(decisions.steps, start=1):
        reached = counts.filter((pl.col("by") == 0) | (pl.col("by") >= number))
        groups = reached.group_by("group").agg(
            rows=pl.col("len").sum(), removed=pl.col("len").filter(pl.col("by") == number).sum()
        )
        if step == REPEATED_IDS or groups.height < 2 or not groups["removed"].sum():
            continue
        largest = groups.sort("rows", "group", descending=[True, False]).head(_MOST_GROUPS)
        # A filter is meant to remove the places and languages that the recipe does not list.
        intended = {MISSING, "other"} if step == LANGUAGE else {MISSING}
        judged = ~largest["group"].is_in(intended) & ((step, column) != (PLACE, "county"))
        uneven = _stand_out(largest, judged.to_numpy(), _rows_per_person(decisions, step))
        rates = largest.with_columns(judged=judged, stands_out=uneven).iter_rows(named=True)
        yield FilterEffect(step=step, dimension=name, groups=[GroupRate(**rate) for rate in rates])


def _rows_per_person(decisions: Decisions, step: str) -> float:
    """Survey flags remove a person's answers together, so rows overstate the evidence."""
    if step != survey.STEP:
        return 1.0
    answers = decisions.rows.filter(kind="survey")
    return answers.select(pl.len() / pl.col("author").n_unique()).collect().item()


def _stand_out(groups: pl.DataFrame, judged: np.ndarray, rows_per_person: float) -> np.ndarray:
    """A two-proportion z-test of each group against the rest, corrected for their number."""
    rows, removed = (
        groups[name].to_numpy() * judged / rows_per_person for name in ("rows", "removed")
    )
    rest, rest_removed = rows.sum() - rows, removed.sum() - removed
    testable = (rows >= _FEWEST_UNITS) & (rest >= _FEWEST_UNITS)
    uneven = np.zeros(len(rows), bool)
    for index in np.flatnonzero(testable):
        rate, rest_rate = removed[index] / rows[index], rest_removed[index] / rest[index]
        if rate - rest_rate >= _SMALLEST_GAP and rate >= _SMALLEST_RATIO * rest_rate:
            pooled = removed.sum() / rows.sum()
            error = sqrt(pooled * (1 - pooled) * (1 / rows[index] + 1 / rest[index]))
            chance = erfc((rate - rest_rate) / error / sqrt(2))
            uneven[index] = chance * testable.sum() < _SIGNIFICANCE
    return uneven
