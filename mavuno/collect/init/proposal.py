"""What a file proves about its columns, as recipe settings, and the choices that it leaves open."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain, count
from pathlib import Path
from typing import Any

from mavuno.collect.profiles import Profile
from mavuno.errors import InputError
from mavuno.text.column_headers import without_numbering

_TAKEN_NAMES = {"id", "text", "source", "split", "question", "language", "county", "author"}
_TAKEN_NAMES |= {"respondent"}
_FILLERS = {"what", "is", "are", "the", "a", "an", "of", "to", "do", "you", "your", "please"}
_FILLERS |= {"with"}
_PRIVATE = {
    "name": "names", "contact": "contact details", "place": "where people live",
    "time": "exact times", "note": "field notes", "profile": "personal details",
}  # fmt: skip
_UNUSED = {
    "empty": "empty", "number": "numbers", "link": "links", "structured": "nested data",
    "code": "ids or codes", "choices": "fixed choices",
}  # fmt: skip


class Answer(Enum):
    LEAVE_OUT = "delete this line"
    NEEDED = "there is no harmless answer"


@dataclass(frozen=True)
class Choice:
    """Stands in a recipe for a value that only the maintainer can give."""

    question: str
    options: Mapping[str, Any]  # each answer in words, with the value that it gives
    unreleased: Any = Answer.LEAVE_OUT  # the answer for a run that releases nothing


@dataclass
class Proposal:
    profiles: dict[str, Profile]
    source: dict[str, Any] = field(default_factory=dict)  # a recipe's source, without its path
    tasks: dict[str, Any] = field(default_factory=dict)
    brands: list[str] = field(default_factory=list)
    scales: dict[str, dict[str, Any]] = field(default_factory=dict)  # likely ones, to uncomment
    used: dict[str, str] = field(default_factory=dict)  # the role of each column that is read
    kind: str = "a table of texts"
    rows: int = 0
    has_splits: bool = False
    split_files: dict[Path, str | None] = field(default_factory=dict)  # where their names say
    remarks: list[str] = field(default_factory=list)

    @property
    def free(self) -> list[Profile]:
        """The columns that have no role yet and hold no personal details."""
        return [p for h, p in self.profiles.items() if h not in self.used and not p.private]

    @property
    def choices(self) -> list[Choice]:
        def within(settings: Any) -> list[Choice]:
            if isinstance(settings, dict):
                return [choice for value in settings.values() for choice in within(value)]
            return [settings] if isinstance(settings, Choice) else []

        return within(self.source) + within(self.tasks)

    def role(self, header: str) -> str:
        profile = self.profiles[header]
        why = _PRIVATE.get(profile.private or "") or _UNUSED.get(profile.content, "not understood")
        return self.used.get(header) or f"private: {why}"

    def decide(self, answer: Callable[[Choice], Any]) -> None:
        """Replace each choice with its answer."""

        def decided(settings: Any) -> Any:
            if isinstance(settings, Choice):
                return decided(answer(settings))
            if not isinstance(settings, dict):
                return settings
            values = {key: decided(value) for key, value in settings.items()}
            return {key: value for key, value in values.items() if value is not Answer.LEAVE_OUT}

        self.source, self.tasks = decided(self.source), decided(self.tasks)


def for_an_audit(choice: Choice) -> Any:
    """Consent and sharing do not matter where nothing is released. Other doubts stop it."""
    if choice.unreleased is Answer.NEEDED:
        raise InputError(f"{choice.question} The candidates are: {', '.join(choice.options)}.")
    return choice.unreleased


def key_for(header: str, taken: Collection[str], drop: str = "") -> str:
    """A name for a question or task, from its header."""
    words = [
        word for word in without_numbering(header.split("(")[0] or header).split() if word.isascii()
    ]
    name = "_".join([w for w in words if w != drop and w not in _FILLERS][:4] or words[:4])
    name = name if name[:1].isalpha() else f"q{name}"
    names = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(free for free in names if free not in taken and free not in _TAKEN_NAMES)
