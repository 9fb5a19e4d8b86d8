"""Which large groups to leave out of public figures, so that subtraction shows no small one."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from mavuno.stats.bootstrap import Floats, Integers, Mask

# Two decimals for this many people, who weigh fifty times the few, round those few away.
_BLURRING_PEOPLE, _BLURRING_RATIO = 200, 50


@dataclass(frozen=True)
class Partition:
    """One way to divide the rows."""

    codes: Integers  # -1 where a row has no value
    large: list[int]  # the groups that are large enough to publish, the most dispensable first


def covering_groups(
    partitions: list[Partition], persons: Integers, weights: Floats, min_group: int
) -> list[set[int]]:
    """For each partition, the large groups to withhold.

    Where the total or a published group, less the published groups inside it, leaves only a few
    people, one of those inside is withheld as well.
    """
    total = Partition(np.zeros(len(persons), int), [0])
    withheld: list[set[int]] = [set() for _ in partitions]

    def is_exposed(few: Mask, published: list[Mask]) -> bool:
        if not 0 < len(np.unique(persons[few])) < min_group:
            return False
        # The total blurs nothing: the card counts each class exactly.
        heaviest = max(published, key=lambda rows: weights[rows].sum())
        return bool(
            len(np.unique(persons[heaviest])) < _BLURRING_PEOPLE
            or weights[heaviest].sum() < _BLURRING_RATIO * weights[few].sum()
        )

    for outer, (index, inner) in product([total, *partitions], enumerate(partitions)):
        for parent, inside in _nested(outer, inner).items():
            if published := [code for code in inside if code not in withheld[index]]:
                few = (outer.codes == parent) & ~np.isin(inner.codes, [-1, *published])
                if is_exposed(few, [inner.codes == code for code in published]):
                    withheld[index].add(published[0])
    return withheld


def _nested(outer: Partition, inner: Partition) -> dict[int, list[int]]:
    """The large groups of `inner` that lie wholly inside each large group of `outer`."""
    if outer is inner:
        return {}
    parents = np.full(inner.codes.max(initial=0) + 2, -1)
    parents[inner.codes] = outer.codes  # that of any one row, which all the others must match
    parents[inner.codes[parents[inner.codes] != outer.codes]] = -1
    found: dict[int, list[int]] = {}
    for code in inner.large:
        if parents[code] in outer.large:
            found.setdefault(int(parents[code]), []).append(code)
    return found
