"""What people and LLMs each said of a row, kept apart so that one can correct the other."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from mavuno.label.groups import shuffled
from mavuno.recipe.label import MergeMethod
from mavuno.tasks import Task
from mavuno.votes.merge import RULING, TIE, fullest, merge_task


def peoples_answers(votes: pl.DataFrame, labels: pl.DataFrame, task: Task) -> pl.DataFrame:
    """`id`, `value`, `codebook` and `weight` of each label that no LLM decided, sorted by id.

    Dropping ties would drop the hard rows, so a tie is its votes, which share a weight of one.
    """
    own = labels.filter(pl.col("origin") != "llm", task=task.name)
    cast = votes.filter(task=task.name).drop_nulls("value")
    cast = cast.with_columns(origin=pl.col("kind").replace(RULING, "human"))
    tied = fullest(cast.join(own.filter(method=TIE), ["id", "origin"], "semi"), "id")
    settled = own.filter(pl.col("method") != TIE)
    answers = pl.concat(part.select("id", "value", "codebook") for part in (settled, tied))
    return answers.with_columns(weight=1 / pl.len().over("id")).sort(pl.all())


def drawn_at_random(assigned: pl.DataFrame, rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The `id` and `task` of the rows that batches drew at random.

    A draw passes over the rows that an earlier batch picked on purpose. Those that it would have
    taken belong to the sample, which would otherwise lack the very rows that were sought.
    """
    order = rows.select("id", shuffled(rows["hash"], seed, "batch"))
    assigned = assigned.join(order, on="id")
    at_random = (pl.col("pick") == "random") | pl.col("control").fill_null(False)
    drawn = assigned.filter(at_random, pl.col("pick") != "errors")
    reach = (
        drawn.filter(group_split="train").group_by("task", later="batch").agg(last=pl.max("order"))
    )
    passed = assigned.filter(~at_random, group_split="train").join(reach, on="task")
    passed = passed.filter(pl.col("batch") < pl.col("later"), pl.col("order") < pl.col("last"))
    return pl.concat(part.select("id", "task") for part in (drawn, passed)).unique()


def coded_rows(
    votes: pl.DataFrame,
    labels: pl.DataFrame,
    drawn: pl.DataFrame,
    tasks: Mapping[str, Task],
    method: MergeMethod,
) -> Iterator[pl.DataFrame]:
    """Each task's rows of the CODING table."""
    for name, task in tasks.items():
        if not task.width:
            continue
        # Merged without people's votes, so that their errors are the same on every row.
        machine = merge_task(votes.filter(task=name, kind="llm"), task, method).drop_nulls("value")
        human = _encoded(peoples_answers(votes, labels, task), task, "human")
        both = human.join(_encoded(machine, task, "machine"), "id", "full", coalesce=True)
        sampled = pl.col("id").is_in(drawn.filter(task=name)["id"].implode()) | task.random_sample
        random = sampled & pl.col("human").is_not_null()
        yield both.with_columns(task=pl.lit(name), random=random).sort("id")


def _encoded(answers: pl.DataFrame, task: Task, column: str) -> pl.DataFrame:
    """The mean of each id's answers, which are adjacent."""
    starts = answers["id"].is_first_distinct().arg_true().to_numpy()
    matrix = task.encode(answers["value"], answers["codebook"])
    means = np.add.reduceat(matrix, starts) / np.diff(starts, append=len(matrix))[:, None]
    listed = pl.Series(column, means, pl.Array(pl.Float64, task.width)).arr.to_list()
    return pl.DataFrame([answers["id"].gather(starts), listed])
