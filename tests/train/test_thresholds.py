import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mavuno.tasks import Task
from mavuno.train.pseudo import select_by_share
from mavuno.train.thresholds import matching_offsets, shifted, tuned_offsets

SINGLE = Task(name="mood", labels=list("abcd"))
MULTI = Task(name="topics", type="multi", labels=list("abcd"))
SHARES = np.array([0.5, 0.3, 0.2, 0.0])


def lopsided(seed):
    return np.random.default_rng(seed).dirichlet([20, 2, 1, 1], 500)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([SINGLE, MULTI]))
def test_matching_predicts_each_class_for_its_share_of_the_rows(seed, task):
    scores = lopsided(seed)
    moved = shifted(task, scores, matching_offsets(task, scores, SHARES))
    assert np.allclose(task.decide(moved).mean(axis=0), SHARES, atol=0.01)


def test_shares_are_not_matched_where_validation_shows_that_they_differ():
    scores = lopsided(0)
    target = SINGLE.decide(scores) * 1.0
    assert not tuned_offsets(SINGLE, scores, SHARES, scores, target).any()


def test_each_class_teaches_its_surest_rows_in_the_labelled_shares():
    chosen = select_by_share(SINGLE, lopsided(0), SHARES, part=0.4)
    taught = (chosen.predicted & chosen.accepted).sum(axis=0)
    assert np.allclose(taught, 200 * SHARES, atol=3)
