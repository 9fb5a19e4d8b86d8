"""Class shares corrected for an LLM's errors by prediction-powered inference.

This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023): the human sample's share, moved by how far
the LLM's share in the sample is from its share everywhere else.
"""

import numpy as np

from mavuno.stats.bootstrap import Floats, Integers
from mavuno.stats.estimate import Estimate


def _deviations(values: Floats, groups: Integers) -> Floats:
    """Each group's part in the error of the mean. An author's rows are not independent."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], values - values.mean())
    return sums / len(values) * np.sqrt(len(sums) / max(len(sums) - 1, 1))


def _wilson(share: float, variance: float, groups: int, rows: int) -> Estimate:
    """Wilson's interval at the size that the variance implies, corrected for continuity.

    The usual normal interval covers rare classes too seldom.
    """
    from scipy.special import stdtrit

    z = stdtrit(max(groups - 2, 1), 0.975)
    share = min(max(share, 0.0), 1.0)
    size = share * (1 - share) / variance if variance > 1e-15 and 0 < share < 1 else groups
    pull = z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = z * np.sqrt(share * (1 - share) / size + pull / (4 * size)) / (1 + pull)
    low, high = np.clip(centre + np.array([-1, 1]) * (half + 0.5 / rows), 0, 1).round(9).tolist()
    return Estimate(round(share, 9), low, high)


def sample_share(truth: Floats, groups: Integers) -> Estimate:
    """A class's share in the human sample alone."""
    deviations = _deviations(truth, groups)
    return _wilson(float(truth.mean()), float(deviations @ deviations), len(deviations), len(truth))


def corrected_share(
    truth: Floats, predicted: Floats, groups: Integers, rest: Floats, rest_groups: Integers
) -> Estimate:
    """A class's share, from a random sample's truth and predictions, and predictions elsewhere."""
    of_truth, of_predicted = _deviations(truth, groups), _deviations(predicted, groups)
    of_rest = _deviations(rest, rest_groups)
    noise = of_predicted @ of_predicted + of_rest @ of_rest
    trust = float(np.clip(of_truth @ of_predicted / noise, 0, 1)) if noise else 0.0
    share = truth.mean() + trust * (rest.mean() - predicted.mean())
    residual = of_truth - trust * of_predicted
    # A small sample may hold none of the LLM's rarer mistakes, so one unseen mistake is assumed.
    variance = residual @ residual + trust**2 * (of_rest @ of_rest + 1 / len(truth) ** 2)
    return _wilson(float(share), float(variance), len(of_truth), len(truth))
