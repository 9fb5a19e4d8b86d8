"""The rows that shares describe, with their survey design and what is known of their labels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from mavuno.evaluate.rows import PERSON, described_records, optional_table
from mavuno.evaluate.summary import ShareMethod
from mavuno.runtime.schemas import HOLDOUT, PREDICTIONS, SCALE, with_prefix
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import among, scan
from mavuno.stats.bootstrap import Floats, Integers, Mask
from mavuno.stats.permutation import combine, first_rows
from mavuno.stats.survey import Coding
from mavuno.tasks import Task

POSTS = "posts"  # the population of all rows that are not from a survey
_FEWEST_SAMPLED = 30
_FULL_COVERAGE = 0.9
_MOST_UNLABELLED = 200_000  # a random part of more stands for all of them


@dataclass(frozen=True)
class Variable:
    """A class, or a score if `label` is None."""

    label: str | None
    method: ShareMethod
    coding: Coding
    uncorrected: Coding | None = None


@dataclass(frozen=True)
class Sampling:
    weights: Floats
    clusters: Integers  # each row's
    strata: Integers  # each cluster's
    weighted: bool  # the survey gave weights


@dataclass(frozen=True)
class Population:
    task: str
    name: str
    rows: pl.DataFrame
    sampling: Sampling
    variables: list[Variable]


class Populations:
    """Each survey is a population of its own, since weights mean nothing across two."""

    def __init__(self, context: Context) -> None:
        self._context, workspace = context, context.workspace
        people = scan(workspace.folder("collect") / "respondents").collect()
        self._people = people.unique(["source", "author"], keep="first", maintain_order=True)
        self._people = self._people.with_row_index("respondent")
        answers = scan(workspace.folder("collect") / "records").filter(kind="survey")
        self._answers = answers.select("row", "source", "author").join(
            self._people.lazy().select("source", "author", "respondent"), on=["source", "author"]
        )
        self._records = (
            described_records(workspace)
            .drop("clean_text")
            .join(self._answers.select("row", "respondent"), on="row", how="left")
        )

    def of_task(self, task: Task) -> Iterator[Population]:
        """A task covers the sources and questions in which it has any label."""
        workspace, place = self._context.workspace, ["source", "question"]
        coding = scan(workspace.folder("label") / "coding").filter(task=task.name).drop("task")
        coded = self._records.join(coding, on="id").collect(engine="streaming")
        rows = coded.with_columns(stands_for=1.0)
        if coded["random"].any():
            rest = self._records.join(coding, on="id", how="anti")
            rest = rest.join(coded.lazy().select(place).unique(), place, "semi", nulls_equal=True)
            guesses = self._guesses(task)
            rows = pl.concat([rows, _thinned(rest, guesses["id"])], how="diagonal")
            rows = rows.join(guesses, on="id", how="left")
        name = pl.when(kind="survey").then("source").otherwise(pl.lit(POSTS))
        rows = rows.sort("row").with_columns(PERSON, population=name)
        asked_at_random = bool(self._context.recipe.label.llms)
        for (name,), own in rows.group_by("population", maintain_order=True):
            sampling = self._sampling(own)
            variables = list(_variables(task, own, sampling.weights, asked_at_random))
            yield Population(task.name, str(name), own, sampling, variables)

    def of_scales(self, skipped: set[str]) -> Iterator[Population]:
        """Everyone counts, even with no open answer, unless curation removed their answers."""
        scales = [
            c for c in with_prefix(self._people.columns, SCALE) if c[len(SCALE) :] not in skipped
        ]
        if not scales:
            return
        kept = self._records.drop_nulls("respondent").sort("row").unique("respondent", keep="first")
        silent = self._people.lazy().join(self._answers, on="respondent", how="anti")
        silent = silent.select("respondent", "source", kind=pl.lit("survey"))
        rows = pl.concat([kept, silent], how="diagonal").sort("respondent").collect()
        rows = rows.with_columns(person="respondent", stands_for=1.0, question=None)
        for (name,), own in rows.group_by("source", maintain_order=True):
            sampling = self._sampling(own)
            for scale in scales:
                if (values := self._people[scale].gather(own["respondent"])).count():
                    coding = Coding.complete(sampling.weights, values.to_numpy())
                    mean = Variable(None, "as labelled", coding)
                    yield Population(scale.removeprefix(SCALE), str(name), own, sampling, [mean])

    def _sampling(self, rows: pl.DataFrame) -> Sampling:
        weights = rows["stands_for"].to_numpy()
        if rows["respondent"].has_nulls():
            clusters = combine(rows["group"].to_numpy())
            return Sampling(weights, clusters, np.zeros(clusters.max() + 1, int), weighted=False)
        everyone = self._people.filter(source=rows["source"][0])
        own = np.searchsorted(everyone["respondent"].to_numpy(), rows["respondent"].to_numpy())
        strata, clusters = (
            codes.rank("dense").to_numpy()
            for codes in everyone.select(
                pl.col("stratum").fill_null(""), pl.coalesce("cluster", "author")
            )
        )
        clusters = combine(strata, clusters)  # surveys often number them afresh in each stratum
        weights = weights * everyone["weight"].fill_null(1).to_numpy()[own]
        weighted = everyone["weight"].count() > 0
        return Sampling(weights, clusters[own], strata[first_rows(clusters)], weighted)

    def _guesses(self, task: Task) -> pl.DataFrame:
        """One model's scores for rows that it never saw, labelled or not."""
        workspace = self._context.workspace
        free = optional_table(workspace, "unlabelled", PREDICTIONS).filter(task=task.name).collect()
        run = free.select("task", "model", "seed", held_out=pl.col("fold") == HOLDOUT).head(1)
        own = scan(workspace.folder("train") / "predictions")
        own = own.with_columns(held_out=pl.col("fold") == HOLDOUT)
        labelled = own.join(run.lazy(), on=run.columns).collect()
        both = pl.concat([table.select("id", model="scores") for table in (labelled, free)])
        return both.unique("id", keep="first", maintain_order=True)


