"""The ways a task's rows are divided for the audit: attributes, named groups, intersections."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import polars as pl

from mavuno.evaluate.attributes import Factor, Factors
from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.summary import Grouping, GroupSize
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.stats.bootstrap import Integers, Mask
from mavuno.stats.fairness import Groups
from mavuno.stats.permutation import combine, first_rows

MOST_GROUPS = 100  # in one grouping; the smaller ones beyond these count only in "the rest"
_SMALL_GROUPS_NAMED = 50
Kind = Literal["attribute", "named", "intersection"]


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


def divisions(rows: LabelledRows, factors: Factors, settings: EvaluateSettings) -> list[Division]:
    crossing = settings.intersections
    wanted: list[tuple[tuple[str, ...], Kind]] = [
        ((name,), "attribute") for name in factors.audited(rows) if name not in settings.groups
    ]
    wanted += [((name,), "named") for name in settings.groups]
    if crossing:
        if crossing.base not in [names[0] for names, _ in wanted]:
            wanted.append(((crossing.base,), "attribute"))
        for size in range(1, len(crossing.others) + 1):
            chosen = combinations(crossing.others, size)
            wanted += [((crossing.base, *others), "intersection") for others in chosen]
    coded = {name: factors.of(name, rows) for name in {n for names, _ in wanted for n in names}}
    persons = combine(rows.persons)
    found = []
    for names, kind in wanted:
        division = _divide([coded[name] for name in names], kind, persons, settings.min_group)
        if crossing and names[0] == crossing.base:
            division.grouping.depth = len(names)
        if division.grouping.people:
            found.append(division)
    return found


def _divide(factors: list[Factor], kind: Kind, persons: Integers, min_group: int) -> Division:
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
    grouping = Grouping(
        name=" × ".join(factor.name for factor in factors),
        kind=kind,
        people=population,
        left_out=int(persons.max()) + 1 - population,
        groups=[size_of(cell) for cell in shown],
        too_small=len(small),
        small_groups=[size_of(cell) for cell in small[:_SMALL_GROUPS_NAMED]],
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
