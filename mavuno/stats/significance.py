"""Whether two models differ, and p-values corrected for asking many times."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from mavuno.stats.bootstrap import Floats


def t_probability(t: Floats | float, degrees: int) -> Floats:
    """The two-sided p-value of Student's t."""
    return 2 * stdtr(degrees, -np.abs(t))


def paired_t_test(first: Floats, second: Floats) -> float | None:
    """The two-sided p-value over paired folds; None unless two or more differences vary."""
    differences = (first - second)[~np.isnan(first - second)]
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return None
    t = differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences))
    return float(t_probability(t, len(differences) - 1))


def paired_bootstrap_test(differences: Floats) -> float | None:
    """Twice the share of resampled differences on the far side of zero (Koehn 2004)."""
    resampled = differences[1:][~np.isnan(differences[1:])]
    if not len(resampled) or (np.ptp(resampled) < 1e-12 and abs(resampled[0]) > 1e-12):
        return None  # one person, resampled, says nothing about the next
    beyond = min(np.count_nonzero(resampled <= 1e-12), np.count_nonzero(resampled >= -1e-12))
    return min(1.0, 2 * (int(beyond) + 1) / (len(resampled) + 1))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) step-down correction, which controls the chance of any false finding."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    largest = 0.0
    for rank, (p_value, index) in enumerate(tested):
        largest = max(largest, min(1.0, p_value * (len(tested) - rank)))
        corrected[index] = float(f"{largest:.8g}")
    return corrected
