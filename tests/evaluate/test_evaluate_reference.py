"""The values that the reference data's own notes give for the health survey."""

import numpy as np
import pytest

import mavuno
from benchmarks import health_paper as paper
from benchmarks import reproduce
from mavuno.stats.regression import Design

pytestmark = pytest.mark.usefixtures("reference_data")


@pytest.fixture
def trust():
    return paper.truth("trust"), paper.predicted("Qwen2.5-72B", "trust")


def test_scores(trust):
    truth, values = trust
    found = reproduce.scored(truth, 0.8, values, values, values >= 0.8)
    assert found[:3] == pytest.approx([0.4666, 0.2279, 0.7050], abs=5e-5)


@pytest.mark.parametrize(
    ("tribe", "expected"),
    [
        ("Kikuyu", (-0.0436, 1.1387, 0.0395)),
        ("Kamba", (0.0662, 0.8842, 0.0149)),
        ("Luo", (-0.0205, 1.0349, 0.0292)),
    ],
)
def test_fairness_by_tribe(trust, tribe, expected):
    truth, values = trust
    result = mavuno.group_fairness(truth >= 0.8, values, paper.survey()["D3-Tribe"] == tribe, 0.8)
    found = result.delta_xauc, result.disparate_impact, result.fairness_violation
    assert found == pytest.approx(expected, abs=5e-5)


def test_fairness_without_refusals(trust):
    truth, values = trust
    tribes = paper.survey()["D3-Tribe"].replace("I choose not to answer", None)
    result = mavuno.group_fairness(truth >= 0.8, values, tribes == "Kikuyu", 0.8)
    assert (result.delta_xauc, result.disparate_impact) == pytest.approx(
        (-0.0473, 1.1448), abs=5e-5
    )


def test_error_regression(trust):
    flags = {name: paper.numbers(name) > 0 for name in paper.FEATURES}
    terms = Design(flags, np.arange(2170), False, fewest=1).fit(trust[0] - trust[1])
    expected = [(-0.1145, 0.1995), (0.0150, 0.0107), (-0.0194, 0.0092), (0.0299, 0.0191)]
    found = np.array([(term.coefficient, term.standard_error) for term in terms])
    assert found == pytest.approx(np.array(expected), abs=5e-5)
