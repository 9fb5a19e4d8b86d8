"""Human and LLM votes to merged labels and splits."""

from mavuno.label.summary import LabelSummary
from mavuno.runtime.stage import Stage, sections

STAGE = Stage(
    "label", LabelSummary, sections("tasks", "label"), vault_parts=("ledger", "llm", "batches")
)
