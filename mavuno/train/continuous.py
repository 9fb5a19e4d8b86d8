"""A continuous task is answered twice: with a value, and with the probability of "high"."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtr

from mavuno.tasks import HIGH, VALUE
from mavuno.train.examples import labelled


class ScoreScaler(BaseModel):
    """Where a score's training values lie, which turns either answer into the other."""

    mean: float
    spread: float
    lowest: float
    highest: float
    low_mean: float
    high_mean: float
    boundary: float  # between the low and the high values

    @classmethod
    def of(cls, target: np.ndarray) -> Self:
        known = target[labelled(target)]
        values, is_high = known[:, VALUE], known[:, HIGH] == 1
        low, high = (values[side] if side.any() else values for side in (~is_high, is_high))
        return cls(
            mean=values.mean(),
            spread=values.std() or 1.0,
            lowest=values.min(),
            highest=values.max(),
            low_mean=low.mean(),
            high_mean=high.mean(),
            boundary=(low.max() + high.min()) / 2,
        )

    def scores(self, value: np.ndarray | None, high: np.ndarray | None) -> np.ndarray:
        """Both columns, from whichever of them a model gives."""
        if high is None:
            assert value is not None
            high = ndtr((value - self.boundary) / self.spread)
        elif value is None:
            value = self.low_mean + high * (self.high_mean - self.low_mean)
        return np.column_stack([value, high])
