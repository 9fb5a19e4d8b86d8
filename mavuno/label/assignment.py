"""Puts every group of records in one split: train, validation or test.

A group's split is the first of these that it has:

1. an official split, or a split that a release gave it;
2. a reservation in a release, or the split in which `annotate` assigned one of its rows;
3. train, if it holds one of an LLM's pinned examples;
4. the split that the seed gives it.

The seed's choice ignores 1 to 3, bar official splits, and ignores the votes that batches and
endpoints brought in. So recording a choice, or acting on it, never changes another.
"""

from collections.abc import Mapping

import polars as pl

from mavuno.label.balance import assign_groups, strata
from mavuno.label.corpus import SPLITS, Corpus, GroupSplit
from mavuno.label.groups import shuffled
from mavuno.recipe.label import LabelSettings
from mavuno.tasks import Task
from mavuno.votes.merge import PRECEDENCE

PEOPLE = ["human", "survey"]
_OVERSHOOT = 1.25  # a group that would fill an evaluation split this many times stays in train
_ROWS_PER_EXAMPLE = 3  # human labels left in train for each example that an LLM is shown
_MOST_OF_ANOTHER_TASK = 0.4


def truths(labels: pl.DataFrame) -> dict[str, str]:
    """For each labelled task, the best origin among its labels."""
    best = labels.group_by("task").agg(pl.col("origin").cast(pl.Enum(PRECEDENCE)).min())
    return dict(best.iter_rows())


