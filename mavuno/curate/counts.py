"""Counts over the kept rows, for the summary."""

import polars as pl

from mavuno.curate.demographics import groups_of
from mavuno.curate.finish import HUMAN, OURS
from mavuno.curate.summary import FlagAgreement, Reason
from mavuno.runtime.schemas import ATTRIBUTE, TAXONOMY, with_prefix
from mavuno.stats.agreement import cohen_kappa
from mavuno.tasks import Task

_MOST_VALUES = 60


def value_counts(rows: pl.LazyFrame, values: pl.Expr) -> dict[str, int]:
    """The commonest values. The rest are summed, so the total is right."""
    counts = rows.group_by(value=values).len().drop_nulls().collect(engine="streaming")
    ranked = counts.sort("len", "value", descending=[True, False])
    rest = int(ranked["len"][_MOST_VALUES:].sum())
    return dict(ranked.head(_MOST_VALUES).iter_rows()) | ({"rarer values": rest} if rest else {})


def totals(rows: pl.LazyFrame, prefix: str) -> dict[str, tuple[int, int]]:
    """For each column of counts: the rows where it is above zero, and its sum."""
    columns = with_prefix(rows.collect_schema(), prefix)
    sums = rows.select(
        (pl.col(columns) > 0).sum().name.suffix(" rows"), pl.col(columns).cast(pl.Int64).sum()
    )
    found = sums.collect(engine="streaming").row(0, named=True)
    return {c.removeprefix(prefix): (found[f"{c} rows"], found[c]) for c in columns}


def people_by_attribute(rows: pl.LazyFrame) -> dict[str, dict[str, int]]:
    attributes = with_prefix(rows.collect_schema(), ATTRIBUTE)
    if not attributes:
        return {}
    answered = rows.filter(pl.any_horizontal(pl.col(attributes).is_not_null()))
    people = answered.select(*attributes, person=pl.coalesce("author", "id")).unique().collect()
    return {
        column.removeprefix(ATTRIBUTE): value_counts(
            people.lazy(), groups_of(column).fill_null("missing or refused")
        )
        for column in attributes
    }


def votes_by_class(votes: pl.DataFrame, tasks: dict[str, Task]) -> dict[str, dict[str, int]]:
    counts = {}
    for name, task in tasks.items():
        cast = votes.lazy().filter(task=name).select("value")
        if task.type == "multi":
            cast = cast.select(pl.col("value").str.json_decode(pl.List(pl.String)).explode())
        if task.type != "continuous" and (classes := value_counts(cast, pl.col("value"))):
            counts[name] = classes
    return counts


def reasons(made: pl.DataFrame, steps: list[str]) -> list[Reason]:
    counted = made.group_by("step", "action", "reason", "spared_from").agg(rows=pl.len())
    place = {step: index for index, step in enumerate(steps)}
    found = [Reason(**reason) for reason in counted.iter_rows(named=True)]
    return sorted(found, key=lambda r: (place.get(r.step, len(place)), -r.rows, r.reason, r.step))


def flag_agreement(rows: pl.LazyFrame) -> list[FlagAgreement]:
    agreements = []
    for column in with_prefix(rows.collect_schema(), HUMAN):
        name = column.removeprefix(HUMAN)
        flags = rows.select(human=pl.col(column) > 0, ours=pl.col(OURS + name) > 0).drop_nulls()
        human, ours = (flag.cast(pl.Int64).to_numpy() for flag in flags.collect())
        if len(human):
            agreement = FlagAgreement(
                category=name.removeprefix(TAXONOMY),
                rows=len(human),
                human=human.sum(),
                ours=ours.sum(),
                both=(human & ours).sum(),
                kappa=cohen_kappa(human, ours).value,
            )
            agreements.append(agreement)
    return agreements
