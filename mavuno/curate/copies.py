"""Which copy of a duplicate stays.

Exact copies collapse first, then near duplicates. Neither happens across official splits, and near
duplicates collapse only when people did not label them differently.
"""

import polars as pl

from mavuno.curate.decisions import Decisions, because
from mavuno.recipe.curate import DuplicateSettings
from mavuno.runtime.tables import among
from mavuno.text.duplicates import joined

STEP = "duplicates"
REPEATED_IDS = "repeated ids"
ACROSS_SPLITS = "has a duplicate in another official split"
OTHER_TEXT = "same id, other text"

_COPY = "copy of a dropped row"
_CUT_SHORT = r"\S*\s?(?:…|\.\.\.)\s*\S*$"  # as some dumps end a long post: half a word and a link
_SPLIT_PRIORITY = {"test": 0, "validation": 1, "train": 2}


def remove_repeated_ids(decisions: Decisions, ledger: pl.LazyFrame) -> pl.Series:
    """Keep one row for each id, and return the rows that hold another text under it.

    The id stands for its released text, or else its first, in the fullest form that a row has.
    No protection applies, since the record itself stays.
    """
    hashed = decisions.remaining(pl.col("id").hash())
    suspects = hashed.filter(pl.col("id").is_duplicated())["row"]
    if suspects.is_empty():
        return suspects
    text = pl.col("clean_text").fill_null("").str.replace(r"^(?:RT @\S+ ?:? ?)+", "")
    repeated = among(decisions.rows, suspects).select(
        *("row", "id", "text_hash"),
        priority=pl.col("official_split").replace_strict(_SPLIT_PRIORITY, default=3),
        length=pl.col("clean_text").str.len_chars(),
        whole=_letters(text),
        opening=_letters(text.str.replace(_CUT_SHORT, "")),
    )
    released = ledger.select("id", "text_hash", released=True)
    repeated = repeated.join(released, on=["id", "text_hash"], how="left")

    def first(column: str) -> pl.Expr:
        return pl.col(column).first().over("id")

    same_text = pl.col("text_hash").eq_missing(first("text_hash"))
    is_other = ~(same_text | _goes_on(pl.col("whole"), first("opening")))
    ranked = repeated.sort("priority", "released", "row", nulls_last=True).collect()
    ranked = ranked.sort(
        "priority", is_other, "length", "row", descending=[False] * 2 + [True, False]
    )
    is_same = same_text | _goes_on(first("whole"), pl.col("opening"))
    found = ranked.select(
        "row",
        kept_row=first("row"),
        reason=pl.when(is_same).then(pl.lit("same id")).otherwise(pl.lit(OTHER_TEXT)),
    )
    decisions.remove(REPEATED_IDS, found.filter(pl.col("row") != pl.col("kept_row")), spare=False)
    return found.filter(reason=OTHER_TEXT)["row"]


def _letters(texts: pl.Expr) -> pl.Expr:
    return texts.str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", "")


def _goes_on(whole: pl.Expr, opening: pl.Expr) -> pl.Expr:
    return whole.str.starts_with(opening) & (opening != "")


def remove_copies(
    decisions: Decisions,
    duplicates: pl.DataFrame,
    labels: pl.DataFrame,
    ledger: pl.LazyFrame,
    settings: DuplicateSettings,
) -> None:
    """Remove copies, and the rows that an override drops.

    `labels` holds people's votes as `id`, `task` and `value`.
    """
    overruled = pl.col("row").is_in(decisions.ruled_keep.implode())
    released = among(ledger.select("id"), duplicates["id"]).collect()
    # An overruled row is released whatever else stays, so its release says nothing of its copies.
    duplicates = duplicates.with_columns(
        released=pl.col("id").is_in(released["id"].implode()) & ~overruled,
        # A ruled text leads its near duplicates, or one of them would be released in its place.
        unruled=~pl.col("row").is_in(
            pl.concat([decisions.ruled_drop, decisions.rewritten]).implode()
        ),
    )
    removable = (pl.col("kind") != "survey") & (settings.remove != "ids")
    copies = choose_copies(duplicates.filter(removable), labels, near=settings.remove == "near")
    copies = copies.filter(~overruled, ~pl.col("row").is_in(decisions.protected.implode()))
    if len(decisions.ruled_drop):
        # Dropping comes after the choice, or a copy would step into the dropped row's place.
        theirs = copies.filter(pl.col("kept_row").is_in(decisions.ruled_drop.implode()))
        decisions.remove("overrides", because(decisions.dropped_as_copies, _COPY), spare=False)
        decisions.remove("overrides", because(decisions.ruled_drop, "dropped"), spare=False)
        decisions.remove("overrides", because(theirs["row"], _COPY))
    decisions.remove(STEP, copies)


