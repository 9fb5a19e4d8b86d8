"""The label stage's summary."""

from typing import Literal

from mavuno.recipe.tasks import TaskType
from mavuno.summaries.base import Facts, Summary


class TaskSpec(Facts):
    """A task as the later stages see it."""

    name: str
    type: TaskType
    labels: list[str] = []  # the order of class indices and of predicted scores
    median: float | None = None  # continuous tasks: where high and low are split
    ties: Literal["high", "low"] = "high"
    # What validation and test labels are: scores against `llm` or `unstated` are only agreement.
    # Rows with a fold count in cross-validated scores only when their label has this origin.
    truth: Literal["human", "survey", "llm", "unstated"] = "unstated"


class LabelSummary(Summary):
    tasks: list[TaskSpec] = []
