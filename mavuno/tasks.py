"""A task: its labels, how votes and labels are encoded, and how scores become answers."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import FiniteFloat, model_validator

from mavuno.errors import InputError, did_you_mean
from mavuno.settings import Derived, Label, OneOrMore, Settings
from mavuno.text.cells import BLANKS, NO_LABELS, NUMBER, YES, folded, label_parts
from mavuno.text.label_presets import PRESETS

if TYPE_CHECKING:  # a recipe is validated without loading these
    import numpy as np
    import polars as pl

VoteKind = Literal["human", "llm", "survey", "unstated"]
TaskType = Literal["single", "multi", "continuous"]

VALUE, HIGH = 0, 1  # the columns of a continuous task's matrix

_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_HARM = re.compile(
    r"\b(?:hate|hateful|hatespeech|abus|offensi|toxic|harass|threat|insult|(?:cyber)?bully"
    r"|racis|sexis|misogyn|tribalis|profan|obscen|incit|chuki|matusi|uchochezi)"
)
_DENIAL = re.compile(r"\b(?:no|not|non|neither|without|counter|anti|si|sio|siyo|hakuna|bila)\b")


class NotAValue(ValueError):
    """The part of a vote that its task does not allow."""


class Voter(Settings):
    """One annotator's column in the sources."""

    column: str
    """The header, or a JSON line's key."""
    by: VoteKind = "unstated"
    """Who voted."""
    annotator_column: str | Literal[False] | None = None
    """The column that names each row's voter. `false` says that one person cast every vote."""


