"""Baselines, neural models and semi-supervised training."""

from mavuno.runtime.stage import Stage, sections
from mavuno.train.summary import TrainSummary

STAGE = Stage("train", TrainSummary, sections("train"), vault_parts=("llm",))
