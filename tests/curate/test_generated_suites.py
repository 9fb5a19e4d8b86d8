"""Each generated check must be able to fail."""

import polars as pl

from mavuno.curate import suites
from mavuno.runtime.executor import Executor
from mavuno.runtime.validation.suite import validate

POSTS = [
    {"id": "a", "text": "Mvua imenyesha usiku kucha", "username": "juma_k", "location": "Kisumu"},
    {"id": "b", "text": "The driver cancelled my trip", "username": "amina", "location": "Nakuru"},
]


def statuses(suite, table, tmp_path):
    table.write_parquet(tmp_path / "table.parquet")
    result = validate("table", suite, [tmp_path / "table.parquet"], Executor(1)).result
    return {check.title: check.status for check in result.checks}


def test_every_curated_check_passes_good_rows_and_fails_spoilt_ones(curator, tmp_path):
    good = curator.add(POSTS).run().records
    recipe, nobody = curator.project.recipe, pl.Series(dtype=pl.UInt32)
    suite = suites.curated_screen(recipe) + suites.curated_suite(recipe, nobody)
    assert set(statuses(suite, good, tmp_path).values()) == {"passed"}
    spoilt = good.drop("question").with_columns(
        id=pl.lit("a"),
        clean_text=pl.Series(["", "andika kwa juma@example.com"]),
        author=pl.lit("juma_k"),
        language=pl.lit("swahili"),
        language_group=pl.lit("Kiswahili"),
        language_confidence=1.5,
        county=pl.lit("Gotham"),
        text_hash=pl.col("text_hash").first(),
    )
    passed = [title for title, is_ in statuses(suite, spoilt, tmp_path).items() if is_ != "failed"]
    assert passed == ["The table has rows"]


def test_every_raw_check_fails_spoilt_rows(curator, tmp_path):
    curator.add(POSTS).run()
    spoilt = curator.project.table("collect", "records").drop("query")
    spoilt = spoilt.with_columns(
        id=pl.Series(["a", None]),
        text=pl.Series([None, "sawa"]),
        source=pl.lit("elsewhere"),
        official_split=pl.lit("dev"),
        latitude=136.8,
        longitude=-200.0,
    )
    found = statuses(suites.raw_suite(curator.project.recipe), spoilt, tmp_path)
    assert [title for title, status in found.items() if status != "failed"] == [
        "The table has rows"
    ]


def test_votes_are_checked_against_the_declared_labels_and_range(curator):
    tasks = {
        "tone": {"column": "tone", "labels": ["good", "bad"], "aliases": {"poa": "good"}},
        "tags": {"column": "tags", "type": "multi", "labels": ["rain", "fare"]},
        "stars": {"column": "stars", "type": "continuous", "range": [1, 5]},
    }

    def failing(**second):
        first = {"tone": "Poa", "tags": "rain, fare", "stars": "4"}
        curator.write([POSTS[0] | first, POSTS[1] | second], "posts")
        votes = curator.run(tasks).summary.suites[-1]
        return [curator.listing(c.listing)["id"].to_list() for c in votes.checks if c.failing]

    curator.add(POSTS)
    assert failing(tone="BAD", tags="none", stars="") == []
    assert failing(tone="baad", tags="rain, hail", stars="7") == [["b"]] * 3
    assert failing(tone="n/a", tags="fare", stars="many") == [["b"]]
