"""Each class's share and each scale's mean, overall and by group, county and month."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import polars.selectors as cs

from mavuno.evaluate.attributes import Factor, Factors, factor_of
from mavuno.evaluate.disclosure import Partition, covering_groups
from mavuno.evaluate.exports import write_tidy
from mavuno.evaluate.populations import Population, Populations, Variable
from mavuno.evaluate.summary import OVERALL, SHARE_LIST, Share
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.runtime.listings import write_listing
from mavuno.runtime.schemas import Schema
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import conform
from mavuno.stats.bootstrap import Floats
from mavuno.stats.survey import MeanEstimator, SurveyDesign
from mavuno.tasks import Task

SHARES: Schema = {
    **dict.fromkeys(("task", "population", "label", "by", "group"), pl.String),
    **dict.fromkeys(("estimate", "low", "high", "standard_error", "uncorrected"), pl.Float64),
    "people": pl.Int64,
    "rows": pl.Int64,
    "coded": pl.Int64,  # the rows of the human sample, where the estimate rests on one
    "method": pl.String,
    "weighted": pl.Boolean,
    "note": pl.String,  # why there is no estimate
    "public": pl.Boolean,
}
_FEWEST_CODED = 10  # rows of the human sample, in one group


def file_shares(context: Context, tasks: list[Task], factors: Factors) -> list[Share]:
    """Write every group's figures, and return those of the groups that may be published."""
    source, settings = Populations(context), context.recipe.evaluate
    scales = {name for s in context.recipe.sources if s.survey for name in s.survey.scales}
    own = [task for task in tasks if task.source_columns or task.name not in scales]
    parts = [pl.DataFrame(schema=SHARES)]
    for found in (*map(source.of_task, own), source.of_scales({task.name for task in own})):
        parts += [part for population in found for part in _tables(population, factors, settings)]
    table = pl.concat(parts)
    write_tidy(table, context.out, "shares")
    # The review page gets shared, so its list names the small groups without their figures.
    figures = cs.numeric() | cs.by_name("note")
    write_listing(table.with_columns(pl.when("public").then(figures)), context.out, SHARE_LIST)
    figure = pl.struct("low", "high", value="estimate", reason="note")
    public = table.filter("public").with_columns(estimate=figure)
    return [Share.model_validate(row) for row in public.iter_rows(named=True)]


def _factors(rows: pl.DataFrame, factors: Factors, settings: EvaluateSettings) -> Iterator[Factor]:
    yield Factor(OVERALL, np.zeros(rows.height, int), ["all"])
    names = [*factors.audited(rows), *settings.groups, "county", "question"]
    found = {name: factors.of(name, rows) for name in dict.fromkeys(names)}
    found.setdefault("month", factor_of("month", rows["created_at"].dt.strftime("%Y-%m"), True))
    yield from (factor for factor in found.values() if len(np.unique(factor.codes)) > 1)


def _tables(
    population: Population, factors: Factors, settings: EvaluateSettings
) -> Iterator[pl.DataFrame]:
    trusts: list[float] = []
    sampling = population.sampling
    every = list(_factors(population.rows, factors, settings))
    public: dict[bytes, dict[str, list[int]]] = {}  # most classes count the same rows
    for factor in every:
        # Rows with no value are a group too, the first, which is not reported.
        design = SurveyDesign(sampling.clusters, sampling.strata, factor.codes + 1)
        estimator = MeanEstimator(design)
        # One weight for the machine serves all groups: a small one would overfit its own.
        trusts = trusts or [estimator.trust(each.coding) for each in population.variables]
        for variable, trust in zip(population.variables, trusts, strict=True):
            weights = variable.coding.weights
            if (counted := np.packbits(weights > 0).tobytes()) not in public:
                public[counted] = _publishable(population, every, weights, settings.min_group)
            table = _sizes(population, factor, weights).join(
                _estimates(estimator, variable, trust), on="code", maintain_order="left"
            )
            table = table.with_columns(
                public=pl.col("code").is_in(public[counted][factor.name]),
                task=pl.lit(population.task),
                population=pl.lit(population.name),
                label=pl.lit(variable.label, pl.String),
                by=pl.lit(factor.name),
                method=pl.lit(variable.method),
                weighted=sampling.weighted,
            )
            yield conform(table, SHARES)


def _sizes(population: Population, factor: Factor, weights: Floats) -> pl.DataFrame:
    """The groups in their own order, or else by size."""
    rows = population.rows.select("person", code=factor.codes).filter(weights > 0)
    sizes = rows.group_by("code").agg(people=pl.col("person").n_unique(), rows=pl.len())
    sizes = sizes.filter(pl.col("code") >= 0).sort("code")
    sizes = sizes.with_columns(
        group=pl.Series(factor.levels, dtype=pl.String).gather(sizes["code"])
    )
    return sizes if factor.ordered else sizes.sort("people", descending=True, maintain_order=True)


def _estimates(estimator: MeanEstimator, variable: Variable, trust: float) -> pl.DataFrame:
    shares = variable.label is not None
    table = pl.DataFrame(vars(estimator.means(variable.coding, trust, shares=shares)))
    if variable.uncorrected:
        raw = estimator.means(variable.uncorrected, shares=shares).value
        table = table.with_columns(uncorrected=raw)
    table = table.rename({"value": "estimate"}).fill_nan(None).select(pl.all().round(12))
    if variable.coding.sampled.any():
        enough = pl.col("coded") >= _FEWEST_CODED
        table = table.with_columns(
            pl.when(enough).then(pl.col("estimate", "low", "high", "standard_error")),
            note=pl.when(~enough).then(pl.lit("too few rows coded at random")),
        )
    else:
        table = table.drop("coded")
    return table.with_columns(code=pl.int_range(pl.len()) - 1)


def _publishable(
    population: Population, factors: list[Factor], weights: Floats, min_group: int
) -> dict[str, list[int]]:
    """Each factor's large groups, bar those that would give a small one away by subtraction."""
    counted, partitions = weights > 0, []
    for factor in factors:
        large = _sizes(population, factor, weights).filter(pl.col("people") >= min_group)
        codes = large.sort("people", "group")["code"].to_list()
        partitions.append(Partition(factor.codes[counted], codes))
    persons = population.rows["person"].to_numpy()[counted]
    withheld = covering_groups(partitions, persons, weights[counted], min_group)
    return {
        factor.name: [code for code in partition.large if code not in hidden]
        for factor, partition, hidden in zip(factors, partitions, withheld, strict=True)
    }
