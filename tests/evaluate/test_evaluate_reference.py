"""The values that the reference data's own notes give for the health survey."""

import numpy as np
import polars as pl
import pytest

import mavuno
from mavuno.io.files.tables import read_table
from mavuno.stats import metrics
from mavuno.stats.bootstrap import Bootstrap
from mavuno.stats.regression import DesignMatrix


@pytest.fixture(scope="module")
def workbook(reference_data):
    return read_table(reference_data / "health-survey" / "PredsSwahiliCulturalPsychData.xlsx")


@pytest.fixture(scope="module")
def tribes(reference_data):
    return read_table(reference_data / "health-survey" / "SwahiliCulturalPsychData.csv")["D3-Tribe"]


@pytest.fixture
def trust(workbook):
    return workbook["Label_TrustPhys", "Qwen2.5-72B_TrustPhys_Pred"].cast(pl.Float64).to_numpy().T


def test_scores(trust):
    truth, values = trust
    fit = metrics.regression(truth, values, Bootstrap(np.arange(len(truth)), 0))
    found = fit["r"][0], fit["rmse"][0], metrics.auc(truth >= 0.8, values)
    assert found == pytest.approx([0.4666, 0.2279, 0.7050], abs=5e-5)


@pytest.mark.parametrize(
    ("tribe", "expected"),
    [
        ("Kikuyu", (-0.0436, 1.1387, 0.0395)),
        ("Kamba", (0.0662, 0.8842, 0.0149)),
        ("Luo", (-0.0205, 1.0349, 0.0292)),
    ],
)
def test_fairness_by_tribe(trust, tribes, tribe, expected):
    truth, values = trust
    result = mavuno.group_fairness(truth >= 0.8, values, tribes == tribe, 0.8)
    found = result.delta_xauc, result.disparate_impact, result.fairness_violation
    assert found == pytest.approx(expected, abs=5e-5)


def test_fairness_without_refusals(trust, tribes):
    truth, values = trust
    tribes = tribes.replace("I choose not to answer", None)
    result = mavuno.group_fairness(truth >= 0.8, values, tribes == "Kikuyu", 0.8)
    assert (result.delta_xauc, result.disparate_impact) == pytest.approx(
        (-0.0473, 1.1448), abs=5e-5
    )


def test_error_regression(trust, workbook):
    flags = {
        c.name: c.cast(float).to_numpy() > 0
        for c in workbook["Sheng", "Tribal", "Loan", "CodeMixed"]
    }
    terms = DesignMatrix(flags, np.arange(2170), False, fewest=1).fit(trust[0] - trust[1])
    expected = [(-0.1145, 0.1995), (0.0150, 0.0107), (-0.0194, 0.0092), (0.0299, 0.0191)]
    found = np.array([(term.coefficient, term.standard_error) for term in terms])
    assert found == pytest.approx(np.array(expected), abs=5e-5)
