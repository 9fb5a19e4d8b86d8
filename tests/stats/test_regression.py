import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from mavuno.stats.regression import DesignMatrix

RNG = np.random.default_rng(0)
FEATURES = {name: RNG.random(400) < share for name, share in (("a", 0.3), ("b", 0.5), ("c", 0.4))}
ERRORS = 0.3 * FEATURES["a"] + RNG.normal(size=400) + np.repeat(RNG.normal(size=100), 4)


@pytest.mark.parametrize("rows_a_person", [1, 4])
@pytest.mark.parametrize("formula", ["error ~ a + b + c", "error ~ (a + b + c) ** 2"])
def test_coefficients_match_statsmodels(formula, rows_a_person):
    people = np.arange(400) // rows_a_person
    model = smf.ols(formula, pd.DataFrame(FEATURES).astype(int).assign(error=ERRORS))
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": people}, "use_t": True}
    theirs = model.fit(**(clustered if rows_a_person > 1 else {}))
    terms = DesignMatrix(FEATURES, people, "**" in formula, fewest=10).fit(ERRORS)
    assert len(terms) == len(theirs.params) - 1
    for term in terms:
        name = ":".join(term.features)
        expected = theirs.params[name], theirs.bse[name], theirs.pvalues[name]
        assert (term.coefficient, term.standard_error, term.p_value) == pytest.approx(expected)


def test_rare_constant_and_collinear_features_are_not_estimable():
    one_person = np.arange(400) < 20
    features = {**FEATURES, "rare": one_person, "all": np.ones(400, bool), "not": ~FEATURES["a"]}
    people = np.where(one_person, 0, np.arange(400))
    terms = DesignMatrix(features, people, False, fewest=10).fit(ERRORS)
    assert [(term.reason, term.coefficient) for term in terms[3:]] == [
        ("too few people have it", None),
        ("too few people lack it", None),
        ("collinear with other terms", None),
    ]
    alone = DesignMatrix(FEATURES, people, False, fewest=10).fit(ERRORS)
    assert [t.coefficient for t in terms[:3]] == pytest.approx([t.coefficient for t in alone])
