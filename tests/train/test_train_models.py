import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import KFold

from mavuno.errors import InputError
from mavuno.recipe.train import model_settings
from mavuno.tasks import Task
from mavuno.train.balance import class_weights, oversampled
from mavuno.train.examples import Examples
from mavuno.train.learner import Learner, load
from mavuno.train.ngram import ridge
from mavuno.train.ngram.features import NgramVocabulary
from mavuno.train.scoring import task_scores

LEARNERS = ["ngram", "logistic", "naive-bayes", "linear-svm", "rbf-svm"]
FOREST = {"model": "random-forest", "trees": 15, "ngrams": 1}


@pytest.mark.parametrize("settings", [*LEARNERS, FOREST], ids=str)
def test_every_task_type_is_learnt_and_survives_saving(rides, tmp_path, settings):
    named = {"model": settings} if isinstance(settings, str) else settings
    train, test = rides.examples(240), rides.examples(80, seed=1)
    train.targets["mood"][:30] = np.nan
    learner = rides.fitted(named | {"balance": "weights"}, train)
    scores = learner.predict(test)
    assert min(task_scores(rides.tasks, test, scores).values()) > 0.8
    assert np.corrcoef(scores["stars"][:, 0], test.targets["stars"][:, 0])[0, 1] > 0.7
    assert np.allclose(scores["mood"].sum(axis=1), 1)
    learner.save(tmp_path / "saved")
    again = load(tmp_path / "saved", rides.setup()).predict(test)
    assert all(np.array_equal(scores[task], again[task]) for task in scores)
    kinds = {path.suffix for path in (tmp_path / "saved").rglob("*.*")}
    assert kinds <= {".json", ".parquet", ".safetensors", ".skops"}


def test_the_trivial_model_gives_the_commonest_class_and_the_mean(rides):
    train = rides.examples(50)
    scores = rides.fitted("trivial", train).predict(rides.examples(2, seed=1))
    assert scores["mood"][0].argmax() == train.targets["mood"].sum(axis=0).argmax()
    assert scores["stars"][1, 0] == pytest.approx(train.targets["stars"][:, 0].mean())


def test_a_newer_saved_format_is_refused(rides, tmp_path):
    rides.fitted("trivial", rides.examples(5)).save(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="Upgrade Mavuno"):
        load(tmp_path, rides.setup())


@pytest.mark.parametrize("model", ["ngram", "logistic", "linear-svm"])
@pytest.mark.parametrize("rows", [1, 2, 6])
def test_a_handful_of_rows_gives_finite_scores(rides, model, rows):
    learner = rides.fitted(model, rides.examples(rows))
    odd = Examples.of(["", "😂", "maneno mapya", "x" * 50_000])
    scores = learner.predict(odd, {task.name: np.ones(4, bool) for task in rides.tasks})
    assert all(np.isfinite(answers).all() for answers in scores.values())


@pytest.mark.parametrize("text", ["", "😂"])
def test_ngram_copes_with_a_corpus_that_has_no_words(rides, text):
    examples = Examples.of([text] * 8, rides.examples(8).targets)
    assert np.isfinite(rides.fitted("ngram", examples).predict(examples)["mood"]).all()


def test_a_text_scores_the_same_whatever_is_beside_it(rides):
    learner, test = rides.fitted("ngram", rides.examples(60)), rides.examples(20, seed=1)
    alone = learner.predict(test.take(np.array([7])))
    assert np.allclose(alone["mood"], learner.predict(test)["mood"][7], atol=1e-5)


def test_tuned_thresholds_find_a_rare_label_that_a_half_misses(rides):
    def with_rare_label(count, seed):
        examples = rides.examples(count, seed)
        noisy = np.random.default_rng(seed + 9).random((count, 2)) < 0.3
        return Examples(examples.rows, {"topics": examples.targets["topics"] * noisy})

    train, test, tasks = with_rare_label(500, 0), with_rare_label(300, 1), rides.tasks[1:2]
    found = {}
    for balance in ("tuned", "none"):
        learner = rides.fitted({"model": "ngram", "balance": balance}, train, tasks)
        found[balance] = task_scores(tasks, test, learner.predict(test))["topics"]
    assert found["tuned"] > found["none"] + 0.15


