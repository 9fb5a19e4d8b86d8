"""Puts every group of records on one side: train, validation or test.

A group's side is the first of these that it has:

1. an official split, or a split that a release gave it;
2. a reservation in a release, or the side on which `annotate` assigned one of its rows;
3. train, if it holds one of an LLM's pinned examples;
4. the side that the seed gives it.

The seed's choice ignores 1 to 3, bar official splits, and ignores the votes that batches and
endpoints brought in. So recording a choice, or acting on it, never changes another.
"""

from collections.abc import Mapping

import polars as pl

from mavuno.label.balance import deal, strata
from mavuno.label.corpus import SIDES, Corpus, Side
from mavuno.label.groups import OWN_AUTHOR, shuffled
from mavuno.recipe.label import LabelSettings
from mavuno.tasks import Task
from mavuno.votes.merge import PRECEDENCE

PEOPLE = ["human", "survey"]
_OVERSHOOT = 1.25  # a group that would fill an evaluation split this many times stays in train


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


def seeded_sides(
    corpus: Corpus, labels: pl.DataFrame, schemes: Mapping[str, Task], settings: LabelSettings
) -> pl.DataFrame:
    """The `side` of the groups that the seed picks; all others are train."""
    groups = corpus.rows.group_by("group").agg(
        pl.col("hash").min(), pl.col("official").max(), rows=pl.len()
    )
    groups = groups.with_columns(shuffled(groups["hash"], settings.seed, "split"))
    has_official_test = (groups["official"] == "test").any()
    groups = groups.filter(pl.col("official").is_null())
    labelled = corpus.described(labels["id"]).join(groups, on="group", how="semi")
    candidates = evaluable(labels, corpus).join(labelled, on="id", how="semi")
    sides = [pl.DataFrame(schema={"group": pl.UInt32, "side": Side})]
    held_out = settings.test + settings.validation
    if candidates.height:
        sizes = labelled.join(candidates, on="id", how="semi").group_by("group").len("size")
        most = _OVERSHOOT * max(settings.test, settings.validation)
        too_large = (pl.col("size") > max(1, most * int(sizes["size"].sum()))) | (
            pl.col("rows") > max(1, most * int(groups["rows"].sum()))
        )
        queue = groups.join(sizes, on="group").with_columns(first_part=too_large)
        shares = [1 - held_out, settings.validation, settings.test]
        assigned = deal(strata(candidates, schemes, labelled), queue, shares)
        sides.append(
            assigned.select("group", side=pl.Series(SIDES, dtype=Side).gather(assigned["part"]))
        )
    if schemes and held_out and not has_official_test:
        room = settings.reserve - held_out * candidates["id"].n_unique()
        sides.append(_reserved(groups.join(labelled, on="group", how="anti"), room, settings))
    return pl.concat(sides)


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
    side = test.when(fills(settings.validation, True)).then(pl.lit("validation"))
    return ordered.select("group", side=side.cast(Side)).drop_nulls()


def with_sides(
    corpus: Corpus,
    seeded: pl.DataFrame,
    ledger: pl.LazyFrame,
    assigned: pl.DataFrame,
    pins: pl.Series,
) -> pl.DataFrame:
    """The corpus's rows with their group's `side`, and their own binding `claim`, if any."""
    past = ledger.select(
        "id",
        "author",
        "text_hash",
        released=pl.col("split").cast(Side, strict=False),
        reserved=pl.col("reserved").cast(Side),
    )
    past_rows = past.filter(pl.coalesce("released", "reserved").is_not_null()).collect()
    rows = corpus.rows.join(
        past_rows.select("id", "released", "reserved"), "id", "left", maintain_order="left"
    ).with_columns(claim=pl.coalesce("official", "released"))
    departed = past_rows.drop_nulls("released").join(corpus.rows.select("id"), "id", "anti")
    named = corpus.rows.select("id", "group")
    binding = [rows.select("group", side="claim"), *_inherited(corpus, departed)]
    promised = [
        rows.select("group", side="reserved"),
        named.join(assigned, on="id").select("group", pl.col("side").cast(Side)),
    ]
    pinned = named.filter(pl.col("id").is_in(pins.implode())).select(
        "group", side=pl.lit("train", Side)
    )
    ranked = [
        pl.concat(level).drop_nulls().group_by("group").max()
        for level in (binding, promised, [pinned], [seeded])
    ]
    sides = pl.concat(ranked).unique("group", keep="first")
    placed = rows.drop("released", "reserved").join(sides, "group", "left", maintain_order="left")
    return placed.with_columns(pl.col("side").fill_null("train"))


def _inherited(corpus: Corpus, departed: pl.DataFrame) -> list[pl.DataFrame]:
    """A released record that has left the corpus still binds its author and its text."""
    if departed.is_empty():
        return []
    records = corpus.records.select("row", "text_hash", author=OWN_AUTHOR)
    return [
        records.join(departed.lazy().group_by(key).agg(side=pl.col("released").max()), on=key)
        .join(corpus.rows.lazy().select("row", "group"), on="row")
        .select("group", "side")
        .collect()
        for key in ("author", "text_hash")
    ]
