"""How many more rows of a rare class does `annotate --pick rare` find than a random batch?

People have labelled a random start, and the set's own labels stand in for what they would say of
the next batch. A class is rare here if under 12% of the rows have it.
"""

import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from benchmarks.corpus import DATA
from benchmarks.measure import print_table
from mavuno import Project
from mavuno.errors import InputError
from mavuno.label.order import Order
from mavuno.label.picking import Picker
from mavuno.label.searches import BatchSearch
from mavuno.train.quick import quick_scores

_START, _BATCH, _SEEDS, _RARE = 500, 100, 5, 0.12
_EMOTIONS = ["anger", "disgust", "fear", "joy", "sadness", "surprise"]
_HATE = "hate_speech(1=hspeech, 0=nohspeech)"
_SETS = {
    "Safaricom": ("kenyan-tweets/safaricom-llm-labelled.csv", {"column": "Labels"}),
    "Hate speech": ("kenyan-tweets/hate-speech-2021.csv", {"column": _HATE}),
    "BRIGHTER": ("brighter-swa/*.csv", {"columns": _EMOTIONS}),
    "AfriSenti": ("afrisenti-swa/*.tsv", {"column": "label"}),
}


def _found(project: Project, picker: Picker, label: str, seed: int) -> tuple[float, float]:
    """Rows of the class in the picked batch, control included, and on average in a random one."""
    (task,), truth = picker.tasks.values(), picker.every_label
    start = truth.sample(_START, seed=seed)
    known = pl.col("id").is_in(start["id"].implode())
    split = pl.when(known).then(pl.lit("train")).otherwise(pl.lit("unlabelled"))
    rows = picker.rows.join(truth, "id", "semi", maintain_order="left")
    rows = rows.with_columns(split=split, group_split=pl.lit("train"))
    scorer = partial(quick_scores, project.recipe, project.workspace)
    order = Order(pick="rare", labels=[label], size=_BATCH)
    rest = truth.filter(~known)
    rest = rest.with_columns(hit=task.classes(rest["value"]).list.contains(label))
    expected = _BATCH * rest["hit"].mean()
    try:
        batch = BatchSearch(replace(picker, rows=rows, every_label=start), order, scorer).rows()
    except InputError:  # the start holds none, so people would go on at random
        return expected, expected
    return rest.join(batch, on="id")["hit"].sum(), expected


def _results() -> Iterator[list[object]]:
    for name, (path, columns) in _SETS.items():
        recipe = {"name": "picking", "version": "1.0.0", "license": "mit"}
        recipe |= {
            "sources": [{"path": str(DATA / path)}],
            "tasks": {"task": columns | {"by": "human"}},
        }
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            project = Project(recipe, workers=1)
            (task,) = project.update("label").tasks
            picker = Picker.load(project.recipe, project.workspace, {task.name: task})
            picker = replace(picker, every_label=picker.every_label.drop_nulls("value"))
            shares = task.encode(picker.every_label["value"]).mean(axis=0)
            for label, share in zip(task.labels, shares, strict=True):
                if share < _RARE:
                    runs = [_found(project, picker, label, seed) for seed in range(_SEEDS)]
                    picked, random = np.mean(runs, axis=0)
                    yield [
                        name,
                        label,
                        f"{share:.1%}",
                        *(f"{x:.1f}" for x in (picked, random, picked / random)),
                    ]


if __name__ == "__main__":
    print_table(["Set", "Class", "Share", "Picked", "Random", "Times"], _results())
