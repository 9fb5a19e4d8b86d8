"""Turns a vote as someone typed it into the one value that it stands for."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from mavuno.errors import InputError
from mavuno.recipe.tasks import Task, folded
from mavuno.runtime.schemas import VOTES

NO_LABELS = "none"  # how a person says that no label of a multi-label task applies
MOST_CLASSES = 200

_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "<na>"}
_SEPARATORS = re.compile(r"[,;|\n]")
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_FEWEST_VOTES_FOR_AN_LLM_CLASS = 5


class NotAValue(ValueError):
    """The part of a vote that its task does not allow."""


@dataclass(frozen=True)
class Scheme:
    """What a task accepts as a vote, with its labels and range settled."""

    name: str
    task: Task
    labels: tuple[str, ...]
    range: tuple[float, float] | None  # binds LLMs always, and others when the recipe declares it

    @classmethod
    def declared(cls, name: str, task: Task, labels: Iterable[str] = ()) -> "Scheme":
        return cls(name, task, tuple(labels or task.labels), task.range)

    @cached_property
    def _spellings(self) -> dict[str, str | None]:
        own: dict[str, str | None] = {folded(label): label for label in self.labels}
        aliases: dict[str, str | None] = dict.fromkeys(_BLANKS)
        if self.task.type == "multi":
            aliases[NO_LABELS] = None
        if len(self.task.columns) == len(self.labels):
            aliases |= dict(zip(map(folded, self.task.columns), self.labels, strict=True))
        for alias, label in self.task.aliases.items():
            aliases[folded(alias)] = label and own.get(folded(label), label)
        return aliases | own

    def require_choices(self) -> None:
        """Stop unless there is something for a voter to choose from."""
        if self.task.type != "continuous" and not self.labels:
            raise InputError(
                f"tasks.{self.name} has no classes to choose from. List its `labels`, or name a "
                "`preset`."
            )
        if self.task.type == "continuous" and not self.range:
            raise InputError(
                f"tasks.{self.name} has scores outside 0 to 1. Give its `range`, such as [1, 5]."
            )

    def read(self, typed: str, by_llm: bool = False) -> str | None:
        """The canonical value, or None for a blank. Raises NotAValue."""
        key = folded(typed)
        if key != NO_LABELS and self._spellings.get(key, "") is None:
            return None
        if self.task.type == "continuous":
            bounds = self.range if by_llm else self.task.range
            return repr(_score(self._spellings.get(key) or typed, bounds))
        if self.task.type == "single":
            return self._label(typed)
        parts = [typed] if key in self._spellings else _parts(typed)
        return encode_labels({self._label(part) for part in parts}, self.labels)

    def _label(self, typed: str) -> str | None:
        try:
            return self._spellings[folded(typed)]
        except KeyError:
            raise NotAValue(typed.strip()) from None


def encode_labels(chosen: Iterable[str | None], labels: Iterable[str]) -> str:
    """A multi-label value: a JSON array in the task's order."""
    present = set(chosen)
    return json.dumps([label for label in labels if label in present], ensure_ascii=False)


def _parts(typed: str) -> list[str]:
    try:
        listed = json.loads(typed)
    except (ValueError, RecursionError):
        listed = None
    if isinstance(listed, list):
        return [str(part) for part in listed]
    return [part.strip(" '\"") for part in _SEPARATORS.split(typed.strip().strip("[]"))]


def joined_sets(votes: pl.DataFrame, tasks: Mapping[str, Task]) -> pl.DataFrame:
    """A file's votes, with a multi-label vote that takes one row for each label as one list."""
    multi = pl.col("task").is_in([name for name, task in tasks.items() if task.type == "multi"])
    value, key = pl.col("value"), ["id", "task", "annotator", "kind"]
    is_list = value.str.contains(rf"^\[|{_SEPARATORS.pattern}")
    spread = votes.filter(multi).filter(((value.n_unique() > 1) & ~is_list.any()).over(key))
    sets = spread.group_by(key, maintain_order=True).agg(value)
    lists = pl.Series([json.dumps(parts) for parts in sets["value"].to_list()], dtype=pl.String)
    others = votes.join(sets, on=key, how="anti", maintain_order="left")
    return pl.concat([others, sets.with_columns(value=lists)])


def _score(typed: str, bounds: tuple[float, float] | None) -> float:
    text = typed.strip().replace("−", "-")
    if not _NUMBER.fullmatch(text) or _MAYBE_THOUSANDS.fullmatch(text):
        raise NotAValue(text)
    score = float(text.replace(",", "."))
    if not math.isfinite(score) or (bounds and not bounds[0] <= score <= bounds[1]):
        raise NotAValue(text)
    return score