def evaluable(labels: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """The labels that validation and test may hold, ties included.

    They have their task's best origin. In a source that people labelled, only their rows count.
    """
    truth = pl.col("task").replace_strict(truths(labels), default=None, return_dtype=pl.String)
    best = labels.filter(pl.col("origin") == truth).join(corpus.rows.select("id", "source"), "id")
    by_people = pl.col("origin").is_in(PEOPLE).any()
    return best.filter(by_people.over("id") | ~by_people.over("source")).drop("source")


def seeded_splits(
    corpus: Corpus, labels: pl.DataFrame, tasks: Mapping[str, Task], settings: LabelSettings
) -> pl.DataFrame:
    """The `group_split` of the groups that the seed picks; all others are train."""
    groups = corpus.rows.group_by("group").agg(
        pl.col("hash").min(), pl.col("official").max(), rows=pl.len()
    )
    groups = groups.with_columns(shuffled(groups["hash"], settings.seed, "split"))
    has_official_test = (groups["official"] == "test").any()
    groups = groups.filter(pl.col("official").is_null())
    labelled = corpus.described(labels["id"]).join(groups, on="group", how="semi")
    candidates = evaluable(labels, corpus).join(labelled.select("id", "group"), on="id")
    splits = [pl.DataFrame(schema={"group": pl.UInt32, "group_split": GroupSplit})]
    held_out, room = settings.test + settings.validation, float(settings.reserve)
    shares = (
        {} if has_official_test else _held_out_shares(candidates, labels, corpus, tasks, settings)
    )
    share = pl.col("task").replace_strict(shares, default=held_out, return_dtype=pl.Float64)
    candidates = candidates.with_columns(share=share.max().over("group"))
    for own in candidates.sort("share").partition_by("share") if held_out else ():
        splits.append(_stratified(own, groups, labelled, tasks, settings))
        room -= own["share"][0] * own["id"].n_unique()
    if tasks and held_out and not has_official_test:
        splits.append(_reserved(groups.join(labelled, on="group", how="anti"), room, settings))
    return pl.concat(splits)


def _held_out_shares(
    candidates: pl.DataFrame,
    labels: pl.DataFrame,
    corpus: Corpus,
    tasks: Mapping[str, Task],
    settings: LabelSettings,
) -> dict[str, float]:
    """For each task that LLMs mostly label: the share of its human labels that is held out.

    LLM labels can train a model but cannot test it, so the humans' fill validation and test first.
    """
    held_out, shares = settings.test + settings.validation, {}
    for name, humans in candidates.filter(origin="human").group_by("task").len().iter_rows():
        llms = [llm for llm in settings.llms if name in (llm.tasks or [name]) and not llm.trial]
        own = labels.filter(task=name)
        unlabelled = corpus.rows.filter(corpus.scope(name, tasks[name], own)).height - own.height
        planned = min(unlabelled, max((llm.budget for llm in llms), default=0))
        if (others := own.filter(origin="llm").height + max(planned, 0)) >= humans:
            wanted = min(settings.reserve, held_out * (humans + others))
            examples = _ROWS_PER_EXAMPLE * max((llm.shots for llm in llms), default=0)
            shares[name] = max(held_out, min(wanted, humans - examples) / humans)
    # A task that has only those rows to learn from needs its training share of them.
    scarce = pl.col("group").is_in(
        candidates.filter(pl.col("task").is_in(list(shares)))["group"].implode()
    )
    taken = (
        candidates.filter(~pl.col("task").is_in(list(shares))).group_by("task").agg(scarce.mean())
    )
    return {} if (taken["group"] > _MOST_OF_ANOTHER_TASK).any() else shares


def _stratified(
    candidates: pl.DataFrame,
    groups: pl.DataFrame,
    labelled: pl.DataFrame,
    tasks: Mapping[str, Task],
    settings: LabelSettings,
) -> pl.DataFrame:
    """Splits for the groups of some labels, whose `share` goes to validation and test."""
    held_out = candidates["share"][0]
    scale = held_out / (settings.test + settings.validation)
    sizes = candidates.group_by("group").agg(size=pl.col("id").n_unique())
    most = _OVERSHOOT * max(settings.test, settings.validation)
    too_large = (pl.col("size") > max(1, scale * most * int(sizes["size"].sum()))) | (
        pl.col("rows") > max(1, most * int(groups["rows"].sum()))
    )
    queue = groups.join(sizes, on="group").with_columns(given_part=pl.when(too_large).then(0))
    shares = [1 - held_out, scale * settings.validation, scale * settings.test]
    parts = assign_groups(strata(candidates, tasks, labelled), queue, shares)
    return parts.select(
        "group", group_split=pl.Series(SPLITS, dtype=GroupSplit).gather(parts["part"])
    )


def _reserved(groups: pl.DataFrame, room: float, settings: LabelSettings) -> pl.DataFrame:
    """Random unlabelled groups: test from one end of the order, validation from the other."""
    held_out = settings.test + settings.validation
    total = max(0, min(room, held_out * int(groups["rows"].sum())))
    rows = pl.col("rows")
    # One prolific author must not become the test set.
    ordered = groups.filter(rows <= pl.max_horizontal(3 * rows.median(), total / 20)).sort("order")

    def fills(share: float, reverse: bool) -> pl.Expr:
        return rows.cum_sum(reverse=reverse) - rows / 2 < total * share / held_out

    test = pl.when(fills(settings.test, False)).then(pl.lit("test"))
    group_split = test.when(fills(settings.validation, True)).then(pl.lit("validation"))
    return ordered.select("group", group_split=group_split.cast(GroupSplit)).drop_nulls()


def with_group_splits(
    corpus: Corpus,
    seeded: pl.DataFrame,
    ledger: pl.LazyFrame,
    assigned: pl.DataFrame,
    pins: pl.Series,
) -> pl.DataFrame:
    """The corpus's rows with their group's `group_split`, and their own binding `claim`, if any."""
    past = ledger.select(
        "id",
        "author",
        "text_hash",
        released=pl.col("split").cast(GroupSplit, strict=False),
        reserved=pl.col("reserved").cast(GroupSplit),
        released_fold="fold",
    )
    past_rows = past.filter(pl.coalesce("released", "reserved").is_not_null()).collect()
    rows = corpus.rows.join(
        past_rows.select("id", "released", "reserved", "released_fold"),
        "id",
        "left",
        maintain_order="left",
    ).with_columns(claim=pl.coalesce("official", "released"))
    departed = past_rows.drop_nulls("released").join(corpus.rows.select("id"), "id", "anti")
    named = corpus.rows.select("id", "group")
    binding = [rows.select("group", group_split="claim"), *_inherited(corpus, departed)]
    promised = [
        rows.select("group", group_split="reserved"),
        named.join(assigned, on="id").select("group", pl.col("group_split").cast(GroupSplit)),
    ]
    pinned = named.filter(pl.col("id").is_in(pins.implode())).select(
        "group", group_split=pl.lit("train", GroupSplit)
    )
    ranked = [
        pl.concat(level).drop_nulls().group_by("group").max()
        for level in (binding, promised, [pinned], [seeded])
    ]
    splits = pl.concat(ranked).unique("group", keep="first")
    placed = rows.drop("released", "reserved").join(splits, "group", "left", maintain_order="left")
    return placed.with_columns(pl.col("group_split").fill_null("train"))


def _inherited(corpus: Corpus, departed: pl.DataFrame) -> list[pl.DataFrame]:
    """A released record that has left the corpus still binds its author and its text."""
    if departed.is_empty():
        return []
    records = corpus.records.select("row", "text_hash", "author")
    return [
        records.join(
            departed.lazy().group_by(key).agg(group_split=pl.col("released").max()), on=key
        )
        .join(corpus.rows.lazy().select("row", "group"), on="row")
        .select("group", "group_split")
        .collect()
        for key in ("author", "text_hash")
    ]
