"""Simulated surveys with strata, clusters and weights, coded by a biased LLM and some humans."""

import numpy as np

from mavuno.stats.survey import Coding, MeanEstimator, SurveyDesign

_RECALL, _FALSE_ALARMS = 0.9, (0.05, 0.25)  # the LLM sees the class too often, more so in group 1


def coverage(share, coded, per_cluster, runs, people=1200):
    """For group 1, a third of the people: coverage, width, width without the LLM, the LLM's bias.

    Clusters lean towards the class or away from it. One stratum has twice the other's rate and a
    third of its weight. `coded` is the size of the human sample, or None if humans code all.
    """
    rng = np.random.default_rng(0)
    clusters = np.arange(people) // per_cluster
    strata = np.arange(clusters[-1] + 1) % 2
    rates, results = share * np.array([0.8, 1.6])[strata], []
    for _ in range(runs):
        weights = np.array([3, 1])[strata[clusters]] * rng.uniform(0.5, 1.5, people)
        groups = (rng.random(people) < 1 / 3).astype(int)
        truth = rng.random(people) < rng.beta(8 * rates, 8 * (1 - rates))[clusters]
        llm = rng.random(people) < np.where(truth, _RECALL, np.take(_FALSE_ALARMS, groups))
        sampled = rng.permutation(people) < (coded or 0)
        known = np.where(sampled | (coded is None), truth, np.nan)
        coding = Coding(weights, known, sampled, llm.astype(float))
        trust = MeanEstimator(SurveyDesign(clusters, strata, 0 * groups)).trust(coding)
        estimator = MeanEstimator(SurveyDesign(clusters, strata, groups))
        ours, alone = (estimator.means(coding, each, shares=True) for each in (trust, 0))
        bias = np.average(llm, weights=weights * groups) - share
        widths = ((each.high - each.low)[1] for each in (ours, alone))
        results.append((ours.low[1] <= share <= ours.high[1], *widths, bias))
    names = ("covered", "width", "human width", "LLM bias")
    return dict(zip(names, np.mean(results, axis=0), strict=True))


def fixed_survey():
    """A small survey with no random draws, so that other packages' figures for it stay valid."""
    row = np.arange(240)
    stratum, cluster = row // 80, row // 8
    return {
        "stratum": stratum,
        "cluster": cluster,
        "weight": 1 + stratum + (row * 7 % 5) / 4,
        "group": np.where(cluster % 7 == 0, 0, row * row % 7 % 2),  # some clusters lack group 1
        "theme": ((row * 13 + cluster**2) % 11 < 2 + cluster % 5).astype(float),
        "score": (row * 17 % 23) / 23 + cluster % 4 / 5,
    }
