"""A figure with its uncertainty. It imports nothing heavy, so that summaries can hold it."""

from dataclasses import dataclass

TOO_SMALL = "too small to tell"
WITHHELD = "withheld"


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


def number(value: float, digits: int = 3) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def shown(figure: Estimate, digits: int = 3) -> str:
    """A figure with its interval, or the reason why there is none."""
    if figure.value is None:
        return f"{'undefined: ' * (figure.reason not in (TOO_SMALL, WITHHELD))}{figure.reason}"
    if figure.low is None:
        return number(figure.value, digits)
    high = "no limit" if figure.high is None else number(figure.high, digits)
    return f"{number(figure.value, digits)} [{number(figure.low, digits)}, {high}]"
