"""The collect stage's summary."""

from mavuno.summaries.base import Summary


class CollectSummary(Summary):
    pass
