"""The recipe's `tasks`."""

from typing import Literal

from mavuno.recipe.base import Settings

VoteKind = Literal["human", "llm", "survey", "unstated"]
TaskType = Literal["single", "multi", "continuous"]


class Voter(Settings):
    """One annotator's column in the sources."""

    column: str
    """The header, or a JSON line's key."""
    by: VoteKind = "unstated"
    """Who voted."""


class Task(Settings):
    """One thing to label."""

    type: TaskType = "single"
    """One label, several labels, or a score."""
    preset: Literal["sentiment", "emotion"] | None = None
    """Supplies labels, aliases and guidelines."""
    labels: list[str] = []
    """The classes. Left out, they are read from the votes."""
    aliases: dict[str, str] = {}
    """Other spellings, each with the label that it means."""
    guidelines: str = ""
    """Instructions for annotators and LLMs."""
    column: str | None = None
    """The source column that holds the label."""
    columns: list[str] = []
    """For a multi-label task: one 0/1 source column per label."""
    by: VoteKind = "unstated"
    """Who made the labels in `column` or `columns`."""
    annotators: dict[str, Voter] = {}
    """Several annotators' source columns, by annotator."""
    question: str | None = None
    """In a survey, the open question whose answers this task labels."""
    ties: Literal["high", "low"] = "high"
    """Which side of the median split a score on the median falls."""
