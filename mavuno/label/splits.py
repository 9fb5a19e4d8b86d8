"""From each group's split to each row's split and fold."""

from collections.abc import Mapping

import polars as pl

from mavuno.label.assignment import evaluable
from mavuno.label.balance import assign_groups, strata
from mavuno.label.corpus import SPLITS, Corpus
from mavuno.label.groups import shuffled
from mavuno.recipe.label import LabelSettings
from mavuno.tasks import Task
from mavuno.votes.merge import TIE

Split = pl.Enum([*SPLITS, "unlabelled", "withheld"])

_WITHHELD = {
    "official": "its official split is not that of a row with which it shares an author or a "
    "duplicate",
    "released": "released in another split than a row with which it now shares an author or a "
    "duplicate",
    "tied": "awaits a ruling, and shares an author or a duplicate with a validation or test row",
    "linked": "shares an author or a duplicate with a validation or test row",
}
_WHY = {name: pl.lit(text, pl.Enum(_WITHHELD.values())) for name, text in _WITHHELD.items()}
_SMALL_TASK = 5000  # with fewer labels, a single test split is too noisy to rank models
_USUAL_FOLDS = 5


def place(
    rows: pl.DataFrame, labels: pl.DataFrame, corpus: Corpus
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows with `split`, `reserved`, `in_pool` and `reason`, and the labels that they keep."""

    def among(chosen: pl.DataFrame) -> pl.Expr:
        return pl.col("id").is_in(chosen["id"].implode())

    valued = labels.drop_nulls("value")
    candidates = evaluable(labels, corpus)
    settled = evaluable(labels.filter(pl.col("method") != TIE), corpus).join(
        candidates, on=["id", "task"], how="semi"
    )
    group_split, claim = pl.col("group_split"), pl.col("claim")
    outranked, training = pl.col("outranked"), group_split == "train"
    rows = rows.with_columns(outranked=(claim < group_split).fill_null(False))
    rows = rows.with_columns(scored=~training & ~outranked & among(settled))
    beside_scored = pl.col("group").is_in(rows.filter("scored")["group"].implode())
    # A respondent's other answers go with the one that was coded, and carry no label.
    stays = ~among(candidates) | (claim == group_split).fill_null(False)
    rows = rows.with_columns(
        held_out=pl.col("scored") | (beside_scored & pl.col("question").is_not_null() & stays)
    )
    reason = (
        pl.when(outranked)
        .then(
            pl.when(pl.col("official").is_not_null())
            .then(_WHY["official"])
            .otherwise(_WHY["released"])
        )
        .when(beside_scored & ~pl.col("held_out"))
        .then(pl.when(among(candidates)).then(_WHY["tied"]).otherwise(_WHY["linked"]))
    )
    rows = rows.with_columns(reason=reason)
    split = (
        pl.when(pl.col("reason").is_not_null())
        .then(pl.lit("withheld", Split))
        .when(pl.col("held_out") | (training & among(valued)))
        .then(group_split.cast(Split))
        .otherwise(pl.lit("unlabelled", Split))
    )
    rows = rows.with_columns(
        split=split,
        reserved=pl.when(~training & ~outranked & ~pl.col("scored")).then(group_split),
        in_pool=training & (split == "unlabelled"),
    )
    kept = [
        valued.join(rows.filter(pl.col("split") == "train"), on="id", how="semi"),
        settled.join(rows.filter("scored"), on="id", how="semi"),
    ]
    return rows.drop("outranked", "scored", "held_out"), pl.concat(kept).sort("task", "id")


def _usual(
    rows: pl.DataFrame, labels: pl.DataFrame, corpus: Corpus, settings: LabelSettings
) -> int:
    """How many folds a dataset gets that asks for no number and has released none."""
    small = (evaluable(labels, corpus).group_by("task").len()["len"] < _SMALL_TASK).any()
    untested = settings.test > 0 and not (rows["split"] == "test").any()
    return _USUAL_FOLDS if (small or untested) and not (rows["official"] == "test").any() else 0


def with_folds(
    rows: pl.DataFrame,
    labels: pl.DataFrame,
    corpus: Corpus,
    tasks: Mapping[str, Task],
    settings: LabelSettings,
) -> pl.DataFrame:
    """The rows with a `fold` for the labelled ones. An official test set stays out of them.

    A group keeps the fold that it was released in, unless `folds` now asks for another number.
    """
    official_test = (pl.col("official") == "test").fill_null(False)
    member = pl.col("split").is_in(SPLITS) & ~official_test
    groups = (
        rows.filter(member)
        .group_by("group")
        .agg(pl.col("hash").min(), size=pl.len(), given_part=pl.col("released_fold").min())
    )
    released = rows.select(pl.col("released_fold").max() + 1).item()
    if (count := settings.folds) is None:
        count = max(released, _USUAL_FOLDS) if released else _usual(rows, labels, corpus, settings)
    elif count != released:
        groups = groups.with_columns(given_part=pl.lit(None, pl.Int16))
    is_fresh = not groups["given_part"].count()
    count = min(count, groups.height) if is_fresh else count
    if min(count, groups.height) < 2:
        return rows.with_columns(fold=pl.lit(None, pl.Int16))
    queue = groups.with_columns(shuffled(groups["hash"], settings.seed, "folds"))
    own = labels.join(rows.filter(member), on="id", how="semi")
    # Each origin is spread on its own, since only the best one is scored.
    by_origin = {
        f"{name}\0{origin}": tasks[name]
        for name, origin in own.select("task", "origin").unique().iter_rows()
    }
    own = own.with_columns(task=pl.concat_str("task", "origin", separator="\0"))
    folds = assign_groups(
        strata(own, by_origin, corpus.described(own["id"])), queue, [1 / count] * count
    )
    joined = rows.join(folds, on="group", how="left", maintain_order="left")
    fold = pl.col("part").rank("dense") - 1 if is_fresh else pl.col("part")
    return joined.with_columns(fold=pl.when(member).then(fold)).drop("part")
