"""A figure with its uncertainty. It imports nothing heavy, so that summaries can hold it."""

from dataclasses import dataclass

TOO_SMALL = "too small to tell"


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. An undefined value is None, and `reason` says why.

    A bound is None when resampling cannot place it: a ratio may have no upper limit, and a
    figure that is the same in every resample has no interval at all.
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def rounded(self, digits: int) -> "Estimate":
        value, low, high = (
            None if own is None else round(own, digits) + 0.0
            for own in (self.value, self.low, self.high)
        )
        return Estimate(value, low, high, self.reason)
