import numpy as np
import pytest
from standins.surveys import coverage, fixed_survey

from mavuno.stats.survey import Coding, MeanEstimator, SurveyDesign

STRATA = np.arange(30) // 10
# From R's survey 4.1.1: `svyciprop(method="beta")`, and `svymean` with `confint(df=degf(design))`,
# on the whole design and on the subset of each group. Value, standard error, low and high.
FROM_R = {
    "theme": [
        (0.3475, 0.0362362558, 0.273868878, 0.426927967),
        (0.381294964, 0.0402989188, 0.298911742, 0.469033146),
        (0.244519393, 0.0640287294, 0.125321211, 0.401581577),
    ],
    "score": [
        (0.766699275, 0.0459710549, 0.672374462, 0.861024089),
        (0.762301196, 0.0436028752, 0.672835486, 0.851766906),
        (0.78010118, 0.0676400085, 0.639824388, 0.920377972),
    ],
}


@pytest.mark.parametrize("name", FROM_R)
def test_estimates_and_intervals_match_rs_survey_package(name):
    data, found = fixed_survey(), []
    for groups in (0 * data["group"], data["group"]):
        estimator = MeanEstimator(SurveyDesign(data["cluster"], STRATA, groups))
        own = estimator.means(Coding.complete(data["weight"], data[name]), shares=name == "theme")
        found += zip(own.value, own.standard_error, own.low, own.high, strict=True)
    assert np.array(found) == pytest.approx(np.array(FROM_R[name]), abs=1e-8)


def test_a_stratum_with_one_cluster_matches_rs_adjustment():
    data = fixed_survey()
    estimator = MeanEstimator(
        SurveyDesign(data["cluster"], np.r_[STRATA[:-1], 3], 0 * data["group"])
    )
    found = estimator.means(Coding.complete(data["weight"], data["score"]), shares=False)
    assert found.standard_error[0] == pytest.approx(0.0461350155)


@pytest.mark.parametrize(("share", "coded", "size"), [(0.3, 300, 20), (0.03, 45, 1)])
def test_corrected_intervals_cover_where_the_llms_own_share_is_wrong(share, coded, size):
    found = coverage(share, coded, size, runs=200, people=900)
    assert found["covered"] >= 0.92 and found["LLM bias"] > 0.1
    assert share < 0.1 or found["width"] < 0.95 * found["human width"]


def test_rows_that_were_picked_for_coding_stand_for_themselves_alone():
    truth = np.r_[np.ones(100), np.tile([1.0, 0, 0, 0], 25), np.full(800, np.nan)]
    row = np.arange(1000)
    coding = Coding(np.ones(1000), truth, (row >= 100) & (row < 200), np.zeros(1000))
    found = MeanEstimator(SurveyDesign(row, 0 * row, 0 * row)).means(coding, shares=True)
    assert found.value[0] == pytest.approx((100 + 900 / 4) / 1000)
