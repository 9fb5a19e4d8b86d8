"""The recipe's `tasks`."""

import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, FiniteFloat, model_validator

from mavuno.errors import did_you_mean
from mavuno.recipe.base import Settings
from mavuno.recipe.presets import PRESETS

VoteKind = Literal["human", "llm", "survey", "unstated"]
TaskType = Literal["single", "multi", "continuous"]

# YAML reads a bare true or false as a boolean.
Label = Annotated[str, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]


def folded(label: str) -> str:
    """A label or header without the differences that typing and spreadsheets introduce."""
    visible = unicodedata.normalize("NFKC", label).replace("\u200b", "").replace("\ufeff", "")
    plain = " ".join(visible.casefold().replace("_", " ").split())
    whole, _, fraction = plain.partition(".")
    return whole if whole.lstrip("-").isdecimal() and not fraction.strip("0") else plain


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
    labels: list[Label] = []
    """The classes. Left out, they are the preset's, or else read from the votes."""
    aliases: dict[Label, Label | None] = {}
    """Other spellings, each with the label that it means, or null if it means "no vote"."""
    guidelines: str = ""
    """Instructions for annotators and LLMs."""
    meanings: dict[Label, str] = {}
    """What each label means, shown under the guidelines."""
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    """The lowest and highest score of a continuous task. Left out, LLMs are asked for 0 to 1."""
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
    sources: list[str] = []
    """The sources that annotators and LLMs label. Left out: those with its columns, or all."""
    random_sample: bool = False
    """The rows with human votes were drawn at random, so they correct the LLM's class shares."""
    ties: Literal["high", "low"] = "high"
    """Which side of the median split a score on the median falls."""

    @property
    def source_columns(self) -> list[str]:
        """Every source column that holds votes on this task."""
        own = [self.column] if self.column else self.columns
        return [*own, *(voter.column for voter in self.annotators.values())]

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if given is None:
            return {}
        if not isinstance(given, dict):
            return given
        if given.get("columns"):
            given = {"type": "multi", "labels": given["columns"], **given}
        if given.get("range"):
            given = {"type": "continuous", **given}
        if preset := PRESETS.get(str(given.get("preset"))):
            given = {"labels": list(preset.labels), "guidelines": preset.guidelines, **given}
            kept = given["labels"] if isinstance(given["labels"], list) else []
            meanings = {name: text for name, (text, _) in preset.labels.items() if name in kept}
            aliases = {
                a: name for a, name in preset.aliases.items() if name in kept and a not in kept
            }
            for key, supplied in (("meanings", meanings), ("aliases", aliases)):
                if isinstance(own := given.get(key, {}), dict):
                    given[key] = supplied | own
        return given

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.column and self.columns:
            raise ValueError("give `column` or `columns`, not both")
        if self.columns and self.type != "multi":
            raise ValueError("`columns` are for `type: multi`; use `annotators` for several voters")
        if self.type == "continuous" and self.labels:
            raise ValueError("a continuous task has a `range`, and no labels or preset")
        if self.range and (self.type != "continuous" or self.range[0] >= self.range[1]):
            raise ValueError("`range` is [lowest, highest], for `type: continuous`")
        return self

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        known = {folded(label): label for label in self.labels}
        if len(known) < len(self.labels) or "" in known:
            raise ValueError("`labels` must not be blank, or differ only in case or spacing")
        if not known:
            return self
        for label in [*filter(None, self.aliases.values()), *self.meanings]:
            if folded(label) not in known:
                raise ValueError(f"{label!r} is not a label. {did_you_mean(label, self.labels)}")
        for alias, meant in self.aliases.items():
            if folded(alias) in known and folded(alias) != folded(meant or ""):
                raise ValueError(f"{alias!r} is a label, so it cannot be an alias of another")
        return self
