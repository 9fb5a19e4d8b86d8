import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn.metrics import MetricFrame, selection_rate, true_positive_rate
from hypothesis import given
from hypothesis import strategies as st

import mavuno
from mavuno.errors import InputError


def outscores(high, low):
    pairs = np.subtract.outer(high, low)
    return np.mean((pairs > 0) + 0.5 * (pairs == 0)) if pairs.size else np.nan


def brute_delta_xauc(truth, scores, group):
    ahead = outscores(scores[group & truth], scores[~group & ~truth])
    return ahead - outscores(scores[~group & truth], scores[group & ~truth])


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    group = rng.random(300) < 0.35
    truth = rng.random(300) < 0.4 + 0.2 * group
    return truth, np.round(0.3 + 0.3 * truth + 0.1 * group + rng.normal(0, 0.2, 300), 1), group


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.booleans()), min_size=1))
def test_delta_xauc_is_the_count_over_all_pairs_or_has_a_reason(drawn):
    truth, scores, group = map(np.array, zip(*drawn, strict=True))
    result = mavuno.group_fairness(truth, scores, group, threshold=2, resamples=5)
    expected = brute_delta_xauc(truth, scores, group)
    assert result.delta_xauc == (None if np.isnan(expected) else pytest.approx(expected, abs=1e-9))
    for name in result.intervals:
        value = getattr(result, name)
        assert name in result.reasons if value is None else np.isfinite(value)


def test_rates_match_fairlearn(rows):
    truth, scores, group = rows
    frame = MetricFrame(
        metrics={"rate": selection_rate, "tpr": true_positive_rate},
        y_true=truth,
        y_pred=scores >= 0.5,
        sensitive_features=group.astype(int),
    )
    result, rates = mavuno.group_fairness(truth, scores, group), frame.by_group["rate"]
    assert result.disparate_impact == pytest.approx(rates[0] / rates[1])
    assert result.fairness_violation == pytest.approx(frame.difference("to_overall")["tpr"])
    assert (result.privileged_size, result.protected_size) == (group.sum(), (~group).sum())
    assert not result.too_small_to_tell


def test_the_interval_matches_a_brute_force_bootstrap(rows):
    draws = np.random.default_rng(1).integers(300, size=(1000, 300))
    brute = [brute_delta_xauc(*(column[draw] for column in rows)) for draw in draws]
    interval = mavuno.group_fairness(*rows).intervals["delta_xauc"]
    assert interval == pytest.approx(np.quantile(brute, [0.025, 0.975]), abs=0.015)


def test_a_single_precision_score_on_the_threshold_is_positive(rows):
    truth, scores, group = rows
    narrow = mavuno.group_fairness(truth, scores.astype(np.float32), group, np.float64(0.7))
    assert narrow == mavuno.group_fairness(truth, scores, group, 0.7)


def test_people_are_resampled_whole(rows):
    once = mavuno.group_fairness(*rows)
    people = [f"person {n}" for n in range(300) for _ in range(5)]
    repeated = mavuno.group_fairness(*(np.repeat(column, 5) for column in rows), people=people)
    assert repeated == once


def test_a_perfect_model_has_no_adjusted_impact(rows):
    truth, _, group = rows
    result = mavuno.group_fairness(truth, truth, group)
    assert result.disparate_impact < 0.8
    assert result.adjusted_disparate_impact == pytest.approx(1)


def test_an_undefined_ratio_is_none_and_a_true_zero_is_zero():
    truth, scores, group = [1, 0, 1, 0], [0.1, 0.2, 0.9, 0.3], np.array([1, 1, 0, 0])
    result = mavuno.group_fairness(truth, scores, group)
    assert result.disparate_impact is None and result.too_small_to_tell
    assert "predicted positive" in result.reasons["disparate_impact"]
    assert mavuno.group_fairness(truth, scores, 1 - group).disparate_impact == 0
    assert mavuno.group_fairness([], [], []).fairness_violation is None
    assert mavuno.group_fairness([0, 0, 1, 0], scores, group).fairness_violation is None


@pytest.mark.parametrize(
    "column",
    [list, iter, pl.Series, pd.Series, lambda v: pd.Series(v, range(302, 0, -1)).convert_dtypes()],
)
def test_rows_with_no_group_are_left_out_in_any_kind_of_column(rows, column):
    extra = ([True, False], [0.9, 0.9], [None, None])
    given = (column([*own.tolist(), *more]) for own, more in zip(rows, extra, strict=True))
    result = mavuno.group_fairness(*given)
    assert result.left_out == 2
    assert result.delta_xauc == mavuno.group_fairness(*rows).delta_xauc


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.8, 0.2], [1, 0], [1, 0]), "position 0 is neither"),
        (([1, 0], [1, 0], ["Luo", "Kamba"]), "privileged must hold True and False"),
        (([1, 0], [1, np.nan], [1, 0]), "scores is missing at position 1"),
        (([1, 0], [1], [1, 0]), "differ in length"),
        (([1, 0], np.eye(2), [1, 0]), "scores must be one column"),
        (([1, 0], {0: 0.9, 1: 0.1}, [1, 0]), "scores must be one column"),
        (([1, 0], [1, 0], {True, False}), "privileged must be one column"),
        (([1, 0], [1, 0], [1, 0], None), "a number as threshold"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        mavuno.group_fairness(*arguments)
