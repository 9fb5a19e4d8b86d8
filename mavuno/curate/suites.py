"""The suites that the recipe generates for the raw, curated and votes tables."""

from dataclasses import replace
from math import inf

import polars as pl

from mavuno.recipe import Recipe
from mavuno.recipe.sources import OFFICIAL_SPLITS
from mavuno.runtime.schemas import CURATED, RECORDS
from mavuno.runtime.validation import checks
from mavuno.runtime.validation.checks import Check
from mavuno.text.places import COUNTIES
from mavuno.text.tags import LANGUAGE_GROUPS, LANGUAGES
from mavuno.votes.values import check_votes, settled_tasks


def raw_suite(recipe: Recipe) -> list[Check]:
    sources = [source.name for source in recipe.sources]
    return [
        checks.has_rows(),
        checks.has_columns(RECORDS),
        checks.not_null("id"),
        checks.not_null("text", "quarantine"),
        checks.in_set("source", sources),
        checks.in_set("official_split", OFFICIAL_SPLITS, may_be_empty=True),
        checks.between("latitude", -90, 90, "warn", may_be_empty=True),
        checks.between("longitude", -180, 180, "warn", may_be_empty=True),
        *checks.from_recipe(recipe, "raw"),
    ]


def curated_screen(recipe: Recipe) -> list[Check]:
    """The checks that quarantine. They run first, so a failing copy never stands for a good one."""
    not_blank = Check(
        "clean_text is not blank",
        "expect_column_value_lengths_to_be_between",
        {"column": "clean_text", "min_value": 1},
        "quarantine",
    )
    redacted = [checks.no_personal_data("clean_text", "quarantine")] * recipe.curate.redact
    added = checks.from_recipe(recipe, "curated")
    return [not_blank, *redacted, *(check for check in added if check.severity == "quarantine")]


def curated_suite(recipe: Recipe, ruled_keep: pl.Series) -> list[Check]:
    """The checks of the table as it is written."""
    settings = recipe.curate
    suite = [
        checks.has_rows(),
        checks.has_columns(CURATED),
        checks.unique("id"),
        Check(
            "author is a pseudonym",
            "expect_column_values_to_match_regex",
            {"column": "author", "regex": r"^[0-9a-f]{24}\Z"},
            may_be_empty=True,
        ),
        checks.in_set("language_group", [*LANGUAGE_GROUPS.values()]),
        checks.between("language_confidence", 0, 1),
        checks.in_set("county", COUNTIES, may_be_empty=True),
    ]
    if settings.language_model == "mavuno":
        suite.append(checks.in_set("language", LANGUAGES))
    if settings.duplicates.remove != "ids":
        suite.append(_no_repeated_text(ruled_keep, settings.protect_test))
    if not settings.redact:
        suite.append(checks.no_personal_data("clean_text", "warn"))
    return suite + [c for c in checks.from_recipe(recipe, "curated") if c.severity != "quarantine"]


def _no_repeated_text(ruled_keep: pl.Series, protect_test: bool) -> Check:
    removable = (pl.col("kind") != "survey") & ~pl.col("row").is_in(ruled_keep.to_list())
    if protect_test:
        removable &= pl.col("official_split").ne_missing("test")
    return Check(
        "No text repeats within a split, bar rows that must stay",
        "expect_compound_columns_to_be_unique",
        {"column_list": ["text_hash", "official_split"]},
        may_be_empty=True,
        where=removable & pl.col("text_hash").is_not_null(),
    )


def votes_suite(recipe: Recipe) -> list[Check]:
    """Each declared label set and range. These only warn: `label` stops, with the fix to make."""
    suite = []
    for name, task in recipe.tasks.items():
        if task.type == "continuous":
            check = task.range and checks.between("score", *task.range, "warn", may_be_empty=True)
        else:
            check = checks.in_set("label", task.labels, "warn", True) if task.labels else None
        if check:
            title = f"{name}: {check.title}"
            suite.append(replace(check, title=title, where=pl.col("task") == name))
    return suite


def votes_table(votes: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    """One `label` or `score` a row, after aliases. An LLM's invalid answer is an abstention."""
    tasks = settled_tasks(votes, recipe.tasks)
    valid, invalid = check_votes(votes, tasks)
    parts = [invalid.filter(pl.col("kind") != "llm")]
    for name, task in tasks.items():
        own = valid.filter(task=name)
        parts.append(own.with_columns(value=task.classes(own["value"])).explode("value"))
    # A word where a score belongs is outside every range.
    score = pl.col("value").cast(pl.Float64, strict=False).fill_null(inf).fill_nan(inf)
    return pl.concat(parts).drop_nulls("value").select("id", "task", label="value", score=score)
