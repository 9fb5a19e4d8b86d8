"""The ways a task's rows are divided for the audit: by who wrote them, and by whom they name."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl

from mavuno.evaluate.attributes import Factor, Factors
from mavuno.evaluate.audit_facts import ANY_GROUP, FEWEST_NAMED, Grouping, GroupingKind, GroupSize
from mavuno.evaluate.disclosure import Partition, covering_groups
from mavuno.evaluate.rows import MENTIONED, LabelledRows
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.stats.bootstrap import Integers, Mask
from mavuno.stats.fairness import Groups
from mavuno.stats.permutation import combine, first_rows

MOST_GROUPS = 100  # in one grouping; the smaller ones beyond these count only in "the rest"
_SMALL_GROUPS_NAMED = 50


@dataclass(frozen=True)
class Pair:
    """What a comparison is between."""

    group: str
    against: str
    people: int
    against_people: int
    leading: bool


@dataclass(frozen=True)
class Division:
    """A grouping, with the arrays behind it. Its `pairs` follow the rows of the groups' masks."""

    grouping: Grouping
    groups: Groups
    pairs: list[Pair]

    def among(self, chosen: Mask, persons: Integers, min_group: int) -> "Division":
        """Of the chosen rows alone, with the pairs whose groups are still large enough."""
        groups, codes = self.groups, self.groups.codes[chosen]

        def people(levels: Mask) -> int:
            return len(np.unique(persons[chosen][levels[codes]]))

        pairs = [
            replace(pair, people=people(own), against_people=people(other))
            for pair, own, other in zip(
                self.pairs, groups.privileged, groups.protected, strict=True
            )
        ]
        kept = [n for n, p in enumerate(pairs) if min(p.people, p.against_people) >= min_group]
        sides = groups.privileged[kept], groups.protected[kept]
        groups = Groups(codes, groups.population, groups.subgroups, *sides)
        return Division(self.grouping, groups, [pairs[n] for n in kept])


def divisions(rows: LabelledRows, factors: Factors, settings: EvaluateSettings) -> list[Division]:
    crossed = _crossed(settings)
    alone = [*factors.audited(rows.frame), *(names[0] for names in crossed if len(names) == 1)]
    wanted: dict[tuple[str, ...], GroupingKind] = {
        **{(name,): "attribute" for name in alone if name not in settings.groups},
        **{(name,): "named" for name in settings.groups},
        **{names: "intersection" for names in crossed if len(names) > 1},
    }
    coded = {name: factors.of(name, rows.frame) for name in {n for names in wanted for n in names}}
    persons, found = combine(rows.persons), []
    for attribute in settings.mentions:
        named = rows.frame.get_column(MENTIONED + attribute, default=None)
        if named is not None and named.count():
            found.append(_by_mention(attribute, named, persons, settings.min_group))
    for names, kind in wanted.items():
        division = _divide([coded[name] for name in names], kind, persons, settings.min_group)
        if kind == "named":
            division.grouping.attribute = settings.groups[names[0]].attribute
        if names in crossed:
            division.grouping.depth = len(names)
        if division.grouping.people:
            found.append(division)
    _withhold([own for own in found if own.grouping.kind != "mention"], persons, settings.min_group)
    return found


def _withhold(found: list[Division], persons: Integers, min_group: int) -> None:
    partitions = []
    for own in found:
        shown, codes = own.grouping.groups, own.groups.codes
        leading = {name for p in own.pairs if p.leading for name in (p.group, p.against)}
        order = sorted((g.name in leading, g.people, g.name, n) for n, g in enumerate(shown))
        known = np.where(own.groups.population[codes], codes, -1)
        partitions.append(Partition(known, [code for *_, code in order]))
    withheld = covering_groups(partitions, persons, np.ones(len(persons)), min_group)
    for own, codes_withheld in zip(found, withheld, strict=True):
        own.grouping.withheld = [own.grouping.groups[code].name for code in sorted(codes_withheld)]


def _crossed(settings: EvaluateSettings) -> list[tuple[str, ...]]:
    if not (crossing := settings.intersections):
        return []
    sizes = range(1, min(crossing.depth, len(crossing.names)) + 1)
    every = (names for size in sizes for names in combinations(crossing.names, size))
    return [names for names in every if crossing.base in (None, names[0])]