def schemes_of(votes: pl.DataFrame, tasks: Mapping[str, Task]) -> dict[str, Scheme]:
    """Each task's scheme. What the recipe leaves out is read from the votes."""
    schemes = {}
    for name, task in tasks.items():
        own = votes.filter(pl.col("task") == name, pl.col("value").is_not_null())
        if task.type == "continuous":
            schemes[name] = Scheme(name, task, (), task.range or _usual_range(own))
        else:
            schemes[name] = Scheme.declared(name, task, task.labels or _classes(own, name, task))
    return schemes


def _usual_range(votes: pl.DataFrame) -> tuple[float, float] | None:
    """Zero to one, unless the votes are plainly on another scale."""
    trusted = votes.filter(pl.col("kind") != "llm")
    typed = (trusted if trusted.height else votes)["value"]
    scores = typed.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    outside = (~scores.is_between(0, 1)).sum()
    return (0.0, 1.0) if outside <= (0 if trusted.height else len(scores) / 10) else None


def _classes(votes: pl.DataFrame, name: str, task: Task) -> list[str]:
    """The commonest spelling of every class that was voted for."""
    aliases = {folded(alias): label for alias, label in task.aliases.items()}
    ignored = _BLANKS | ({NO_LABELS} if task.type == "multi" else set())
    spellings: dict[str, Counter[str]] = {}
    trusted = set()
    counted = votes.group_by("value", by_llm=pl.col("kind") == "llm").len()
    for value, by_llm, count in counted.iter_rows():
        for part in _parts(value) if task.type == "multi" else [value]:
            spelling = " ".join((aliases.get(folded(part), part) or "").split())
            if (key := folded(spelling)) not in ignored:
                shown = key if _NUMBER.fullmatch(key) else spelling  # 1, never a spreadsheet's 1.0
                spellings.setdefault(key, Counter())[shown] += count
                trusted.update([] if by_llm else [key])
    classes = [
        max(sorted(counts), key=counts.__getitem__)
        for key, counts in spellings.items()
        if not trusted or key in trusted or counts.total() >= _FEWEST_VOTES_FOR_AN_LLM_CLASS
    ]
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"tasks.{name}: the votes hold {len(classes):,} different labels, and at most "
            f"{MOST_CLASSES} are read from votes. Check the task's column, list its `labels`, or "
            "set `type: continuous` or `type: multi`."
        )
    return sorted(classes, key=_natural_order)


def _natural_order(label: str) -> tuple[float, str]:
    return (float(label.replace(",", ".")) if _NUMBER.fullmatch(label) else math.inf, folded(label))


def check_votes(
    votes: pl.DataFrame, schemes: Mapping[str, Scheme]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The valid votes with canonical values, and the invalid ones with the part at fault.

    Blank votes are in neither.
    """
    keys = ["task", "value", "by_llm"]
    typed = votes.filter(pl.col("task").is_in(list(schemes)), pl.col("value").is_not_null())
    typed = typed.with_columns(by_llm=pl.col("kind") == "llm")
    readings: list[tuple[str, str, bool, str | None, str | None]] = []
    for task, value, by_llm in typed.select(keys).unique().iter_rows():
        try:
            readings.append((task, value, by_llm, schemes[task].read(value, by_llm), None))
        except NotAValue as fault:
            readings.append((task, value, by_llm, None, str(fault)))
    schema = {**typed.select(keys).schema, "valid": pl.String(), "invalid": pl.String()}
    read = typed.join(pl.DataFrame(readings, schema, orient="row"), keys, maintain_order="left")
    valid, invalid = (
        read.with_columns(value=column).drop_nulls("value").select(*VOTES)
        for column in ("valid", "invalid")
    )
    return valid, invalid


def canonical_votes(votes: pl.DataFrame, tasks: Mapping[str, Task]) -> pl.DataFrame:
    """The votes in comparable form, without blank or invalid ones, which `label` reports."""
    return check_votes(votes, schemes_of(votes, tasks))[0]


def classes_of(values: pl.Series, scheme: Scheme) -> pl.Series:
    """Each canonical value of a classification task as the list of its classes."""
    if scheme.task.type == "multi":
        return values.str.json_decode(pl.List(pl.String))
    return values.to_frame().select(pl.concat_list(values.name)).to_series()
