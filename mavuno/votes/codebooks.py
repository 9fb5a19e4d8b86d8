"""The codebook of votes whose file does not state one, such as a source's column.

The vault remembers which labels a task had when each such vote was first seen. A label that
comes later is uncoded in those votes, until their voter is seen to have used it on one of them.
"""

import json
from collections.abc import Mapping

import polars as pl

from mavuno.recipe import Recipe
from mavuno.runtime.vault import Vault
from mavuno.tasks import Task, encode_labels
from mavuno.text.cells import folded
from mavuno.votes.annotators import PERSON
from mavuno.votes.assignments import read_first_seen, write_first_seen
from mavuno.votes.values import with_todays_codebooks

_KEY = ["id", "task", "person"]


def codebook_of(task: Task) -> str | None:
    return encode_labels(task.labels, task.labels) if task.labels else None


def known_codebooks(
    votes: pl.DataFrame, assigned: pl.DataFrame, recipe: Recipe, vault: Vault
) -> pl.DataFrame:
    """Each `task` and `codebook` that anyone has been offered."""
    tables = (votes, assigned, read_first_seen(vault), _declared(recipe))
    return pl.concat(table.select("task", "codebook").unique() for table in tables).drop_nulls()


def _declared(recipe: Recipe) -> pl.DataFrame:
    declared = recipe.label.codebooks
    rows = [(t, who, json.dumps(own)) for t in declared for who, own in declared[t].items()]
    schema = dict.fromkeys(["task", "annotator", "codebook"], pl.String)
    return pl.DataFrame(rows, schema, orient="row").select("task", "codebook", person=PERSON)


def with_codebooks(
    votes: pl.DataFrame,
    tasks: Mapping[str, Task],
    assigned: pl.DataFrame,
    known: pl.DataFrame,
    recipe: Recipe,
    vault: Vault,
) -> pl.DataFrame:
    """Valid votes with their codebooks. One that the recipe declares overrules the vault."""
    # Labels that are read from the votes grow with them, and say nothing of what was on offer.
    todays = {name: codebook_of(task) for name, task in recipe.tasks.items() if task.labels}
    today = pl.col("task").replace_strict(todays, default=None, return_dtype=pl.String)
    votes = votes.drop("codebook").with_columns(person=PERSON)
    seen = read_first_seen(vault)
    handed_out = assigned.select("id", "task", "codebook", person=PERSON).unique(_KEY, keep="last")
    new = (
        votes.filter(today.is_not_null())
        .select(_KEY)
        .unique()
        .join(seen, _KEY, "anti")
        .join(handed_out, _KEY, "left")
    )
    if (new := new.with_columns(pl.col("codebook").fill_null(today)).drop_nulls()).height:
        seen = pl.concat([seen, new.sort(_KEY)])
        write_first_seen(vault, seen)
    votes = _with_labels_used(votes.join(seen, _KEY, "left", maintain_order="left"), tasks)
    votes = votes.update(_declared(recipe), ["task", "person"])
    return with_todays_codebooks(votes.drop("person"), tasks, known)


def _with_labels_used(votes: pl.DataFrame, tasks: Mapping[str, Task]) -> pl.DataFrame:
    """A voter who has put a new label on an old row has gone through the old rows again."""
    key = ["task", "person", "codebook"]
    older = votes.drop_nulls("codebook").group_by(key).agg(pl.col("value").unique())
    widened = [
        _widened(tasks[name], json.loads(codebook), pl.Series(values))
        for name, _, codebook, values in older.iter_rows()
    ]
    older = older.select(*key, widened=pl.Series(widened, dtype=pl.String))
    joined = votes.join(older, key, "left", maintain_order="left")
    return joined.with_columns(codebook="widened").drop("widened")


def _widened(task: Task, offered: list[str], values: pl.Series) -> str:
    """A merged theme is not new to someone who had a part of it."""
    spellings = task.spellings()
    used = set(task.classes(values).explode().drop_nulls())
    return json.dumps([*offered, *sorted(used - {spellings.get(folded(n)) for n in offered})])
