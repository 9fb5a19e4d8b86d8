"""The release stage's summary."""

from mavuno.summaries.base import Summary


class ReleaseSummary(Summary):
    pass
