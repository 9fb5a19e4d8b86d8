"""Tells a task's classes from codes for "no label" and from stray notes."""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl

from mavuno.errors import InputError
from mavuno.tasks import Task
from mavuno.text.cells import BLANKS, NUMBER, folded
from mavuno.text.column_values import mentions_name
from mavuno.text.label_presets import PRESETS
from mavuno.votes.values import MOST_CLASSES, class_counts

_CODE = re.compile(r"-(?:1|[6-9]|9+[6-9]|([5-8])\1+)|9{2,}[89]|99")
_SIGNED = re.compile(r"(?i)sentiment|polarity|valence|stance|hisia")
_MOST_RARE_ROWS = 2
_FEWEST_COMMON_ROWS = 5  # in a smaller file every class is rare
_MOST_WORDS_IN_A_CLASS = 4


def missing_codes(task: Task, about: str, votes: pl.DataFrame) -> list[str] | None:
    """The values that mean "no label", or None if -1 could as well be a class.

    `votes` has each distinct `value` and `official_split`. `about` is what the task is called.
    """
    keys = {value: folded(value) for value in votes["value"].unique()}
    given = set(keys.values()) - BLANKS
    codes = {key for key in given if _CODE.fullmatch(key)} - task.spellings().keys()
    others = [float(key.replace(",", ".")) for key in given - codes if NUMBER.fullmatch(key)]
    if task.range:
        codes = {code for code in codes if not task.range[0] <= float(code) <= task.range[1]}
    elif not task.labels:
        lowest, highest = min(others, default=0), max(others, default=0)
        codes = {c for c in codes if (lowest >= 0 if c[0] == "-" else highest < float(c) / 3)}
        if "-1" in codes and others and {*others} <= {0, 1} and not _fills_a_split(votes, keys):
            if {*others} == {0, 1} and task.type != "continuous" and not _SIGNED.search(about):
                return None
            codes.remove("-1")
    return [value for value, key in keys.items() if key in codes]


def _fills_a_split(votes: pl.DataFrame, keys: Mapping[str, str]) -> bool:
    """A test set whose labels are hidden has -1 on every row, and no other split has any."""
    hidden = pl.col("value").is_in([value for value, key in keys.items() if key == "-1"])
    splits = votes.group_by("official_split").agg(some=hidden.any(), every=hidden.all())
    return splits["some"].equals(splits["every"], check_names=False)


def is_note(label: str) -> bool:
    return len(label.split()) > _MOST_WORDS_IN_A_CLASS or mentions_name(label)


def rare_classes(classes: Counter[str]) -> list[str]:
    """Those with a row or two, which are as often a slip or a remark as a class."""
    if any(set(map(folded, classes)) <= preset.labels.keys() for preset in PRESETS.values()):
        return []  # a rare `neutral` among positives and negatives is neither
    has_common = max(classes.values(), default=0) >= _FEWEST_COMMON_ROWS
    rare = [label for label, count in classes.items() if count <= _MOST_RARE_ROWS]
    return [label for label in rare if has_common or is_note(label)]


def no_labels(tasks: Mapping[str, Task], votes: pl.LazyFrame) -> pl.DataFrame:
    """The `task` and `value` of each code for "no label" among the votes."""
    coded = pl.col("value").str.contains(r"^(-[0-9]|99)")
    named = votes.filter(coded).select("task").unique().collect()["task"]
    found: list[tuple[str, str]] = []
    for name in sorted(set(named) & tasks.keys()):
        distinct = (
            votes.filter(task=name)
            .select("value", "official_split")
            .unique()
            .drop_nulls("value")
            .collect()
        )
        about = " ".join([name, *tasks[name].source_columns])
        if (codes := missing_codes(tasks[name], about, distinct)) is None:
            raise InputError(
                f"tasks.{name} has the values -1, 0 and 1. If -1 is a class, list `labels: "
                "[-1, 0, 1]`. If it marks unlabelled rows, list `labels: [0, 1]`."
            )
        found += [(name, code) for code in codes]
    return pl.DataFrame(found, {"task": pl.String, "value": pl.String}, orient="row")


def check_classes(tasks: Mapping[str, Task], votes: pl.LazyFrame, records: pl.LazyFrame) -> None:
    """Stop at a rare class of a task that lists no labels, since it would be published."""
    for name, task in tasks.items():
        if task.labels or task.type == "continuous":
            continue
        own = votes.filter(task=name).drop_nulls("value")
        counted = own.group_by("value", by_llm=pl.col("kind") == "llm").agg(pl.col("id").n_unique())
        rows = counted.collect()
        # Beside other voters, a model's odd answer never becomes a class.
        rows = rows if rows["by_llm"].all() else rows.filter(~pl.col("by_llm"))
        classes = class_counts(task, dict(rows["value", "id"].iter_rows()))
        if len(classes) > MOST_CLASSES or not (rare := rare_classes(classes)):
            continue
        keys = set(map(folded, rare))
        values = [v for v in rows["value"] if keys & set(map(folded, class_counts(task, {v: 1})))]
        voted = own.filter(pl.col("value").is_in(values)).select("id")
        places = records.join(voted, on="id", how="semi").select("file", "line").head(5).collect()
        where = ", ".join(f"{file} line {line}" for file, line in places.iter_rows())
        shown = [repr(label) if not is_note(label) else "a longer note" for label in rare[:5]]
        common = sorted(classes.keys() - set(rare))
        raise InputError(
            f"tasks.{name}: {len(rare):,} of its classes would have only a row or two: "
            f"{', '.join(shown)} ({where}). Correct those cells, or confirm the classes by "
            f"listing them, as in `labels: [{', '.join(common[:20])}]`."
        )
