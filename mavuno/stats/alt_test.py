"""The alternative annotator test (Calderon, Reichart and Dror, 2025; arXiv 2501.10970)."""

from dataclasses import dataclass

import numpy as np

from mavuno.stats.bootstrap import Floats, Integers

FEWEST_ITEMS = 30  # for each human
_FALSE_DISCOVERY_RATE = 0.05
_EQUAL = 1e-9


@dataclass(frozen=True)
class AltTestResult:
    humans: int
    winning_rate: float  # the share of humans whom the LLM beats; it passes at one half
    advantage: float  # the probability that it does at least as well as a human on an item


def alt_test(
    items: Integers, humans: Integers, votes: Floats, llm: Floats, epsilon: float, scores: bool
) -> AltTestResult | None:
    """Could the LLM stand in for a human? None when fewer than two humans have enough items.

    The arrays have one entry for each human vote; `llm` is the LLM's vote on the same item.
    Each human is left out in turn, and both are scored against the others: by accuracy or,
    for `scores`, by root mean squared error. A tie is a win for both.
    """
    from scipy.special import stdtr

    shared = np.bincount(items)[items] > 1
    items, humans, votes, llm = items[shared], humans[shared], votes[shared], llm[shared]
    tested = np.flatnonzero(np.bincount(humans) >= FEWEST_ITEMS)
    if len(tested) < 2:
        return None
    lead = _llm_lead(items, votes, llm, scores)
    count = np.bincount(humans)[tested]

    def mean(values: np.ndarray) -> Floats:
        return np.bincount(humans, values)[tested] / count

    difference = (lead < _EQUAL).astype(float) - (lead > -_EQUAL)
    variance = (mean(difference**2) - mean(difference) ** 2) / (count - 1)
    t = (mean(difference) - epsilon) / np.sqrt(np.maximum(variance, 1e-300))
    beaten = _benjamini_yekutieli(stdtr(count - 1, t))
    return AltTestResult(len(tested), beaten / len(tested), float(mean(lead > -_EQUAL).mean()))


def _llm_lead(items: Integers, votes: Floats, llm: Floats, scores: bool) -> Floats:
    """Positive where the LLM is closer than the left-out human to the item's other humans."""
    if scores:
        others = (np.bincount(items, votes)[items] - votes) / (np.bincount(items)[items] - 1)
        return np.abs(votes - others) - np.abs(llm - others)
    classes = int(max(votes.max(), llm.max())) + 1
    own, machine = (items.astype(np.int64) * classes + v.astype(np.int64) for v in (votes, llm))
    cells = np.sort(own)

    def backers(cell: Integers) -> Integers:
        return np.searchsorted(cells, cell, "right") - np.searchsorted(cells, cell, "left")

    return (backers(machine) - (llm == votes) - (backers(own) - 1)).astype(float)


def _benjamini_yekutieli(p_values: Floats) -> int:
    """How many hypotheses are rejected."""
    ranks = np.arange(1, len(p_values) + 1)
    limits = _FALSE_DISCOVERY_RATE * ranks / len(ranks) / (1 / ranks).sum()
    return int(ranks[np.sort(p_values) <= limits].max(initial=0))