def _by_mention(attribute: str, named: pl.Series, persons: Integers, min_group: int) -> Division:
    """Texts that name any group against those that name none, and each group against the rest.

    A text may name several, so a level is a set of groups.
    """
    cells = combine(named.list.join("|").fill_null("").rank("dense").to_numpy())
    sets = named.gather(first_rows(cells))
    members = {ANY_GROUP: sets.is_not_null().to_numpy()}
    for group in sets.explode().drop_nulls().unique().sort():
        members[group] = sets.list.contains(group).fill_null(False).to_numpy()

    def people(levels: Mask) -> int:
        return int(np.count_nonzero(np.bincount(persons, levels[cells])))

    pairs = [
        Pair(group, "none" if group == ANY_GROUP else "the rest", people(own), people(~own), True)
        for group, own in members.items()
    ]
    pairs.sort(key=lambda pair: -pair.people)
    small = [pair for pair in pairs if pair.people < min_group and pair.group != ANY_GROUP]
    pairs = [pair for pair in pairs if min(pair.people, pair.against_people) >= min_group]
    grouping = Grouping(
        name=MENTIONED + attribute,
        kind="mention",
        attribute=attribute,
        people=int(persons.max()) + 1,
        left_out=0,
        groups=[GroupSize(name=pair.group, people=pair.people) for pair in pairs],
        too_small=len(small),
        small_groups=[GroupSize(name=pair.group, people=pair.people) for pair in small],
        small_names=[pair.group for pair in small],  # they say nothing of who wrote
    )
    each = np.array([members[pair.group] for pair in pairs], bool).reshape(len(pairs), len(sets))
    return Division(grouping, Groups(cells, np.ones(len(sets), bool), each, each, ~each), pairs)


def _divide(
    factors: list[Factor], kind: GroupingKind, persons: Integers, min_group: int
) -> Division:
    known = np.logical_and.reduce([factor.codes >= 0 for factor in factors])
    cells = combine(*(factor.codes[known] for factor in factors))
    levels = np.column_stack([factor.codes[known][first_rows(cells)] for factor in factors])
    sizes, rest_sizes, population = _count_people(cells, persons[known], len(levels))
    large = (sizes >= min_group) & (rest_sizes >= min_group)
    by_size = np.argsort(-sizes, kind="stable")
    shown = by_size[large[by_size]][:MOST_GROUPS]
    if all(factor.ordered for factor in factors):
        shown = np.sort(shown)

    def size_of(cell: int) -> GroupSize:
        parts = (factor.levels[level] for factor, level in zip(factors, levels[cell], strict=True))
        return GroupSize(name=" & ".join(parts), people=int(sizes[cell]))

    small = by_size[sizes[by_size] < min_group]
    listed = [size_of(cell) for cell in small[:_SMALL_GROUPS_NAMED]]
    name = " × ".join(factor.name for factor in factors)
    nameable = len(factors) == 1 and len(shown) > 0  # or else the list would be the whole sample
    grouping = Grouping(
        name=name,
        kind=kind,
        attribute=name,
        people=population,
        left_out=int(persons.max()) + 1 - population,
        groups=[size_of(cell) for cell in shown],
        too_small=len(small),
        small_groups=listed,
        small_names=[group.name for group in listed if nameable and group.people >= FEWEST_NAMED],
    )
    # The shown groups come first, then one level for all other cells, and one for missing values.
    recoded = np.full(len(levels), len(shown))
    recoded[shown] = np.arange(len(shown))
    codes = np.full(len(known), len(shown) + 1)
    codes[known] = recoded[cells]
    opposed = [0, 1] if len(levels) == len(shown) == 2 else None
    if all(factor.named for factor in factors):
        sides = [np.flatnonzero((levels[shown] == side).all(axis=1)) for side in (0, 1)]
        opposed = np.concatenate(sides).tolist()
        grouping.extremes_too_small = len(factors) > 1 and len(opposed) < 2
    return _paired(grouping, codes, rest_sizes[shown].tolist(), opposed)


def _count_people(cells: Integers, persons: Integers, count: int) -> tuple[Integers, Integers, int]:
    """People in each cell, people with a row outside it, and people in all."""
    pairs = pl.DataFrame({"cell": cells, "person": persons}).unique()
    cell, person = pairs["cell"].to_numpy(), pairs["person"].to_numpy()
    memberships = np.bincount(person)
    population = int(np.count_nonzero(memberships))
    only_here = np.bincount(cell[memberships[person] == 1], minlength=count)
    return np.bincount(cell, minlength=count), population - only_here, population


def _paired(
    grouping: Grouping, codes: Integers, rest: list[int], opposed: list[int] | None
) -> Division:
    """Each group against the rest. Where two groups are natural opposites, that pair leads."""
    shown = grouping.groups
    each = np.eye(len(shown), len(shown) + 2, dtype=bool)
    population = np.arange(len(shown) + 2) <= len(shown)
    crossed = grouping.kind == "intersection"
    pairs: list[tuple[Pair, Mask, Mask]] = []
    if opposed and len(opposed) == 2:
        first, second = (shown[index] for index in opposed)
        pair = Pair(first.name, second.name, first.people, second.people, leading=True)
        pairs.append((pair, each[opposed[0]], each[opposed[1]]))
    if crossed or not pairs:
        for group, others, mask in zip(shown, rest, each, strict=True):
            pair = Pair(group.name, "the rest", group.people, others, leading=opposed is None)
            pairs.append((pair, mask, population & ~mask))
    privileged, protected = (
        np.array([pair[side] for pair in pairs], bool).reshape(len(pairs), len(population))
        for side in (1, 2)
    )
    groups = Groups(codes, population, each, privileged, protected)
    return Division(grouping, groups, [pair for pair, _, _ in pairs])