def choose_copies(duplicates: pl.DataFrame, labels: pl.DataFrame, near: bool) -> pl.DataFrame:
    """The copies to remove, as `row`, `kept_row` and `reason`."""
    ranked = duplicates.sort(
        "unruled", "is_retweet", "no_platform_id", "created_at", "row", nulls_last=True
    )
    ranked = _with_labels(_with_exact_classes(ranked.with_row_index("rank")), labels)
    ranked = ranked.sort("released", "rank", descending=[True, False])
    leader = exact_leader = pl.col("row").first().over("class")
    if near:
        best = pl.col("row").first().over("group", "official_split", "labels")
        # Near duplicates that were both released both stay.
        leader = pl.when(pl.col("released").any().over("class")).then(leader).otherwise(best)
    copies = ranked.select("row", "is_retweet", kept_row=leader, exact_leader=exact_leader)
    exact = pl.col("kept_row") == pl.col("exact_leader")
    by_text = pl.when(exact).then(pl.lit("same text")).otherwise(pl.lit("nearly the same text"))
    reason = pl.when("is_retweet").then(pl.lit("retweet")).otherwise(by_text)
    copies = copies.filter(pl.col("row") != pl.col("kept_row"))
    return copies.select("row", "kept_row", reason=reason).sort("row")


def _with_exact_classes(ranked: pl.DataFrame) -> pl.DataFrame:
    """Number the sets of rows that say the same thing: one text, and the retweets of it."""
    first = pl.col("rank").first().over("official_split", "text_hash")
    classes = ranked.select(pl.when(pl.col("text_hash").is_null()).then("rank").otherwise(first))
    numbers = classes.to_series().to_numpy()
    retweets = ranked.select("rank", "official_split", row="original").drop_nulls("row")
    originals = ranked.select("row", "official_split", target="rank")
    pairs = retweets.join(originals, on=["row", "official_split"], nulls_equal=True)
    numbers = joined(numbers, pairs["rank"].to_numpy(), pairs["target"].to_numpy())
    return ranked.with_columns(pl.Series("class", numbers))


def _with_labels(ranked: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Add one number for each class's set of labels. Unlabelled copies join the first set."""
    voted = ranked.select("id", "class").join(labels, on="id").unique(["class", "task", "value"])
    sets = voted.group_by("class").agg(labels=pl.struct("task", "value").hash().bitwise_xor())
    first_set = pl.col("labels").drop_nulls().first().over("group", "official_split")
    labelled = ranked.join(sets, on="class", how="left", maintain_order="left")
    return labelled.with_columns(pl.col("labels").fill_null(first_set))


def flag_kept_duplicates(decisions: Decisions, kept: pl.DataFrame) -> None:
    """Say why each duplicate that stays beside another does."""

    def differ(column: str) -> pl.Expr:
        return pl.col(column).n_unique().over("group") > 1

    survey = pl.col("kind") == "survey"
    reason = (
        pl.when(differ("official_split"))
        .then(pl.lit(ACROSS_SPLITS))
        .when(survey)
        .then(pl.lit("another respondent gave the same or nearly the same answer"))
        .otherwise(pl.lit("has a duplicate that also stays"))
    )
    # One person's repeated answer has a survey flag of its own.
    duplicated = kept.filter(pl.len().over("group") > 1, ~survey | differ("author"))
    decisions.flag(STEP, duplicated.select("row", reason=reason))
