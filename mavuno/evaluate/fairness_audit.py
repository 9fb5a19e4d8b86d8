"""The fairness audit: every group, class and model, under one permutation test."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from mavuno.evaluate.audit_facts import Audit, Comparison, Depth, Measure, Violation
from mavuno.evaluate.group_scores import group_scores
from mavuno.evaluate.groupings import Division
from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.runs import ScoredSplit
from mavuno.evaluate.summary import SIGNIFICANCE
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.stats.bootstrap import Bootstrap, Floats, Integers, Mask
from mavuno.stats.estimate import TOO_SMALL, Estimate
from mavuno.stats.fairness import GroupOutcomes
from mavuno.stats.permutation import Gap, MaximumTest, Permutations, combine, first_rows
from mavuno.stats.ranking import Ranking

_SCORE_BANDS = 10
_MOST_LABEL_SETS = 20  # rarer sets of labels are permuted together


@dataclass(frozen=True)
class _Question:
    """One model's answers about one class."""

    model: str
    label: str
    truth: Mask
    predicted: Mask
    ranking: Ranking


class Auditor:
    """Audits one task after another. `conclude` then says which gaps chance does not explain."""

    def __init__(self, settings: EvaluateSettings) -> None:
        self._resamples = settings.resamples
        self._min_group, self._fewest_in_class = settings.min_group, settings.min_group // 3
        self._test = MaximumTest(settings.resamples)
        self._rng = np.random.default_rng([settings.seed, 2])
        self._pending: list[tuple[list[Comparison], Measure, Floats]] = []

    def audit(
        self,
        scored_split: ScoredSplit,
        models: list[str],
        divisions: list[Division],
        bootstrap: Bootstrap,
    ) -> Audit:
        """Audit each model's first seed."""
        rows, paired = scored_split.rows, [division for division in divisions if division.pairs]
        audit = Audit(
            scope=scored_split.scope,
            people=rows.people,
            models=models,
            groupings=[division.grouping for division in divisions],
            group_scores=group_scores(scored_split, models, paired, bootstrap),
        )
        permutations = None
        for index in rows.audited:
            coded, own, compared = rows.coded[:, index], rows, paired
            if not coded.all():
                parts = (each.among(coded, rows.persons, self._min_group) for each in paired)
                own, compared = rows.where(coded), [part for part in parts if part.pairs]
            if not compared:
                continue
            if permutations is None or rows.spec.type == "multi":
                permutations = self._permutations(own, index, compared)
            truth, resamples = rows.truth[coded, index], bootstrap.of_rows(coded)
            for model in models:
                run = scored_split.models[model][0]
                ranking = Ranking(truth, run.scores[coded, index], resamples)
                predicted = run.predicted[coded, index]
                question = _Question(model, rows.labels[index], truth, predicted, ranking)
                comparisons = self._compare(question, compared, resamples, audit)
                self._enter(question, comparisons, permutations)
        return audit

    def conclude(self) -> None:
        for comparisons, measure, statistics in self._pending:
            p_values = self._test.p_values(statistics)
            for comparison, p_value, z in zip(comparisons, p_values, statistics, strict=True):
                if p_value < comparison.p_value:
                    comparison.p_value = float(p_value)
                if p_value <= SIGNIFICANCE:
                    comparison.flags[measure] = "higher" if z > 0 else "lower"

    def _permutations(
        self, rows: LabelledRows, index: int, divisions: list[Division]
    ) -> Permutations:
        groups = [division.groups for division in divisions]
        cells = combine(*(own.codes for own in groups))
        example = first_rows(cells)
        sides = (
            np.vstack([own.privileged[:, own.codes[example]] for own in groups]),
            np.vstack([own.protected[:, own.codes[example]] for own in groups]),
        )
        classes = _true_classes(rows, index)
        return Permutations(classes, cells, rows.units, sides, self._resamples, self._rng)

    def _compare(
        self, question: _Question, divisions: list[Division], bootstrap: Bootstrap, audit: Audit
    ) -> list[Comparison]:
        comparisons = []
        for division in divisions:
            outcomes = GroupOutcomes(
                question.truth,
                question.predicted,
                division.groups,
                bootstrap,
                self._fewest_in_class,
            )
            place: dict[str, Any] = {
                "grouping": division.grouping.name,
                "model": question.model,
                "label": question.label,
            }
            audit.violations.append(Violation(**place, estimate=outcomes.violation()))
            gaps = outcomes.gaps(question.ranking)
            rates = outcomes.rates("recall"), outcomes.rates("false_positive_rate")
            for pair, own, found, wrong in zip(division.pairs, gaps, *rates, strict=True):
                comparison = Comparison(**place, **vars(pair), **vars(own))
                if own.true_positive_gap.value is not None:
                    comparison.true_positive_rates = found
                if own.false_positive_gap.value is not None:
                    comparison.false_positive_rates = wrong
                comparisons.append(comparison)
        audit.comparisons += comparisons
        return comparisons

    def _enter(
        self, question: _Question, comparisons: list[Comparison], permutations: Permutations
    ) -> None:
        """Add each figure's test statistic to the audit's one maximum."""
        sides, placements = (question.truth, ~question.truth), question.ranking.placements()
        found, false_alarms = (permutations.gap(question.predicted, among) for among in sides)
        positives, negatives = (permutations.gap(placements, among) for among in sides)
        gaps: dict[Measure, Gap] = {
            "true_positive_gap": found,
            "false_positive_gap": false_alarms,
            "disparate_impact": found + false_alarms,
            "delta_xauc": positives.balanced_with(negatives),  # its first-order term
        }
        for measure, gap in gaps.items():
            tested = np.array([getattr(c, measure).reason != TOO_SMALL for c in comparisons])
            self._pending.append((comparisons, measure, self._test.add(gap, tested)))


def by_depth(audit: Audit, label: str) -> list[Depth]:
    """The intersections summed up by how many attributes they cross."""
    depths = {grouping.name: grouping.depth for grouping in audit.groupings}
    found: dict[tuple[str, int], list[Comparison]] = {}
    for own in audit.comparisons:
        if own.leading and own.label == label and (depth := depths[own.grouping]):
            found.setdefault((own.model, depth), []).append(own)

    def over(listed: list[Comparison], measure: str, total: Callable) -> Estimate:
        values = [value for own in listed if (value := getattr(own, measure).value) is not None]
        return Estimate(round(total(values), 12)) if values else Estimate(None, reason=TOO_SMALL)

    return [
        Depth(
            model=model,
            depth=depth,
            compared=len(listed),
            disparate_impact=over(listed, "disparate_impact", fmean),
            fairness_violation=over(listed, "fairness_violation", max),
        )
        for (model, depth), listed in found.items()
    ]


def _true_classes(rows: LabelledRows, index: int) -> Integers:
    """Who may be permuted with whom."""
    if rows.spec.type == "single":
        return rows.truth.argmax(axis=1)
    if rows.spec.type == "multi":
        # A row's other labels move a fair model's score for this one, and may differ by group.
        label_sets = combine(*rows.truth.T)
        rank = np.argsort(np.argsort(-np.bincount(label_sets), kind="stable"))
        return combine(rows.truth[:, index], rank[label_sets].clip(max=_MOST_LABEL_SETS))
    # Among the "high", a group may truly be higher still, and a fair model will say so.
    cuts = np.quantile(rows.values, np.linspace(0, 1, _SCORE_BANDS + 1)[1:-1])
    return combine(rows.truth[:, index], np.searchsorted(cuts, rows.values))
