"""Clean, locate, identify language, redact, dedupe and validate."""

from mavuno.curate.summary import CurateSummary
from mavuno.runtime.stage import Stage, sections

STAGE = Stage("curate", CurateSummary, sections("curate"), vault_parts=("ledger",))
