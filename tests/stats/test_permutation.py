import numpy as np
import pytest
from scipy import stats as scipy_stats
from statsmodels.stats.contingency_tables import StratifiedTable

from mavuno.stats.permutation import Gap, MaximumTest, Permutations, combine


def against_the_rest(classes, cells, people=None, permutations=2000):
    each = np.eye(cells.max() + 1, dtype=bool)
    people = np.arange(len(cells)) if people is None else people
    rng = np.random.default_rng(1)
    return Permutations(classes, cells, people, (each, ~each), permutations, rng)


def test_the_statistic_is_cochran_mantel_haenszels():
    rng = np.random.default_rng(0)
    classes, cells, hits = (
        rng.integers(3, size=300),
        rng.integers(2, size=300),
        rng.random(300) < 0.4,
    )
    gap = against_the_rest(classes, cells).gap(hits)
    tables = [np.bincount((2 * cells + hits)[classes == c]).reshape(2, 2) for c in range(3)]
    expected = StratifiedTable(tables).test_null_odds().statistic
    assert gap.totals[0, 0] ** 2 / gap.variance[0] == pytest.approx(expected)


def test_permuted_counts_are_hypergeometric():
    cells, hits = (np.arange(40) < 12).astype(int), np.arange(40) % 4 == 0
    counts = against_the_rest(np.zeros(40, int), cells).gap(hits).totals[1:, 1] + 12 * 10 / 40
    shares = np.bincount(np.rint(counts).astype(int), minlength=11) / len(counts)
    assert shares == pytest.approx(scipy_stats.hypergeom(40, 10, 12).pmf(range(11)), abs=0.025)


def test_permuting_in_blocks_keeps_the_spread_for_small_and_large_groups():
    rng = np.random.default_rng(0)
    cells = rng.choice(4, 100_003, p=[0.0004, 0.01, 0.3, 0.6896])
    values = rng.random(len(cells)) + 0.2 * (cells == 2)
    gap = against_the_rest(np.zeros(len(cells), int), cells).gap(values)
    z = gap.totals / np.sqrt(gap.variance)
    assert z[1:].std(axis=0) == pytest.approx(1, abs=0.08)
    assert z[1:].mean(axis=0) == pytest.approx(0, abs=0.1)
    assert z[0, 2] > 50


def test_one_prolific_person_is_not_a_group_effect():
    people = np.concatenate([np.zeros(300, int), np.arange(1, 201)])
    cells, hits = people % 2, (people == 0) | (people % 4 >= 2)
    gap = against_the_rest(np.zeros(500, int), cells, people).gap(hits)
    assert abs(gap.standardised[0]).max() < 1


def test_balanced_gaps_add_differences_in_means():
    rng = np.random.default_rng(0)
    truth, cells, values = rng.random(400) < 0.1, rng.integers(2, size=400), rng.random(400)
    permutations = against_the_rest(truth.astype(int), cells)
    rare, common = (permutations.gap(values, side) for side in (truth, ~truth))
    both = rare.balanced_with(common)
    means = [[values[side & (cells == c)].mean() for c in (0, 1)] for side in (truth, ~truth)]
    scale = 2 * rare.weight[1] * common.weight[1] / both.weight[1]
    assert both.totals[0, 1] / scale == pytest.approx(np.diff(means).sum())
    assert both.totals[1:, 1].var() == pytest.approx(both.variance[1], rel=0.1)


def test_p_values_count_the_largest_statistic_over_all_gaps():
    test, none = MaximumTest(3), np.zeros(2)
    first = test.add(
        Gap(np.array([[3.0, 9], [1, 9], [-4, 9], [0, 9]]), none, none), np.array([1, 0], bool)
    )
    test.add(Gap(np.array([[0.0, 0], [3, 0], [0, 0], [0, 1]]), none, none), np.array([1, 1], bool))
    assert test.p_values(first) == pytest.approx([3 / 4, np.nan], nan_ok=True)


def test_combining_many_codes_does_not_overflow():
    columns = np.random.default_rng(0).integers(1000, size=(12, 50)).repeat(2, axis=1)
    assert np.array_equal(combine(*columns), np.unique(columns.T, axis=0, return_inverse=True)[1])
