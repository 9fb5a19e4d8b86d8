"""The stages' tables as the pandas DataFrames that a notebook gets."""

from collections.abc import Sequence

import pandas as pd
import polars as pl

from mavuno.runtime.schemas import ATTRIBUTE
from mavuno.runtime.tables import scan
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task

_INTERNAL = ("row", "text_hash")
_FIRST = ("id", "text", "raw_text")


def _raw(workspace: Workspace, *columns: str) -> pl.LazyFrame:
    return scan(workspace.folder("collect") / "records").select("row", *columns, raw_text="text")


def _labels(workspace: Workspace, task: Task) -> pl.LazyFrame:
    labels = scan(workspace.folder("label") / "labels").filter(task=task.name).collect()
    values = labels["value"]
    if task.type != "single":
        values = task.classes(values) if task.type == "multi" else values.cast(pl.Float64)
    return pl.LazyFrame([labels["id"], values.alias(task.name)])


def records(workspace: Workspace, tasks: Sequence[Task] | None) -> pd.DataFrame:
    """The curated rows. `tasks` is None when the label stage has no result to add."""
    rows = scan(workspace.folder("curate") / "records").rename({"clean_text": "text"})
    rows = rows.join(_raw(workspace), on="row", maintain_order="left")
    added = []
    if tasks is not None:
        splits = scan(workspace.folder("label") / "splits").select("row", "split")
        rows = rows.join(splits, on="row", how="left", maintain_order="left")
        added = ["split", *(task.name for task in tasks)]
        rows = rows.drop(added[1:], strict=False)  # a task named `language` wins over our tag
        for task in tasks:
            rows = rows.join(_labels(workspace, task), on="id", how="left", maintain_order="left")
    frame = rows.select(*_FIRST, *added, pl.exclude(*_FIRST, *added, *_INTERNAL)).collect()
    plain = {name: name.removeprefix(ATTRIBUTE) for name in frame.columns}
    return frame.rename({old: new for old, new in plain.items() if new not in plain}).to_pandas()


def removed(workspace: Workspace) -> pd.DataFrame:
    """The rows that curation removed, each with its step and reason."""
    decisions = scan(workspace.folder("curate") / "decisions").filter(action="removed")
    rows = decisions.join(_raw(workspace, "source"), on="row", maintain_order="left")
    return (
        rows.select("id", "raw_text", "step", "reason", "kept_id", "source").collect().to_pandas()
    )