class Task(Settings):
    """One thing to label."""

    type: TaskType = "single"
    """One label, several labels, or a score."""
    preset: Literal["sentiment", "emotion"] | None = None
    """Supplies labels, aliases and guidelines."""
    labels: list[Label] = []
    """The classes. Left out, they are the preset's, or else read from the votes."""
    aliases: dict[Label, Label | None] = {}
    """Other spellings, each with the label that it means, or null if it means "no vote". To
    rename or merge labels, make each old name an alias of the new one."""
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
    counts: list[str] = []
    """One source column per label, with the number of annotators who chose it."""
    by: VoteKind = "unstated"
    """Who made the labels in `column`, `columns` or `counts`."""
    annotators: dict[str, Voter] = {}
    """Several annotators' source columns, by annotator."""
    question: str | None = None
    """In a survey, the open question whose answers this task labels."""
    sources: list[str] = []
    """The sources that annotators and LLMs label. Left out: those with its columns, or all."""
    random_sample: bool = False
    """The rows with human votes were drawn at random, so they correct the LLM's class shares."""
    harmful: OneOrMore[Label] | None = None
    """The class, or classes, that it hurts to be given wrongly, such as hate. The fairness audit
    leads with it, and the card warns of it. Left out, it is any class whose name says so."""
    ties: Literal["high", "low"] = "high"
    """Which half of the median split a score on the median falls."""

    name: Derived[str] = ""
    range_binds_people: Derived[bool] = True  # an assumed range binds LLMs only
    median: Derived[float | None] = None  # where a continuous task's high and low are split
    # What validation and test labels are: scores against `llm` or `unstated` are only agreement.
    # Rows with a fold count in cross-validated scores only when their label has this origin.
    truth: Derived[VoteKind] = "unstated"

    @property
    def source_columns(self) -> list[str]:
        """Every source column that holds votes on this task."""
        own = [self.column] if self.column else self.columns or self.counts
        return [*own, *(voter.column for voter in self.annotators.values())]

    @property
    def harmful_labels(self) -> list[str]:
        """Those that the recipe names; else those, or the yes of a task, named after a harm."""
        if self.harmful is not None:
            return [label for label in self.labels if folded(label) in map(folded, self.harmful)]
        names = {label: folded(label) for label in self.labels}
        if len(names) == 2 and _HARM.search(folded(self.name)):
            yes = [label for label in names if names[label] in YES]
            names |= dict.fromkeys(yes, folded(self.name).partition("(")[0])
        return [label for label, n in names.items() if _HARM.search(n) and not _DENIAL.search(n)]

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if given is None:
            return {}
        if not isinstance(given, dict):
            return given
        if given.get("columns"):
            given = {"type": "multi", "labels": given["columns"], **given}
        if given.get("counts"):
            given = {"labels": given["counts"], **given}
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
        if self.counts and (self.column or self.type != "single"):
            raise ValueError("`counts` are for `type: single`, and take the place of `column`")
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
        if not known or self.name:  # labels read from votes may lack one that an alias names
            return self
        for label in [*filter(None, self.aliases.values()), *self.meanings, *(self.harmful or [])]:
            if folded(label) not in known:
                raise ValueError(f"{label!r} is not a label. {did_you_mean(label, self.labels)}")
        for alias, meant in self.aliases.items():
            if folded(alias) in known and folded(alias) != folded(meant or ""):
                raise ValueError(f"{alias!r} is a label, so it cannot be an alias of another")
        return self

    def settled(self, name: str, **found: Any) -> Self:
        """This task under its name, with what the votes showed about it."""
        return self.model_copy(update={"name": name, **found})

    def require_choices(self) -> None:
        """Stop unless there is something for a voter to choose from."""
        if self.type != "continuous" and not self.labels:
            raise InputError(
                f"tasks.{self.name} has no classes to choose from. List its `labels`, or name a "
                "`preset`."
            )
        if self.type == "continuous" and not self.range:
            raise InputError(
                f"tasks.{self.name} has scores outside 0 to 1. Give its `range`, such as [1, 5]."
            )

    def spellings(self) -> dict[str, str | None]:
        """Each folded spelling with the label that it means, or None for "no vote"."""
        own: dict[str, str | None] = {folded(label): label for label in self.labels}
        aliases: dict[str, str | None] = dict.fromkeys(BLANKS)
        if self.type == "multi":
            aliases[NO_LABELS] = None
        if len(columns := self.columns or self.counts) == len(self.labels):
            aliases |= dict(zip(map(folded, columns), self.labels, strict=True))
        for alias, label in self.aliases.items():
            aliases[folded(alias)] = label and own.get(folded(label), label)
        return aliases | own

    def read(self, typed: str, by_llm: bool = False) -> str | None:
        """A vote's canonical value, or None for a blank. Raises NotAValue."""
        key, spellings = folded(typed), self.spellings()
        if key != NO_LABELS and spellings.get(key, "") is None:
            return None
        if self.type == "continuous":
            bounds = self.range if by_llm or self.range_binds_people else None
            return repr(_score(spellings.get(key) or typed, bounds))
        parts = [typed] if self.type == "single" or key in spellings else label_parts(typed)
        if unknown := [part for part in parts if folded(part) not in spellings]:
            raise NotAValue(unknown[0].strip())
        labels = [spellings[folded(part)] for part in parts]
        return labels[0] if self.type == "single" else encode_labels(labels, self.labels)

    def read_codebook(self, codebook: str, known: Iterable[str] = ()) -> str | None:
        """An earlier codebook in today's labels, or None if it covers them all.

        It does not cover a merged theme if another `known` codebook had more of its parts.
        """
        spellings, own = self.spellings(), set(map(folded, json.loads(codebook)))
        covered = {spellings.get(name) for name in own}
        for other in known if self.type == "multi" else ():
            names = set(map(folded, json.loads(other)))
            extended = {spellings.get(name) for name in names - own}
            renamed = {spellings.get(name) for name in own - names}
            covered -= {label for label in extended - renamed if folded(label or "") not in own}
        return None if covered >= set(self.labels) else encode_labels(covered, self.labels)

    @property
    def width(self) -> int:
        """The columns of a matrix of its labels or scores."""
        return 2 if self.type == "continuous" else len(self.labels)

    def classes(self, values: pl.Series) -> pl.Series:
        """Each canonical value of a classification task as the list of its classes."""
        import polars as pl

        if self.type == "multi":
            return values.str.json_decode(pl.List(pl.String))
        return values.to_frame().select(pl.concat_list(pl.nth(0))).to_series()

    def encode(self, values: pl.Series, codebooks: pl.Series | None = None) -> np.ndarray:
        """Canonical values as a 0/1 column for each label, or as [VALUE, HIGH].

        A null value is a row of NaN, and a label that is not in the row's codebook is a NaN cell.
        """
        import numpy as np

        if self.type == "continuous":
            numbers = values.cast(float).to_numpy()
            matrix = np.column_stack([numbers, self.is_high(numbers)])
        else:
            classes = self.classes(values)
            matrix = np.zeros((len(values), self.width))
            for index, label in enumerate(self.labels):
                matrix[:, index] = classes.list.contains(label).fill_null(False).to_numpy()
                if codebooks is not None:
                    matrix[~is_coded(codebooks, label).to_numpy(), index] = np.nan
        matrix[values.is_null().to_numpy()] = np.nan
        return matrix

    def decode(self, matrix: np.ndarray) -> pl.Series:
        """The reverse of `encode`, for rows that all have a label."""
        import polars as pl

        if self.type == "continuous":
            return pl.Series(matrix[:, VALUE].round(3)).cast(pl.String)
        if self.type == "single":
            return pl.Series(self.labels).gather(matrix.argmax(axis=1))
        return pl.Series([encode_labels(compress(self.labels, row), self.labels) for row in matrix])

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Which labels a model's scores choose: the highest, or each that reaches one half."""
        import numpy as np

        if self.type == "single":
            return scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])
        return scores >= 0.5

    def is_high(self, values: np.ndarray) -> np.ndarray:
        """The median split, under the task's rule for ties."""
        median = self.median or 0.0
        return values >= median if self.ties == "high" else values > median


def encode_labels(chosen: Iterable[str | None], labels: Iterable[str]) -> str:
    """A multi-label value: a JSON array in the task's order."""
    present = set(chosen)
    return json.dumps([label for label in labels if label in present], ensure_ascii=False)


def is_coded(codebooks: pl.Series, label: str) -> pl.Series:
    """Which votes or labels were cast when this label could be chosen."""
    lacking = [each for each in codebooks.drop_nulls().unique() if label not in json.loads(each)]
    return ~codebooks.is_in(lacking).fill_null(False)


def _score(typed: str, bounds: tuple[float, float] | None) -> float:
    text = typed.strip().replace("−", "-")
    if not NUMBER.fullmatch(text) or _MAYBE_THOUSANDS.fullmatch(text):
        raise NotAValue(text)
    score = float(text.replace(",", "."))
    if not math.isfinite(score) or (bounds and not bounds[0] <= score <= bounds[1]):
        raise NotAValue(text)
    return score
