import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from statsmodels.stats.multitest import multipletests

from mavuno.stats import metrics
from mavuno.stats.bootstrap import MOST_UNITS, Bootstrap, estimate
from mavuno.stats.estimate import Estimate
from mavuno.stats.label_errors import disputed_classes, disputed_labels, disputed_scores
from mavuno.stats.significance import holm, paired_bootstrap_test, paired_t_test

pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label")


def one_hot(classes, count):
    return np.eye(count, dtype=bool)[classes]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 9)), min_size=1))
def test_class_figures_match_scikit_learn_in_a_resample_too(rows):
    truth, predicted, people = np.array(rows).T
    bootstrap = Bootstrap(people, 1)
    outcomes = metrics.class_outcomes(one_hot(truth, 4), one_hot(predicted, 4), bootstrap)
    ours = metrics.averaged(outcomes)
    accuracy = metrics.accuracy(one_hot(truth, 4), one_hot(predicted, 4), bootstrap)
    for draw, weights in enumerate(bootstrap.weights[:, bootstrap.unit].astype(int)):
        y, p = np.repeat(truth, weights), np.repeat(predicted, weights)
        assert accuracy[draw] == pytest.approx(sk.accuracy_score(y, p))
        for how in ("macro", "weighted"):
            theirs = sk.precision_recall_fscore_support(y, p, average=how, zero_division=0)
            found = [ours[f"{how}_{name}"][draw] for name in ("precision", "recall", "f1")]
            assert found == pytest.approx(theirs[:3])
    confusion = metrics.confusion(one_hot(truth, 4), one_hot(predicted, 4))
    assert (confusion == sk.confusion_matrix(truth, predicted, labels=range(4))).all()


def test_auc_and_its_interval_match_recomputing_it_on_resampled_people():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(120), 4)
    truth = rng.random(480) < 0.4
    scores = np.round(truth * rng.normal(1, 1, 120)[people] + rng.normal(size=480), 1)
    bootstrap = Bootstrap(people, 300)
    ours = metrics.class_aucs(truth[:, None], scores[:, None], bootstrap)[:, 0]
    weights = bootstrap.weights[:, bootstrap.unit]
    theirs = np.array([sk.roc_auc_score(truth, scores, sample_weight=w) for w in weights])
    assert ours[0] == pytest.approx(theirs[0], abs=1e-12)
    assert estimate(ours).low == pytest.approx(estimate(theirs).low, abs=0.003)
    assert estimate(ours).high == pytest.approx(estimate(theirs).high, abs=0.003)


def test_regression_figures_match_even_far_from_zero():
    rng = np.random.default_rng(0)
    truth = 1e6 + rng.normal(size=200)
    predicted = truth + rng.normal(size=200)
    ours = metrics.regression(truth, predicted, Bootstrap(np.arange(200), 0))
    assert ours["r"][0] == pytest.approx(scipy_stats.pearsonr(truth, predicted)[0])
    assert ours["mse"][0] == pytest.approx(sk.mean_squared_error(truth, predicted))
    assert ours["rmse"][0] == pytest.approx(sk.root_mean_squared_error(truth, predicted))


def test_r_is_undefined_for_a_constant_answer():
    draws = metrics.regression(np.arange(7.0), np.full(7, 0.1), Bootstrap(np.arange(7), 20))
    assert estimate(draws["r"], "constant") == Estimate(None, reason="constant")


def test_calibration_matches_scikit_learns_curve():
    rng = np.random.default_rng(0)
    stated = rng.random((500, 1))
    happened, once = rng.random((500, 1)) < stated**2, Bootstrap(np.arange(500), 0)
    seen, said = calibration_curve(happened[:, 0], stated[:, 0], n_bins=10)
    ours = np.array(metrics.reliability(happened, stated))
    assert ours[:, :2] == pytest.approx(np.column_stack([said, seen]))
    error = np.average(abs(seen - said), weights=ours[:, 2])
    assert metrics.calibration_error(happened, stated, once)[0] == pytest.approx(error)
    brier = sk.brier_score_loss(happened[:, 0], stated[:, 0])
    assert metrics.brier(happened, stated, once)[0] == pytest.approx(brier)


@pytest.mark.parametrize("people", [400, 5 * MOST_UNITS])
def test_repeating_a_persons_row_does_not_narrow_the_interval(people):
    values = np.random.default_rng(0).normal(size=people)
    figure = estimate(Bootstrap(np.repeat(np.arange(people), 9)).means(np.repeat(values, 9))[0])
    assert figure.high - figure.low == pytest.approx(2 * 1.96 / people**0.5, rel=0.1)


def test_a_ratio_that_is_often_infinite_has_no_upper_bound():
    assert estimate(np.array([2.0, *[1.5] * 90, *[np.inf] * 10])) == Estimate(2.0, 1.5, None)


def test_paired_tests():
    first, second = np.array([0.61, 0.64, 0.58, 0.66, 0.6]), np.array([0.6, 0.6, 0.59, 0.6, 0.57])
    assert paired_t_test(first, second) == pytest.approx(scipy_stats.ttest_rel(first, second)[1])
    assert paired_t_test(first, first) is None
    assert paired_bootstrap_test(np.array([0.1, *[0.1] * 95, *[-0.1] * 4])) == pytest.approx(0.1)
    assert paired_bootstrap_test(np.zeros(100)) == 1
    assert paired_bootstrap_test(np.full(100, 0.2)) is None


def test_holm_matches_statsmodels_and_skips_missing_tests():
    p_values = [0.04, 0.001, 0.012, 0.011, 0.5, 0.6, 0.04, 0.0]
    theirs = multipletests(p_values, method="holm")[1]
    assert holm([None, *p_values]) == [None, *(pytest.approx(p) for p in theirs)]


def test_planted_label_errors_are_the_disputed_rows():
    rng = np.random.default_rng(0)
    actual = rng.integers(3, size=600)
    odds = np.exp(4 * one_hot(actual, 3) + 0.5 * rng.normal(size=(600, 3)))
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    labels = one_hot(np.where(np.arange(600) < 60, (actual + 1) % 3, actual), 3)
    for dispute in (disputed_classes, disputed_labels):
        rows, margins = dispute(labels, probabilities)
        assert len(rows) > 54 and rows.max() < 60 and margins.min() > 0.5
    scores = np.where(np.arange(600) == 7, 5.0, actual)
    assert disputed_scores(scores, actual + rng.uniform(-0.1, 0.1, 600))[0].tolist() == [7]
