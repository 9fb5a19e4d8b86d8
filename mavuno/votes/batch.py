"""One annotator's share of a batch, as both of its file formats take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.tasks import Task
from mavuno.text.cells import NO_LABELS, SKIPPED

FORMAT = 2  # 1 had no columns for themes, no skip and no note
SKIP, NOTE, EARLIER, CONTEXT = "skip", "note", "earlier votes", "question or parent post"
UNASKED = "-"  # no vote, as a blank is, but on purpose


@dataclass(frozen=True)
class Workload:
    annotator: str
    tasks: Sequence[Task]
    rows: pl.DataFrame  # id, clean_text, the `tasks` to vote on, and any `context` and `earlier`


def choices(task: Task) -> list[str]:
    """What an annotator picks from."""
    offers_none = task.type == "multi" and NO_LABELS not in task.labels
    return [*task.labels, *([NO_LABELS] if offers_none else [])]


def skip_choice(task: Task) -> str:
    return SKIPPED if task.spellings().get(SKIP) else SKIP


def theme_header(task: str, label: str) -> str:
    return f"{task}: {label}"


def how_to_vote(task: Task) -> str:
    if task.type == "single":
        return "Choose one label."
    if task.type == "multi":
        return f"Give every label that applies, or {NO_LABELS}."
    return "Give a number" + (" from {:g} to {:g}.".format(*task.range) if task.range else ".")


def check_format(found: object, path: Path) -> None:
    if found is not None and str(found).removesuffix(".0") not in map(str, range(1, FORMAT + 1)):
        raise InputError(
            f"{path} is a batch of format {str(found)[:10]}, and this Mavuno reads up to {FORMAT}. "
            "Upgrade Mavuno."
        )
