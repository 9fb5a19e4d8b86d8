"""Predictions lined up with the rows that they may be scored on."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.summary import ALL_LABELLED, CROSS_VALIDATION, Scope
from mavuno.recipe.sources import OFFICIAL_SPLITS
from mavuno.runtime.handover import TRIVIAL
from mavuno.runtime.schemas import HOLDOUT
from mavuno.stats.bootstrap import Floats, Mask

UNSEEN = -2  # the `fold` of an outside model that was fitted on none of the rows
ALWAYS_YES = {"continuous": "always high", "multi": "always every label"}


@dataclass(frozen=True)
class Run:
    """One model under one seed. Arrays have a row for each scored row, and a column a class."""

    scores: Floats
    predicted: Mask
    values: Floats | None  # a continuous task's predicted scores
    probabilities: bool
    unanswered: int = 0

    def where_coded(self, rows: LabelledRows) -> "Run":
        """With no answer, and NaN for a score, where a row was not coded for a label."""
        scores = np.where(rows.coded, self.scores, np.nan)
        return replace(self, scores=scores, predicted=self.predicted & rows.coded)


@dataclass(frozen=True)
class ScoredSplit:
    """The models that can be scored on one set of rows, each with a run for each seed."""

    scope: Scope
    rows: LabelledRows
    baselines: dict[str, list[Run]]
    models: dict[str, list[Run]]

    @property
    def is_held_out(self) -> bool:
        return self.scope not in (CROSS_VALIDATION, ALL_LABELLED)


def scored_splits(rows: LabelledRows, predictions: pl.DataFrame) -> list[ScoredSplit]:
    """Test, cross-validation (or all rows), further held-out splits and validation."""
    trusted = rows.where(pl.col("origin") == rows.spec.truth)
    fold, split = pl.col("fold"), pl.col("split")
    held_out = predictions.filter(fold < 0)
    # A model that was fitted on the train split cannot be blamed for a label that it never saw.
    untrained = rows.untrained if (held_out["fold"] == HOLDOUT).any() else None
    found = [_scored_split("test", trusted.where(split == "test"), held_out, untrained)]
    if trusted.frame["fold"].is_not_null().any() and (predictions["fold"] >= 0).any():
        folded = predictions.filter(fold != HOLDOUT)
        found.append(_scored_split(CROSS_VALIDATION, trusted.where(fold.is_not_null()), folded))
    elif (predictions["fold"] != HOLDOUT).any():
        found.append(_scored_split(ALL_LABELLED, trusted, predictions.filter(fold != HOLDOUT)))
    further = sorted(set(trusted.frame["split"].unique()) - set(OFFICIAL_SPLITS))
    for name in (*further, "validation"):
        found.append(_scored_split(name, trusted.where(split == name), held_out, untrained))
    return [scored_split for scored_split in found if scored_split]


def _scored_split(
    scope: Scope, rows: LabelledRows, predictions: pl.DataFrame, untrained: Mask | None = None
) -> ScoredSplit | None:
    if (rows := rows.scorable(untrained)).frame.is_empty():
        return None
    by_model = aligned(rows, predictions)
    trivial = by_model.pop(TRIVIAL, [None])[0]
    if trivial is None or np.isnan(trivial).any():
        trivial = _commonest_answer(rows)
    baselines = {TRIVIAL: [as_run(rows, trivial).where_coded(rows)]}
    if name := ALWAYS_YES.get(rows.spec.type):
        always = as_run(rows, np.ones_like(trivial)).where_coded(rows)
        if not np.array_equal(always.predicted, baselines[TRIVIAL][0].predicted):
            baselines[name] = [replace(always, values=None)]
    models = {
        model: [_completed(rows, scores, trivial) for scores in seeds]
        for model, seeds in by_model.items()
        if all(2 * np.isnan(scores[:, 0]).sum() <= len(scores) for scores in seeds)
    }
    return ScoredSplit(scope, rows, baselines, models)


def aligned(rows: LabelledRows, predictions: pl.DataFrame) -> dict[str, list[Floats]]:
    """Each model's scores under each seed, in the rows' order, with NaN where it gave none."""
    positions = rows.frame.select("id").with_row_index("position")
    matched = predictions.drop_nulls("scores").join(positions, on="id", maintain_order="left")
    models = matched["model"].unique(maintain_order=True)
    by_model: dict[str, list[Floats]] = {model: [] for model in models}
    runs = matched.partition_by("model", "seed")
    for run in sorted(runs, key=lambda run: run["seed"][0]):
        given = run["scores"].list.to_array(len(run["scores"][0])).to_numpy()
        scores = np.full((rows.frame.height, given.shape[1]), np.nan)
        scores[run["position"].to_numpy()] = given
        scores[~np.isfinite(scores).all(axis=1)] = np.nan
        by_model[run["model"][0]].append(scores)
    return by_model


def _commonest_answer(rows: LabelledRows) -> Floats:
    shares = rows.shares
    answer = [rows.values.mean(), shares[1]] if rows.spec.type == "continuous" else shares
    return np.tile(answer, (rows.frame.height, 1))


def _completed(rows: LabelledRows, scores: Floats, trivial: Floats) -> Run:
    # Leaving unanswered rows out would reward a model for skipping the hard ones.
    missing = np.isnan(scores[:, 0])
    stated = as_run(rows, scores[~missing]).probabilities
    filled = as_run(rows, np.where(missing[:, None], trivial[:, : scores.shape[1]], scores))
    return replace(filled.where_coded(rows), probabilities=stated, unanswered=int(missing.sum()))


def as_run(rows: LabelledRows, scores: Floats) -> Run:
    """Read scores as the predictions table defines them. A lone value is split at the median."""
    if rows.spec.type == "continuous":
        last, stated = scores[:, -1], scores.shape[1] == 2
        high = rows.spec.decide(last) if stated else rows.spec.is_high(last)
        both = np.column_stack([1 - last, last])
        probabilities = stated and _are_probabilities(last)
        return Run(both, np.column_stack([~high, high]), scores[:, 0], probabilities)
    if rows.spec.type == "multi":
        scores = scores * rows.coded.any(axis=0)  # a label that no row was coded for is not judged
        return Run(scores, rows.spec.decide(scores), None, _are_probabilities(scores))
    predicted = rows.spec.decide(scores)
    sum_to_one = bool(np.allclose(scores.sum(axis=1), 1, atol=0.02))
    return Run(scores, predicted, None, sum_to_one and _are_probabilities(scores))


def _are_probabilities(scores: Floats) -> bool:
    """Between 0 and 1, and not merely labels written as 0 and 1."""
    return bool(scores.min() >= 0 and scores.max() <= 1 and ((scores > 0) & (scores < 1)).any())
