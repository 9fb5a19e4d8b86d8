"""Turns a vote as someone typed it into the one value that it stands for."""

import json
import math
from collections import Counter
from collections.abc import Mapping

import polars as pl

from mavuno.errors import InputError
from mavuno.runtime.schemas import VOTES
from mavuno.runtime.tables import conform
from mavuno.tasks import NotAValue, Task
from mavuno.text.cells import BLANKS, NO_LABELS, NUMBER, SEPARATORS, folded, label_parts

MOST_CLASSES = 200

_FEWEST_VOTES_FOR_AN_LLM_CLASS = 5


def joined_sets(votes: pl.DataFrame, tasks: Mapping[str, Task]) -> pl.DataFrame:
    """A file's votes, with a multi-label vote that takes one row for each label as one list."""
    multi = pl.col("task").is_in([name for name, task in tasks.items() if task.type == "multi"])
    value, key = pl.col("value"), ["id", "task", "annotator", "kind"]
    is_list = value.str.contains(rf"^\[|{SEPARATORS.pattern}")
    spread = votes.filter(multi).filter(((value.n_unique() > 1) & ~is_list.any()).over(key))
    sets = spread.group_by(key, maintain_order=True).agg(value, pl.col("codebook", "note").max())
    lists = pl.Series([json.dumps(parts) for parts in sets["value"].to_list()], dtype=pl.String)
    others = votes.join(sets, on=key, how="anti", maintain_order="left")
    return pl.concat([others, sets.with_columns(value=lists)])


def settled_tasks(votes: pl.DataFrame, tasks: Mapping[str, Task]) -> dict[str, Task]:
    """Each task, with the labels or range that the recipe leaves out read from the votes."""
    settled = {}
    for name, task in tasks.items():
        own = votes.filter(pl.col("task") == name, pl.col("value").is_not_null())
        if task.type == "continuous":
            settled[name] = task.settled(
                name, range=task.range or _usual_range(own), range_binds_people=bool(task.range)
            )
        else:
            settled[name] = task.settled(name, labels=task.labels or _classes(own, name, task))
    return settled


def _usual_range(votes: pl.DataFrame) -> tuple[float, float] | None:
    """Zero to one, unless the votes are plainly on another scale."""
    trusted = votes.filter(pl.col("kind") != "llm")
    typed = (trusted if trusted.height else votes)["value"]
    scores = typed.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    outside = (~scores.is_between(0, 1)).sum()
    return (0.0, 1.0) if outside <= (0 if trusted.height else len(scores) / 10) else None


def class_counts(task: Task, counts: Mapping[str, int]) -> Counter[str]:
    """From the counts of typed values to those of classes, each in its commonest spelling."""
    aliases = {folded(alias): label for alias, label in task.aliases.items()}
    ignored = BLANKS | ({NO_LABELS} if task.type == "multi" else set())
    spellings: dict[str, Counter[str]] = {}
    for value, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        for part in label_parts(value) if task.type == "multi" else [value]:
            spelling = " ".join((aliases.get(folded(part), part) or "").split())
            if (key := folded(spelling)) not in ignored:
                shown = key if NUMBER.fullmatch(key) else spelling  # 1, never a spreadsheet's 1.0
                spellings.setdefault(key, Counter())[shown] += count
    return Counter(
        {max(sorted(own), key=own.__getitem__): own.total() for own in spellings.values()}
    )


def _classes(votes: pl.DataFrame, name: str, task: Task) -> list[str]:
    """Every class that was voted for, bar the odd answers of LLMs that others voted beside."""
    everyones, peoples = (
        class_counts(task, dict(own["value"].value_counts().iter_rows()))
        for own in (votes, votes.filter(pl.col("kind") != "llm"))
    )
    trusted = set(map(folded, peoples))
    classes = [
        label
        for label, count in everyones.items()
        if not trusted or folded(label) in trusted or count >= _FEWEST_VOTES_FOR_AN_LLM_CLASS
    ]
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"tasks.{name}: the votes hold {len(classes):,} different labels, and at most "
            f"{MOST_CLASSES} are read from votes. Check the task's column, list its `labels`, or "
            "set `type: continuous` or `type: multi`."
        )
    return sorted(classes, key=_natural_order)


def _natural_order(label: str) -> tuple[float, str]:
    return (float(label.replace(",", ".")) if NUMBER.fullmatch(label) else math.inf, folded(label))


def check_votes(
    votes: pl.DataFrame, tasks: Mapping[str, Task], known: pl.DataFrame | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The valid votes with canonical values, and the invalid ones with the part at fault.

    Blank votes are in neither. Codebooks are put in today's labels.
    """
    keys = ["task", "value", "by_llm"]
    typed = votes.filter(pl.col("task").is_in(list(tasks)), pl.col("value").is_not_null())
    typed = with_todays_codebooks(conform(typed, VOTES), tasks, known)
    typed = typed.with_columns(by_llm=pl.col("kind") == "llm")
    readings: list[tuple[str, str, bool, str | None, str | None]] = []
    for task, value, by_llm in typed.select(keys).unique().iter_rows():
        try:
            readings.append((task, value, by_llm, tasks[task].read(value, by_llm), None))
        except NotAValue as fault:
            readings.append((task, value, by_llm, None, str(fault)))
    schema = {**typed.select(keys).schema, "valid": pl.String(), "invalid": pl.String()}
    read = typed.join(pl.DataFrame(readings, schema, orient="row"), keys, maintain_order="left")
    valid, invalid = (
        read.with_columns(value=column).drop_nulls("value").select(*VOTES)
        for column in ("valid", "invalid")
    )
    return valid, invalid


def with_todays_codebooks(
    votes: pl.DataFrame, tasks: Mapping[str, Task], known: pl.DataFrame | None = None
) -> pl.DataFrame:
    """`known` has each `task` and `codebook` that was ever offered, if these votes may not."""
    keys = ["task", "codebook"]
    stated = votes.select(keys).drop_nulls().unique()
    known = stated if known is None else known.select(keys).drop_nulls().unique()
    read = [
        tasks[task].read_codebook(codebook, known.filter(task=task)["codebook"])
        for task, codebook in stated.iter_rows()
    ]
    stated = stated.with_columns(today=pl.Series(read, dtype=pl.String))
    joined = votes.join(stated, keys, "left", maintain_order="left")
    return joined.with_columns(codebook="today").drop("today")


def canonical_votes(votes: pl.DataFrame, tasks: Mapping[str, Task]) -> pl.DataFrame:
    """The votes in comparable form, without blank or invalid ones, which `label` reports."""
    return check_votes(votes, settled_tasks(votes, tasks))[0]
