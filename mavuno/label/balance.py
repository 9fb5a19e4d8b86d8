"""Assigns groups into parts that each get their share of every class and attribute."""

from collections.abc import Mapping, Sequence
from itertools import islice

import polars as pl

from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.tasks import Task

_ATTRIBUTE_WEIGHT = 0.1  # against at least 1 for a class: labels come first
_SCORE_BANDS = 4


def strata(labels: pl.DataFrame, tasks: Mapping[str, Task], rows: pl.DataFrame) -> pl.DataFrame:
    """How many rows of each class and attribute value each group has, and how much that matters.

    `labels` has id, task and value; `rows` has id, group and any attributes.
    """
    own = labels.select("id", "task", "value").join(rows.select("id", "group"), on="id")
    parts = []
    for name, task in tasks.items():
        labelled = own.filter(pl.col("task") == name)
        stratum = _stratum(labelled["value"], task)
        parts.append(labelled.select("group", "task", value=stratum).explode("value"))
        parts.append(labelled.select("group", task=pl.lit(""), value="task"))
    classes = pl.concat(parts).group_by("group", "task", "value").len("count")
    total = pl.col("count").sum().over("task", "value")
    weighted = [classes.with_columns(weight=(total.max() / total).sqrt())]
    labelled = rows.join(own, on="id", how="semi")
    for column in [*with_prefix(rows.columns, ATTRIBUTE), "language_group"]:
        counted = labelled.group_by("group", task=pl.lit(f"\0{column}"), value=column).len("count")
        weighted.append(counted.with_columns(weight=_ATTRIBUTE_WEIGHT))
    key = pl.concat_str("task", pl.col("value").fill_null(""), separator="\0")
    return pl.concat(weighted).select("group", "count", "weight", stratum=key.rank("dense") - 1)


def _stratum(values: pl.Series, task: Task) -> pl.Series:
    if task.type != "continuous":
        return task.classes(values)
    band = (values.cast(pl.Float64).rank("min") - 1) * _SCORE_BANDS // max(len(values), 1)
    return band.cast(pl.String).reshape((-1, 1)).arr.to_list()


def assign_groups(
    strata: pl.DataFrame, groups: pl.DataFrame, shares: Sequence[float]
) -> pl.DataFrame:
    """Each group's `part`, as an index into `shares`.

    `groups` has group, size, order and `given_part`, for those that have no choice. From the
    largest down, each goes to the part that is furthest behind on the strata that it holds: the
    minimisation method of Pocock and Simon (1975).
    """
    queue = groups.sort(
        pl.col("given_part").is_not_null(), "size", "order", descending=True
    ).with_row_index("turn")
    held = queue.join(strata, on="group").sort("turn", "stratum")
    entries = held.select("stratum", "count", "weight").iter_rows()
    turns = held.group_by("turn", maintain_order=True).agg(
        pl.col("group").first(), pl.col("given_part").first(), pl.len()
    )
    parts = range(len(shares))
    usable = [part for part in parts if shares[part] > 0]
    owed = {stratum: [0.0] * len(shares) for stratum in held["stratum"].unique()}
    chosen = []
    for forced, length in turns.select("given_part", "len").iter_rows():
        own = list(islice(entries, length))
        need = [0.0] * len(shares)
        for stratum, count, weight in own:
            debts = owed[stratum]
            for part in parts:
                debts[part] += shares[part] * count
                need[part] += weight * count * debts[part]
        best = max(usable, key=need.__getitem__) if forced is None else forced
        for stratum, count, _ in own:
            owed[stratum][best] -= count
        chosen.append(best)
    return turns.select("group", part=pl.Series(chosen, dtype=pl.Int16))
