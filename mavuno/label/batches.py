"""Assigns the next batch to named annotators, and writes each one's file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.label.context import with_context
from mavuno.label.groups import shuffled
from mavuno.label.order import SEARCHES, Order
from mavuno.label.picking import Picker, batch_folder
from mavuno.label.searches import BatchSearch, Scorer
from mavuno.label.summary import LabelSummary
from mavuno.recipe import Recipe
from mavuno.runtime.atomic import replacing_folder
from mavuno.runtime.schemas import Schema
from mavuno.runtime.tables import conform
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task
from mavuno.votes import label_studio
from mavuno.votes.assignments import ASSIGNMENTS, RULING_PICKS, write_assignments
from mavuno.votes.batch import Workload
from mavuno.votes.codebooks import codebook_of
from mavuno.votes.workbook import write_workbook

_NAME = re.compile(r"\w[\w .'-]{0,59}")
_ASSIGNED: Schema = dict.fromkeys(["id", "group_split", "earlier", "annotator"], pl.String)
_ASSIGNED |= {"tasks": pl.List(pl.String), "order": pl.UInt64, "control": pl.Boolean}


@dataclass(frozen=True)
class Batch:
    files: dict[Path, int]  # with their numbers of rows
    config: Path | None
    rows: int
    evaluation_rows: int
    shared_rows: int
    control_rows: int = 0
    pick: str = ""


def write_batch(recipe: Recipe, workspace: Workspace, order: Order, scorer: Scorer) -> Batch:
    """The label stage must be up to date, and the workspace open."""
    tasks = _chosen_tasks(workspace.summary("label", LabelSummary), order.tasks)
    picker = Picker.load(recipe, workspace, tasks)
    if order.pick == "disagreements" and picker.disagreements().is_empty():
        order = replace(order, pick="llm-disagreements")
    names, rows = _names(recipe, order), _picked(picker, order, scorer)
    if rows.is_empty():
        return Batch({}, None, 0, 0, 0)
    rulings = order.pick in RULING_PICKS
    assigned = _assign_rulings(rows, names) if rulings else _assign(rows, names, order.overlap)
    assigned = conform(assigned, _ASSIGNED).join(
        with_context(rows["id"], picker.corpus, recipe), "id"
    )
    number = 1 + max(picker.assigned["batch"].to_list(), default=0)
    while (folder := batch_folder(recipe, number)).exists():
        number += 1
    used = [task for name, task in tasks.items() if name in assigned["tasks"].explode()]
    # A random order hides which rows are for the test set, shared, or the control.
    mixed = assigned.sort(shuffled(assigned["order"], number, "sheet"))
    shares = [Workload(name, used, mixed.filter(annotator=name)) for name in names]
    record = assigned.with_columns(batch=number, pick=pl.lit(order.pick), task="tasks").explode(
        "task"
    )
    codebooks = {name: codebook_of(task) for name, task in tasks.items()}
    record = record.with_columns(
        codebook=pl.col("task").replace_strict(codebooks, return_dtype=pl.String)
    )
    with replacing_folder(folder) as aside:
        files = _write_files(shares, aside, folder.name, order.label_studio)
        write_assignments(
            workspace.vault, pl.concat([picker.assigned, conform(record, ASSIGNMENTS)])
        )
    recipe.votes.batches.mkdir(parents=True, exist_ok=True)
    return Batch(
        files={folder / name: count for name, count in files.items()},
        config=folder / "config.xml" if order.label_studio else None,
        rows=rows.height,
        evaluation_rows=rows.filter(pl.col("group_split") != "train").height,
        shared_rows=assigned.height - rows.height,
        control_rows=assigned.filter("control")["id"].n_unique(),
        pick=order.pick,
    )


def _picked(picker: Picker, order: Order, scorer: Scorer) -> pl.DataFrame:
    if order.pick in SEARCHES:
        return BatchSearch(picker, order, scorer).rows()
    if order.pick == "random":
        return picker.random(order.size)
    return (picker.uncoded() if order.pick == "uncoded" else picker.disagreements()).head(
        order.size
    )


def _write_files(
    shares: list[Workload], folder: Path, batch: str, as_tasks: bool
) -> dict[str, int]:
    write = label_studio.write_tasks if as_tasks else write_workbook
    files = {}
    for share in shares:
        if share.rows.height:
            name = f"{batch}-{share.annotator}.{'json' if as_tasks else 'xlsx'}"
            write(share, folder / name)
            files[name] = share.rows.height
    if as_tasks:
        label_studio.write_config(shares[0].tasks, folder / "config.xml")
    return files


def _names(recipe: Recipe, order: Order) -> list[str]:
    names = [
        name.strip() for given in order.annotators for name in given.split(",") if name.strip()
    ]
    if order.pick in RULING_PICKS:
        names = names or recipe.label.adjudicators or ["adjudicator"]
    names = names or ["first", "second"]
    for name in names:
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot be part of a file's name. Use letters and digits.")
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("An annotator is named twice. Give each a name of their own.")
    return names


def _chosen_tasks(summary: LabelSummary, chosen: Sequence[str]) -> dict[str, Task]:
    known = {task.name: task for task in summary.tasks if task.truth != "survey"}
    if not known:
        raise InputError(
            "The recipe has no task for annotators. Add one under `tasks`, such as "
            "`sentiment: {preset: sentiment}`."
        )
    tasks = {}
    for name in chosen or known:
        if name not in known:
            raise InputError(f"There is no task {name!r} to annotate. {did_you_mean(name, known)}")
        tasks[name] = known[name]
        tasks[name].require_choices()
    return tasks


def _assign(rows: pl.DataFrame, names: list[str], overlap: float) -> pl.DataFrame:
    """Evaluation rows and a share of the others go to two, with every pairing in turn."""
    evaluation = rows.filter(pl.col("group_split") != "train").height
    shared = evaluation + round(overlap * (rows.height - evaluation)) if len(names) > 1 else 0
    ordered = rows.sort(pl.col("group_split") == "train", "order").with_row_index("turn")
    turn, people = pl.col("turn"), len(names)
    partner = turn + 1 + turn // people % max(people - 1, 1)
    seats = [ordered.with_columns(seat=turn), ordered.head(shared).with_columns(seat=partner)]
    assigned = pl.concat(seats)
    return assigned.with_columns(annotator=pl.Series(names).gather(assigned["seat"] % people))


def _assign_rulings(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Each ruling goes to one person who is no party to it."""
    loads, chosen = dict.fromkeys(names, 0), []
    for voters in rows["voters"].to_list():
        impartial = [name for name in names if name.lower() not in map(str.lower, voters)]
        if not impartial:
            raise InputError(
                f"{', '.join(names)} voted on one of these rows. Name someone else to settle it, "
                "or give the rulings a name of their own, as in `--annotators lead`."
            )
        chosen.append(min(impartial, key=loads.__getitem__))
        loads[chosen[-1]] += 1
    return rows.with_columns(annotator=pl.Series(chosen, dtype=pl.String))
