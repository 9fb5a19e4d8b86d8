"""Grid search and pseudo-labelling: what they see, and what they keep."""

import numpy as np
import pytest

from mavuno.recipe.train import model_settings
from mavuno.recipe.train_models import PseudoLabels
from mavuno.train import fitting
from mavuno.train.examples import Examples
from mavuno.train.fitting import Parts, fit
from mavuno.train.learner import Learner, load
from mavuno.train.pseudo import freematch_thresholds, select

PSEUDO = model_settings({"model": "ngram", "pseudo_labels": True})


def parts_of(rides, labels=12):
    pool = Examples(rides.examples(300, seed=3).rows)
    return Parts(
        rides.examples(labels), rides.examples(90, seed=1), rides.examples(40, seed=2), pool
    )


def test_rideke_takes_the_percentile_of_each_batch_over_all_classes(rides):
    scores = np.array([[0.8, 0.1, 0.1], [0.4, 0.3, 0.3], [0.36, 0.34, 0.3], [0.34, 0.33, 0.33]])
    chosen = select(rides.tasks[0], scores, PseudoLabels(rule="percentile", percentile=90), batch=2)
    assert chosen.thresholds[:, 0] == pytest.approx([0.6, 0.6, 0.35, 0.35])
    assert chosen.accepted[:, 0].tolist() == [True, False, True, False]


def test_with_nine_classes_rideke_accepts_nearly_every_row_and_freematch_does_not(rides):
    scores = np.random.default_rng(0).dirichlet(np.ones(9), 640)
    shares = [
        select(rides.tasks[0], scores, PseudoLabels(rule=rule), batch=32).accepted.mean()
        for rule in ("percentile", "freematch")
    ]
    assert shares[0] > 0.97 and shares[1] < 0.6


def test_freematch_lowers_the_threshold_of_a_rare_class():
    scores = np.array([[0.9, 0.1], [0.9, 0.1], [0.3, 0.7], [0.9, 0.1]])
    assert freematch_thresholds(scores) == pytest.approx([0.85, 0.85 / 3])


@pytest.mark.parametrize("helps", [True, False])
def test_pseudo_labelling_is_kept_only_if_it_wins_on_validation(
    rides, monkeypatch, tmp_path, helps
):
    def stand_in(learner, train, pool, rule):
        more = rides.examples(200, seed=4)
        wrong = {task: target[::-1] for task, target in more.targets.items()}
        learner.fit(more if helps else Examples(more.rows, wrong), Examples.of([]))
        return []

    monkeypatch.setattr(fitting, "self_train", stand_in)
    parts = parts_of(rides)
    kept, control, pseudo = fit(PSEUDO, rides.setup(), parts, tmp_path / "saved")
    assert (control.report.name, pseudo.report.name) == ("ngram-supervised", "ngram-pseudo")
    assert kept.report.pseudo[0].chosen is helps
    winner = pseudo if helps else control
    assert np.array_equal(kept.scores["mood"], winner.scores["mood"])
    served = load(tmp_path / "saved", rides.setup()).predict(parts.test)
    assert np.allclose(served["mood"], winner.scores["mood"][-40:], atol=1e-5)


def test_pseudo_labelling_learns_words_that_the_labels_never_show(rides):
    run = fit(PSEUDO, rides.setup(rides.tasks[:1]), parts_of(rides))[0].report.pseudo[0]
    assert run.pseudo_score > run.control_score
    assert {(c.epoch, c.label) for c in run.counts} == {
        (e, x) for e in (1, 2, 3) for x in rides.tasks[0].labels
    }
    assert all(0 < count.accepted <= count.predicted for count in run.counts)


@pytest.mark.parametrize("model", ["ngram", "naive-bayes"])
def test_the_pool_holds_no_relative_of_a_judged_row(rides, monkeypatch, model):
    train, test = rides.examples(80), rides.examples(20, seed=2)
    pool = Examples(train.joined(test).joined(rides.examples(30, seed=3)).rows)
    seen, refine = [], Learner.refine

    def spy(learner, train, pseudo, *epochs):
        seen.append((set(train.groups), set(pseudo.groups)))
        refine(learner, train, pseudo, *epochs)

    monkeypatch.setattr(Learner, "refine", spy)
    settings = model_settings({"model": model, "pseudo_labels": True})
    fit(settings, rides.setup(), Parts(train, train.take(np.arange(0)), test, pool))
    taught, pooled = seen[0]
    assert len(taught) == 70  # the other ten became validation rows
    assert pooled == taught | set(range(30_000, 30_030))


def test_grid_search_keeps_the_best_point_and_never_looks_at_test_labels(rides):
    settings = model_settings({"model": "logistic", "grid": {"c": [1e-6, 10, 1e-5]}})
    parts, setup = parts_of(rides, labels=100), rides.setup(rides.tasks[:1])
    (result,) = fit(settings, setup, parts)
    assert [trial.values["c"] for trial in result.report.trials] == ["1e-06", "10.0", "1e-05"]
    assert result.report.validation["mood"] == result.report.trials[1].score > 0.9
    parts.test.targets["mood"][:] = [1, 0, 0]
    assert np.array_equal(fit(settings, setup, parts)[0].scores["mood"], result.scores["mood"])
