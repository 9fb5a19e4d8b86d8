"""The curate stage's summary."""

from mavuno.summaries.base import Summary


class CurateSummary(Summary):
    pass
