import json

import polars as pl
import pytest

from mavuno.errors import InputError
from mavuno.recipe import parse_recipe
from mavuno.recipe.expectations import expectation_types, is_row_wise
from mavuno.runtime.content_cache import ContentCache
from mavuno.runtime.executor import Executor
from mavuno.runtime.tables import shards, write_table
from mavuno.runtime.validation import checks
from mavuno.runtime.validation.checks import Check
from mavuno.runtime.validation.suite import save, validate

POSTS = pl.DataFrame(
    {
        "id": ["a", "b", "c", "d", "e", "a"],
        "text": ["sawa", "<i>nipigie</i> 0712 345 678", "poa", None, "bei ni 1500", "asante"],
        "score": [0.1, 0.2, 0.3, 0.4, 0.5, 9.0],
        "county": pl.Series([None] * 6, dtype=pl.String),
    }
)


def run(tmp_path, suite, frame=POSTS, shard_rows=4):
    table = tmp_path / f"table-{shard_rows}"
    write_table(frame, table, dict(frame.schema), shard_rows)
    return validate("raw", suite, shards(table), Executor(1))


def test_failing_rows_are_found_across_shards(tmp_path):
    suite = [
        checks.unique("id"),
        checks.between("score", 0, 1, "quarantine"),
        checks.no_personal_data("text", "warn"),
        checks.not_null("text", "quarantine"),
        checks.has_rows(),
        checks.has_columns(POSTS.columns, exactly=True),
    ]
    validation = run(tmp_path, suite)
    assert [check.status for check in validation.result.checks] == ["failed"] * 4 + ["passed"] * 2
    assert [rows.rows() for _, rows in validation.failures()] == [
        [("a", "a"), ("a", "a")],
        [("a", "9.0")],
        [("b", None)],
        [("d", None)],
    ]
    assert [f.level for f in validation.result.findings()] == ["stop", "warn", "warn", "warn"]


def test_shard_size_changes_no_result(tmp_path):
    score = {"column": "score", "max_value": 1}
    suite = [
        Check("mostly", "expect_column_values_to_be_between", {**score, "mostly": 0.8}),
        Check("mean", "expect_column_mean_to_be_between", {**score, "max_value": 2}),
        checks.no_personal_data("text"),
    ]
    whole, cut = (run(tmp_path, suite, shard_rows=rows).result for rows in (6, 1))
    assert whole == cut
    assert [check.status for check in cut.checks] == ["passed", "passed", "failed"]


def test_every_failing_row_is_quarantined_beyond_the_librarys_cap(tmp_path):
    frame = pl.DataFrame({"id": [str(n) for n in range(500)], "score": [2.0] * 500})
    validation = run(tmp_path, [checks.between("score", 0, 1, "quarantine")], frame, 500)
    assert validation.failing[0].height == 500


def test_nothing_to_check_never_passes(tmp_path):
    suite = [
        checks.no_personal_data("county"),
        checks.in_set("county", ["Kisumu"], may_be_empty=True),
        checks.not_null("absent", "quarantine"),
        Check(
            "mean of words", "expect_column_mean_to_be_between", {"column": "id", "min_value": 1}
        ),
    ]
    suite.append(Check("raises", "expect_column_kl_divergence_to_be_less_than", {"column": "id"}))
    results = run(tmp_path, suite).result.checks
    assert [check.status for check in results] == ["failed", "not checked", *["failed"] * 3]
    assert "no column 'absent'" in results[2].detail and results[2].stops


def test_an_empty_table_fails(tmp_path):
    suite = [checks.has_rows(), checks.not_null("id"), checks.unique("id")]
    results = run(tmp_path, suite, POSTS.clear()).result.checks
    assert [check.status for check in results] == ["failed"] * 3


def test_a_condition_limits_the_rows(tmp_path):
    kwargs = {"column": "score", "max_value": 0.25}
    expectation = "expect_column_values_to_be_between"
    suite = [
        Check("misspelt", expectation, kwargs, where=pl.col("idd") == "c"),
        Check("where", expectation, kwargs, where=pl.col("id") == "c"),
    ]
    validation = run(tmp_path, suite)
    misspelt, limited = validation.result.checks
    assert misspelt.detail == "the table has no column 'idd'"
    assert (limited.checked, limited.bound) == (1, "at most 0.25")
    assert validation.failing[1].rows() == [("c", "0.3")]


def test_saved_files_hold_no_cell_and_the_library_loads_the_suite(tmp_path, capfd):
    from great_expectations import ExpectationSuite

    values = {"column": "text", "value_set": ["sawa"]}
    suite = [
        checks.no_personal_data("text"),
        Check("distinct", "expect_column_distinct_values_to_be_in_set", values),
    ]
    result = run(tmp_path, suite).result
    save(suite, result, tmp_path)
    saved = (tmp_path / "raw.results.json").read_text()
    assert "nipigie" not in saved + result.model_dump_json() + "".join(capfd.readouterr())
    assert [check["status"] for check in json.loads(saved)["checks"]] == ["failed", "failed"]
    loaded = ExpectationSuite(**json.loads((tmp_path / "raw.suite.json").read_text()))
    assert [e.expectation_type for e in loaded.expectations] == [c.expectation for c in suite]


def test_wrong_arguments_name_the_expectation(tmp_path):
    check = Check("typo", "expect_column_values_to_be_between", {"column": "score", "minimum": 1})
    with pytest.raises(InputError, match="expect_column_values_to_be_between does not accept"):
        run(tmp_path, [check])


def test_the_catalogue_agrees_with_the_library():
    from great_expectations.expectations import expectation
    from great_expectations.expectations.registry import get_expectation_impl

    row_wise = [name for name in expectation_types() if is_row_wise(name)]
    kinds = (
        expectation.ColumnMapExpectation,
        expectation.ColumnPairMapExpectation,
        expectation.MulticolumnMapExpectation,
    )
    assert len(row_wise) > 20
    assert all(issubclass(get_expectation_impl(name), kinds) for name in row_wise)


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ({"type": "expect_column_values_to_be_uniq"}, "mean 'expect_column_values_to_be_unique'"),
        ({"type": "expect_column_mean_to_be_between", "severity": "quarantine"}, "no rows"),
        ({"type": "expect_column_to_exist", "kwargs": {"row_condition": "1"}}, "as code"),
    ],
)
def test_the_recipe_refuses_a_check_that_cannot_run(project, added, message):
    project.content |= {"sources": [{"path": "posts.csv"}], "curate": {"expectations": [added]}}
    with pytest.raises(InputError, match=message):
        parse_recipe(project.content, project.root)


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        (checks.has_columns(["text"]), {"text": ["sawa"]}, {"body": ["sawa"]}),
        (checks.not_null("text"), {"text": ["sawa", ""]}, {"text": ["sawa", None]}),
        (
            Check("rows", "expect_table_row_count_to_equal", {"value": 2}),
            {"text": ["sawa"] * 2},
            {"text": ["sawa"] * 3},
        ),
    ],
)
def test_a_kept_result_answers_for_no_other_table(tmp_path, check, passing, failing):
    file, cache = tmp_path / "table", ContentCache(tmp_path / "cache")
    for columns, status in ((passing, "passed"), (failing, "failed")):
        pl.DataFrame(columns).with_columns(id=pl.lit("a")).write_parquet(file)
        validation = validate("raw", [check], [file], Executor(1), cache=cache)
        assert validation.result.checks[0].status == status