def _thinned(rows: pl.LazyFrame, scored: pl.Series) -> pl.DataFrame:
    """Rows with no label, or a random part of them: that which a model scored, if there is one."""
    total = rows.select(pl.len()).collect().item()
    kept = among(rows, scored.alias("id")).collect(engine="streaming")
    if kept.is_empty():
        step = total // _MOST_UNLABELLED + 1
        kept = rows.filter(pl.col("row").hash(0) % step == 0).collect(engine="streaming")
    return kept.with_columns(stands_for=total / max(kept.height, 1))


def _matrix(rows: pl.DataFrame, name: str, task: Task) -> Floats:
    """A column of lists, with NaN for a row that has none."""
    matrix = np.full((rows.height, task.width), np.nan)
    if name in rows.columns and (given := rows[name].drop_nulls()).len():
        matrix[rows[name].is_not_null().to_numpy()] = given.list.to_array(task.width).to_numpy()
    return matrix


def _variables(
    task: Task, rows: pl.DataFrame, weights: Floats, asked_at_random: bool
) -> Iterator[Variable]:
    human, llm, model = (_matrix(rows, name, task) for name in ("human", "machine", "model"))
    drawn = rows["random"].fill_null(False).to_numpy()
    for column, label in enumerate([None] if task.type == "continuous" else task.labels):
        truth = human[:, column]
        sampled, uncoded = drawn & ~np.isnan(truth), np.isnan(truth)
        if sampled.sum() < _FEWEST_SAMPLED or not uncoded.any():
            values = np.where(uncoded, llm[:, column], truth)
            guessed = (uncoded & ~np.isnan(values)).any()
            method: ShareMethod = "LLM, uncorrected" if guessed else "as labelled"
            yield Variable(label, method, Coding.complete(weights, values))
            continue
        coding = Coding(weights, truth, sampled, np.zeros(len(truth)))
        # An LLM that voted on some rows only, for reasons unknown, may have seen odd ones.
        coverage = 0 if asked_at_random else _FULL_COVERAGE
        yield (
            _corrected(label, "LLM, corrected", coding, llm[:, column], coverage)
            or _corrected(label, "model, corrected", coding, model[:, column], 0)
            or Variable(label, "human sample", coding)
        )


def _corrected(
    label: str | None, method: ShareMethod, coding: Coding, guesses: Floats, coverage: float
) -> Variable | None:
    """Rows that have a guess stand for those that have none."""
    uncoded, guessed = np.isnan(coding.truth), ~np.isnan(guesses)

    def covered(rows: Mask) -> float:
        return coding.weights[rows & guessed].sum() / max(coding.weights[rows].sum(), 1e-300)

    if (
        min((coding.sampled & guessed).sum(), (uncoded & guessed).sum()) < _FEWEST_SAMPLED
        or covered(uncoded) <= coverage
        or covered(coding.sampled) <= 0.5
    ):
        return None
    weights = coding.weights.copy()
    for rows in (uncoded, coding.sampled):
        weights[rows] *= guessed[rows] / covered(rows)
    corrected = Coding(weights, coding.truth, coding.sampled, np.nan_to_num(guesses))
    return Variable(label, method, corrected, Coding.complete(weights, guesses))
