"""What a fairness audit found, and how its figures are coarsened for the public."""

from collections.abc import Mapping
from typing import Literal, Self

from mavuno.runtime.summary import Facts
from mavuno.stats.estimate import WITHHELD, Estimate

Measure = Literal["delta_xauc", "disparate_impact", "true_positive_gap", "false_positive_gap"]
GroupingKind = Literal["attribute", "named", "intersection", "mention"]

ANY_GROUP = "any"  # the texts that name any group of a kind
# Exact figures for two large groups that differ by three people would give those three away.
GROUP_DIGITS = 2
FEWEST_NAMED = 10  # people: a smaller group is not even named in public
MOST_AUDIT_ROWS = 500  # of comparisons, of violations and of scores by group, in one audit


def in_tens(facts: Facts, *counts: str) -> dict[str, int]:
    """Exact sizes of the large groups, taken from the total, would give a small one's."""
    return {name: (getattr(facts, name) + 5) // 10 * 10 for name in counts}


class GroupSize(Facts):
    name: str
    people: int


class Grouping(Facts):
    """One way to divide people: an attribute, a named group, an intersection, or whom they name."""

    name: str
    kind: GroupingKind
    attribute: str  # what it divides by, which for a named group is not its name
    depth: int | None = None  # among the intersections; each of their parts has 1
    people: int  # the population
    left_out: int  # people with a missing or refused value
    groups: list[GroupSize]
    too_small: int  # how many groups were too small to tell
    extremes_too_small: bool = False  # an intersection's all-privileged or all-protected cell
    small_groups: list[GroupSize] = []  # the largest of those
    small_names: list[str] = []  # those of them that may be named in public
    withheld: list[str] = []  # large groups whose figures would show a small one's by subtraction

    def public(self) -> Self:
        groups = [own.model_copy(update=in_tens(own, "people")) for own in self.groups]
        sizes = in_tens(self, "people", "left_out")
        return self.model_copy(update={"groups": groups, "small_groups": [], **sizes})


class Comparison(Facts):
    """One group, taken as privileged, against another, for one class of one model."""

    grouping: str
    group: str
    against: str
    people: int
    against_people: int
    leading: bool  # False for one cell of an intersection, which is kept only when flagged
    model: str
    label: str
    delta_xauc: Estimate
    disparate_impact: Estimate
    adjusted_disparate_impact: Estimate
    fairness_violation: Estimate
    true_positive_gap: Estimate
    false_positive_gap: Estimate
    true_positive_rates: tuple[float, float] | None = None  # the group's, then the other's
    false_positive_rates: tuple[float, float] | None = None
    p_value: float = 1.0  # its measures' smallest, corrected for the whole audit
    flags: dict[Measure, Literal["higher", "lower"]] = {}  # how the group is scored

    def public(self, withheld: bool) -> Self:
        rates = {
            name: tuple(round(r, GROUP_DIGITS) for r in pair) if pair and not withheld else None
            for name in ("true_positive_rates", "false_positive_rates")
            for pair in [getattr(self, name)]
        }
        # Unlike the rates, a figure of ranks does not add up to a total, so it is always shown.
        ranks = {"delta_xauc": self.delta_xauc.rounded(GROUP_DIGITS)}
        sizes = in_tens(self, "people", "against_people")
        return self.model_copy(update=coarse(vars(self), withheld) | rates | ranks | sizes)


class Depth(Facts):
    """The intersections of so many attributes together, for the task's main label."""

    model: str
    depth: int
    compared: int
    disparate_impact: Estimate  # their mean
    fairness_violation: Estimate  # their largest


class Flips(Facts):
    """What happens to a model's answer when a group's name is swapped for another's."""

    model: str
    attribute: str
    group: str  # or ANY_GROUP
    texts: int
    rate: Estimate  # of swaps that change the answer
    pull: Estimate  # how much more often the main label is given with the name than without


class Remedy(Facts):
    """A model that was trained on name-swapped copies. Each pair has its control's figure first."""

    model: str
    control: str
    attribute: str
    flips: tuple[float, float]
    false_positive_gaps: tuple[float, float] | None
    scores: tuple[float, float]  # of the task's first key metric
    difference: Estimate


class Violation(Facts):
    """The fairness violation over all of a grouping's groups that are large enough."""

    grouping: str
    model: str
    label: str
    estimate: Estimate


class GroupScores(Facts):
    grouping: str
    group: str
    people: int
    model: str
    metrics: dict[str, Estimate]  # F1, the error rate and, for scores, RMSE and the mean error


class Audit(Facts):
    scope: str
    people: int
    models: list[str]
    groupings: list[Grouping]
    comparisons: list[Comparison] = []
    violations: list[Violation] = []
    group_scores: list[GroupScores]
    depths: list[Depth] = []
    flips: list[Flips] = []
    remedies: list[Remedy] = []
    compared: int = 0  # these two count the comparisons that the summary has no room for as well
    flagged: int = 0

    def public(self) -> Self:
        withheld = {own.name: set(own.withheld) for own in self.groupings}
        parts = {
            "groupings": [own.public() for own in self.groupings],
            "comparisons": [
                own.public(not withheld[own.grouping].isdisjoint((own.group, own.against)))
                for own in self.comparisons
            ],
            "depths": [d.model_copy(update=coarse(vars(d))) for d in self.depths],
            "violations": [  # the worst group may be the one withheld
                own.model_copy(update=coarse(vars(own), bool(withheld[own.grouping])))
                for own in self.violations
            ],
            "group_scores": [
                own.model_copy(update={"metrics": coarse(own.metrics), **in_tens(own, "people")})
                for own in self.group_scores
                if own.group not in withheld[own.grouping]
            ],
        }
        return self.model_copy(update=parts)


def coarse(fields: Mapping[str, object], withheld: bool = False) -> dict[str, Estimate]:
    figures = ((name, own) for name, own in fields.items() if isinstance(own, Estimate))
    blank = Estimate(None, reason=WITHHELD)
    return {name: blank if withheld else own.rounded(GROUP_DIGITS) for name, own in figures}
