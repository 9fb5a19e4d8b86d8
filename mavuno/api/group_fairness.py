"""Fairness of one model's scores between a privileged group and everyone else."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mavuno.errors import InputError
from mavuno.stats.bootstrap import Bootstrap, Floats, Integers
from mavuno.stats.estimate import Estimate
from mavuno.stats.fairness import GroupOutcomes, Groups
from mavuno.stats.ranking import Ranking

_FIGURES = ("delta_xauc", "disparate_impact", "fairness_violation", "adjusted_disparate_impact")
_MOST_RESAMPLES = 10_000


@dataclass(frozen=True)
class GroupFairness:
    """A figure that is undefined is None, and `reasons` says why under its name."""

    delta_xauc: float | None
    disparate_impact: float | None
    fairness_violation: float | None
    adjusted_disparate_impact: float | None
    intervals: dict[str, tuple[float | None, float | None]]  # 95%; None where resamples agree
    reasons: dict[str, str]
    privileged_size: int  # people
    protected_size: int
    left_out: int  # rows whose group is missing
    too_small_to_tell: bool  # a group has fewer than `min_group` people: do not rely on the figures


def group_fairness(
    truth: Iterable[Any],
    scores: Iterable[float],
    privileged: Iterable[Any],
    threshold: float = 0.5,
    *,
    people: Iterable[Any] | None = None,
    min_group: int = 30,
    resamples: int = 1000,
    seed: int = 0,
) -> GroupFairness:
    """ΔxAUC, disparate impact and fairness violation, with bootstrap intervals.

    `truth` and `privileged` hold booleans or 0 and 1; rows where `privileged` is missing are left
    out. A score at or above `threshold` is a positive prediction. A positive ΔxAUC, or a disparate
    impact under 1, favours the privileged group. Where someone has several rows, pass their ids
    as `people`, so that intervals resample people. Columns are matched by position, as in
    scikit-learn, and never by index.
    """
    labels, outputs = _yes_or_no("truth", truth), _numbers("scores", scores)
    sides = _yes_or_no("privileged", privileged)
    persons = np.arange(len(labels)) if people is None else _person_codes(people)
    if len({len(labels), len(outputs), len(sides), len(persons)}) > 1:
        raise InputError(
            f"The columns differ in length: truth has {len(labels)}, scores {len(outputs)} and "
            f"privileged {len(sides)}{'' if people is None else f', and people {len(persons)}'}."
        )
    if (
        not isinstance(threshold, Real)
        or np.isnan(threshold)
        or not 0 <= resamples <= _MOST_RESAMPLES
    ):
        raise InputError(f"Give a number as threshold, and 0 to {_MOST_RESAMPLES:,} resamples.")
    known = ~np.isnan(sides)
    for name, column in (("truth", labels), ("scores", outputs)):
        if len(gaps := np.flatnonzero(np.isnan(column) & known)):
            raise InputError(f"{name} is missing at position {gaps[0]}. Drop such rows first.")
    labels, outputs, sides, persons = labels[known], outputs[known], sides[known], persons[known]
    sizes = [len(np.unique(persons[sides == side])) for side in (1, 0)]
    figures = _figures(
        labels, outputs, sides, float(threshold), Bootstrap(persons, resamples, seed)
    )
    return GroupFairness(
        **{name: figure.value for name, figure in figures.items()},
        intervals={name: (figure.low, figure.high) for name, figure in figures.items()},
        reasons={name: figure.reason for name, figure in figures.items() if figure.reason},
        privileged_size=sizes[0],
        protected_size=sizes[1],
        left_out=int((~known).sum()),
        too_small_to_tell=min(sizes) < min_group,
    )


def _figures(
    labels: Floats, scores: Floats, sides: Floats, threshold: float, bootstrap: Bootstrap
) -> dict[str, Estimate]:
    if sides.all() or not sides.any():
        return dict.fromkeys(_FIGURES, Estimate(None, reason="one of the two groups has no rows"))
    each = np.eye(2, dtype=bool)
    groups = Groups(sides.astype(np.intp), np.ones(2, bool), each, each[1:], each[:1])
    outcomes = GroupOutcomes(labels == 1, scores >= threshold, groups, bootstrap)
    (gaps,) = outcomes.gaps(Ranking(labels == 1, scores, bootstrap))
    return {name: getattr(gaps, name) for name in _FIGURES}


def _column(name: str, values: Iterable[Any]) -> pd.Series:
    problem = InputError(f"{name} must be one column, such as a list or a Series.")
    if isinstance(values, str | bytes | Set | Mapping) or not isinstance(values, Iterable):
        raise problem
    if len(getattr(values, "shape", "1")) != 1:
        raise problem
    return pd.Series(np.asanyarray(values) if hasattr(values, "__array__") else list(values))


def _numbers(name: str, values: Iterable[Any]) -> Floats:
    column = _column(name, values)
    # Widened, a float32 score of 0.7 would fall below a threshold of 0.7.
    precision = column.dtype if column.dtype in (np.float16, np.float32) else np.float64
    try:
        return column.to_numpy(dtype=precision, na_value=np.nan)
    except (TypeError, ValueError):
        hint = "numbers" if name == "scores" else "True and False, as from `column == value`"
        raise InputError(f"{name} must hold {hint}.") from None


def _yes_or_no(name: str, values: Iterable[Any]) -> Floats:
    column = _numbers(name, values)
    if len(others := np.flatnonzero((column != 0) & (column != 1) & ~np.isnan(column))):
        raise InputError(
            f"{name} must hold booleans, or 0 and 1, but position {others[0]} is neither. Compare "
            "first, as in `column == value` or `column >= median`."
        )
    return column


def _person_codes(people: Iterable[Any]) -> Integers:
    codes = pd.factorize(_column("people", people))[0]
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes)  # each unnamed row is a person
