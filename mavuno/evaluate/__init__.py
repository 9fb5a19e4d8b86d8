"""Metrics, fairness and error analysis."""

from mavuno.evaluate.summary import EvaluateSummary
from mavuno.runtime.stage import Stage, sections

STAGE = Stage("evaluate", EvaluateSummary, sections("evaluate"))