@given(st.integers(0, 1000))
def test_shifted_conjugate_gradients_solve_every_shift(seed):
    rng = np.random.default_rng(seed)
    factor, right = rng.normal(size=(12, 5)), rng.normal(size=(12, 3)) * [1, 0, 5]
    matrix, shifts = factor @ factor.T, np.array([0.5, 2.0, 9.0])
    for shift, found in zip(shifts, ridge.solve_shifted(matrix.dot, right, shifts), strict=True):
        error = np.linalg.norm((matrix + shift * np.eye(12)) @ found - right, axis=0)
        assert (error <= 0.021 * np.linalg.norm(right, axis=0)).all()


def test_held_out_scores_match_scikit_learn_on_the_multiplied_out_features(rides, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([2.0], np.float32))
    examples = rides.examples(60)
    _, features = NgramVocabulary.learn(examples.texts)
    whole = features.weights(np.eye(60)).T
    target, folds = examples.targets["topics"], np.arange(60) % 3
    found = ridge.fit_ridge(features, target, np.ones(60), folds, np.zeros(2), 1.0).held_out
    kept = folds != 1
    model = Ridge(2.0, fit_intercept=False).fit(whole[kept], target[kept] - target[kept].mean(0))
    assert np.allclose(found[~kept], model.predict(whole[~kept]), atol=0.02)


def test_scores_agree_with_scikit_learn(rides):
    examples, rng = rides.examples(90), np.random.default_rng(3)
    scores = {name: rng.random(target.shape).round(1) for name, target in examples.targets.items()}
    truth = examples.targets
    assert task_scores(rides.tasks, examples, scores) == pytest.approx(
        {
            "mood": f1_score(truth["mood"].argmax(1), scores["mood"].argmax(1), average="macro"),
            "topics": f1_score(truth["topics"], scores["topics"] >= 0.5, average="macro"),
            "stars": roc_auc_score(truth["stars"][:, 1], scores["stars"][:, 1]),
        }
    )


def test_weights_and_oversampling_even_out_the_classes(rides):
    task, target = rides.tasks[0], np.eye(3)[[0] * 80 + [1] * 20 + [2] * 10]
    assert np.allclose((class_weights(task, target) * target).sum(axis=0), 110 / 3)
    repeated = oversampled(Examples.of(["a"] * 110, {"mood": target}), [task], seed=0)
    assert repeated.targets["mood"].sum(axis=0).tolist() == [80, 80, 80]


def test_labels_become_targets_and_back(rides):
    for task, values in zip(
        rides.tasks,
        (["positive", "negative"], ['["fare", "driver"]', "[]"], ["3.5", "1.0"]),
        strict=True,
    ):
        target = task.encode(pl.Series([*values, None]))
        assert task.decode(target[:2]).to_list() == values
        assert np.isnan(target[2]).all()
    assert target[0, 1] == 1
    assert task.model_copy(update={"ties": "low"}).encode(pl.Series(["3.5"]))[0, 1] == 0


@pytest.mark.parametrize(
    ("name", "auc", "f1"),
    [
        ("SubjectiveLit", 0.604, 0.589),
        ("TrustPhys", 0.711, 0.784),
        ("Anxiety", 0.585, 0.570),
        ("Numeracy", 0.540, 0.772),
    ],
)
def test_logistic_reproduces_the_health_papers_baseline(reference_data, rides, name, auc, f1):
    survey = pl.read_csv(
        reference_data / "health-survey/SwahiliCulturalPsychData.csv", infer_schema=False
    )
    values = survey[f"Label_{name}"]
    task = Task(name=name, type="continuous", median=values.cast(pl.Float64).median())
    examples = Examples.of(survey[f"Text_{name}"].fill_null(""), {name: task.encode(values)})
    # The regression duplicate is slow and is not what is checked here.
    settings = model_settings({"model": "logistic", "preset": "health", "regression_features": 5})
    found = []
    for train, test in KFold(5, shuffle=True, random_state=42).split(values):
        learner = Learner(settings, rides.setup([task]))
        learner.fit(examples.take(train), Examples.of([]))
        high, truth = (
            learner.predict(examples.take(test))[name][:, 1],
            examples.targets[name][test, 1],
        )
        found.append([roc_auc_score(truth, high), f1_score(truth, high >= 0.5)])
    assert np.mean(found, axis=0) == pytest.approx([auc, f1], abs=0.005)
