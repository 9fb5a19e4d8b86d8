"""Agreement beyond chance, with intervals from resampling the items.

Items and classes are codes from zero. Each annotator votes at most once on an item.
"""

import numpy as np

from mavuno.stats.bootstrap import Bootstrap, Floats, Integers, estimate, ratio
from mavuno.stats.estimate import Estimate

_NO_VARIETY = "every vote is the same"
_NO_OVERLAP = Estimate(None, reason="no item has two votes")


def _beyond_chance(observed: Floats, expected: Floats) -> Estimate:
    """One minus the ratio of observed to expected disagreement."""
    return estimate(1 - ratio(observed, np.where(expected > 1e-12, expected, np.nan)), _NO_VARIETY)


def cohen_kappa(
    first: Integers, second: Integers, items: Integers | None = None, weights: Floats | None = None
) -> Estimate:
    """Cohen (1960), for two annotators' votes. Several pairs may share an item, with `weights`."""
    if not len(first):
        return _NO_OVERLAP
    classes = int(max(first.max(), second.max())) + 1
    bootstrap = Bootstrap(np.arange(len(first)) if items is None else items)
    weights = np.ones(len(first)) if weights is None else weights
    one, other = (bootstrap.tally(votes, classes, weights)[1] for votes in (first, second))
    chance = (one * other).sum(axis=1) / one.sum(axis=1) ** 2
    differing, total = bootstrap.means(weights * (first != second), weights)
    return _beyond_chance(differing / total, 1 - chance)


def _pairable(items: Integers) -> tuple[np.ndarray, Integers, Floats]:
    """Which votes share their item with another; for those, the item and its number of votes."""
    keep = np.bincount(items)[items] > 1
    return keep, items[keep], np.bincount(items[keep])[items[keep]].astype(float)


def _dissent(items: Integers, classes: Integers, voters: Floats) -> Floats:
    """For each vote, the share of the item's other votes that differ from it."""
    cells = items.astype(np.int64) * (int(classes.max()) + 1) + classes
    _, cell, alike = np.unique(cells, return_inverse=True, return_counts=True)
    return (voters - alike[cell]) / (voters - 1)


def fleiss_kappa(items: Integers, classes: Integers) -> Estimate:
    """Fleiss (1971). Items weigh equally, also where their numbers of votes differ."""
    keep, items, voters = _pairable(items)
    if not len(items):
        return _NO_OVERLAP
    classes, bootstrap = classes[keep], Bootstrap(items)
    shares = bootstrap.tally(classes, int(classes.max()) + 1, 1 / voters)[1]
    chance = (shares**2).sum(axis=1) / shares.sum(axis=1) ** 2
    dissent, weight = bootstrap.means(_dissent(items, classes, voters) / voters, 1 / voters)
    return _beyond_chance(dissent / weight, 1 - chance)


def nominal_alpha(items: Integers, classes: Integers) -> Estimate:
    """Krippendorff's alpha (2011) for classes."""
    keep, items, voters = _pairable(items)
    if not len(items):
        return _NO_OVERLAP
    classes, bootstrap = classes[keep], Bootstrap(items)
    counts = bootstrap.tally(classes, int(classes.max()) + 1)[0]
    total = counts.sum(axis=1)
    expected = (total**2 - (counts**2).sum(axis=1)) / (total * (total - 1))
    return _beyond_chance(bootstrap.means(_dissent(items, classes, voters))[0], expected)


def interval_alpha(items: Integers, scores: Floats) -> Estimate:
    """Krippendorff's alpha (2011) for scores."""
    keep, items, voters = _pairable(items)
    if not len(items):
        return _NO_OVERLAP
    scores = (scores[keep] - scores[keep].mean()) / (np.ptp(scores[keep]) or 1)
    within = (scores - np.bincount(items, scores)[items] / voters) ** 2 * voters / (voters - 1)
    bootstrap = Bootstrap(items)
    observed, mean, square = bootstrap.means(within, scores, scores**2)
    total = bootstrap.tally(np.zeros(len(items), int), 1)[0, :, 0]
    return _beyond_chance(observed, (square - mean**2) * total / (total - 1))
