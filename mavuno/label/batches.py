"""Assigns the next batch to named annotators, and writes each one's file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.label.picking import Certainty, Picker
from mavuno.label.summary import LabelSummary
from mavuno.recipe import Recipe
from mavuno.runtime.atomic import replacing_folder
from mavuno.runtime.tables import conform
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task
from mavuno.votes import label_studio
from mavuno.votes.assignments import ASSIGNMENTS, write_assignments
from mavuno.votes.batch import Share
from mavuno.votes.workbook import write_workbook

_NAME = re.compile(r"\w[\w .'-]{0,59}")


@dataclass(frozen=True)
class Order:
    """What the maintainer asked for."""

    annotators: Sequence[str] = ()
    pick: str = "random"
    size: int = 200
    overlap: float = 0.2
    tasks: Sequence[str] = ()
    label_studio: bool = False


@dataclass(frozen=True)
class Batch:
    files: dict[Path, int]  # with their numbers of rows
    config: Path | None
    rows: int
    evaluation_rows: int
    shared_rows: int


def write_batch(recipe: Recipe, workspace: Workspace, order: Order, certainty: Certainty) -> Batch:
    """The label stage must be up to date, and the workspace open."""
    names = _names(recipe, order)
    tasks = _chosen_tasks(workspace.summary("label", LabelSummary), order.tasks)
    picker = Picker.load(recipe, workspace, tasks)
    if order.pick == "disagreements":
        assigned = _assign_ties(picker.disagreements(order.size), names)
    else:
        random = order.pick == "random"
        rows = picker.random(order.size) if random else picker.uncertain(order.size, certainty)
        assigned = _assign(rows, names, order.overlap).with_columns(earlier=pl.lit(None, pl.String))
    if assigned.is_empty():
        return Batch({}, None, 0, 0, 0)
    texts = picker.corpus.details(assigned["id"], "clean_text").select("id", "clean_text")
    assigned = assigned.select("id", "group_split", "tasks", "earlier", "annotator", "order").join(
        texts, "id"
    )
    number = 1 + max(picker.assigned["batch"].to_list(), default=0)
    while (folder := recipe.votes.batches.parent / f"batch-{number:03d}").exists():
        number += 1
    used = [task for name, task in tasks.items() if name in assigned["tasks"].explode()]
    # A random order hides which rows are for the test set, and which are shared.
    shares = [Share(name, used, assigned.filter(annotator=name).sort("order")) for name in names]
    record = assigned.with_columns(batch=number, pick=pl.lit(order.pick), task="tasks").explode(
        "task"
    )
    with replacing_folder(folder) as aside:
        files = _write_files(shares, aside, folder.name, order.label_studio)
        write_assignments(
            workspace.vault, pl.concat([picker.assigned, conform(record, ASSIGNMENTS)])
        )
    recipe.votes.batches.mkdir(parents=True, exist_ok=True)
    return Batch(
        files={folder / name: rows for name, rows in files.items()},
        config=folder / "config.xml" if order.label_studio else None,
        rows=assigned["id"].n_unique(),
        evaluation_rows=assigned.filter(pl.col("group_split") != "train")["id"].n_unique(),
        shared_rows=assigned.height - assigned["id"].n_unique(),
    )


def _write_files(shares: list[Share], folder: Path, batch: str, as_tasks: bool) -> dict[str, int]:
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
    if order.pick == "disagreements":
        names = names or recipe.label.adjudicators or ["adjudicator"]
    names = names or ["first", "second"]
    for name in names:
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot be part of a file's name. Use letters and digits.")
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("An annotator is named twice. Give each a name of their own.")
    return names


def _chosen_tasks(summary: LabelSummary, chosen: Sequence[str]) -> dict[str, Task]:
    specs = {spec.name: spec for spec in summary.tasks if spec.truth != "survey"}
    if not specs:
        raise InputError(
            "The recipe has no task for annotators. Add one under `tasks`, such as "
            "`sentiment: {preset: sentiment}`."
        )
    tasks = {}
    for name in chosen or specs:
        if name not in specs:
            raise InputError(f"There is no task {name!r} to annotate. {did_you_mean(name, specs)}")
        tasks[name] = specs[name]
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


def _assign_ties(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Each tie goes to one person who is no party to it."""
    loads, chosen = dict.fromkeys(names, 0), []
    for voters in rows["voters"].to_list():
        impartial = [name for name in names if name.lower() not in map(str.lower, voters)]
        if not impartial:
            raise InputError(
                f"{', '.join(names)} voted on a row that is tied. Name someone else to settle it, "
                "or give the rulings a name of their own, as in `--annotators lead`."
            )
        chosen.append(min(impartial, key=loads.__getitem__))
        loads[chosen[-1]] += 1
    return rows.with_columns(annotator=pl.Series(chosen, dtype=pl.String))
