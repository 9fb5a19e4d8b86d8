"""The one loop that repeats a request to X, YouTube or an LLM."""

import random
from collections.abc import Callable
from threading import Event
from time import monotonic
from typing import TypeVar

from mavuno.runtime.progress import say

T = TypeVar("T")

MOST_FAULTS = 5  # in a row, for one request
_MOST_RATE_LIMITS = 12
_LONGEST_BACKOFF = 60.0
_SILENT_WAIT = 5


class Amended(Exception):
    """The request was refused, and the next attempt will be put differently."""


class PassingFault(Exception):
    """The attempt failed in a way that may pass."""


class RateLimit(PassingFault):
    """The service is busy. The limit is the account's, so every thread waits."""


class Retries:
    """Shared by the threads that call one service. Setting `stop` makes each give up."""

    def __init__(self, service: str) -> None:
        self.stop = Event()
        self._service, self._resume_at = service, 0.0

    def run(self, attempt: Callable[[], T]) -> T | None:
        """The first attempt that returns, or None on `stop`. Raises the last fault of too many."""
        faults = limits = 0
        while not self.stops_within(self._resume_at - monotonic()):
            try:
                return attempt()
            except Amended:
                continue
            except RateLimit:
                if (limits := limits + 1) > _MOST_RATE_LIMITS:
                    raise
                if self._resume_at <= monotonic():  # the service named no wait
                    self.pause(backoff(limits))
            except PassingFault:
                if (faults := faults + 1) == MOST_FAULTS:
                    raise
                self.stops_within(backoff(faults))
        return None

    def pause(self, seconds: float) -> None:
        """Hold back every thread's next attempt."""
        if seconds > _SILENT_WAIT and self._resume_at < monotonic() + _SILENT_WAIT:
            say(f"Waiting {seconds:.0f} s for {self._service}. Ctrl-C is safe: nothing is lost.")
        self._resume_at = max(self._resume_at, monotonic() + seconds)

    def stops_within(self, seconds: float) -> bool:
        return self.stop.wait(max(0, seconds))


def backoff(failures: int) -> float:
    return min(2.0 ** (failures - 1), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
