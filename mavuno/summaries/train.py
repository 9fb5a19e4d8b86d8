"""The train stage's summary."""

from mavuno.summaries.base import Summary


class TrainSummary(Summary):
    pass
