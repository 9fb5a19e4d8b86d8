"""The evaluate stage's summary."""

from mavuno.summaries.base import Summary


class EvaluateSummary(Summary):
    pass
