"""What every model in the catalogue promises. Averages and LLMs are tested through the stage."""

import numpy as np
import pytest

from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import EmbeddingsSettings, EncoderSettings, ScratchSettings
from mavuno.train.examples import Examples
from mavuno.train.learner import load
from mavuno.train.scoring import task_scores

ODD = ["", "na", "😂😂", "   ", "x" * 30_000]  # "na" is empty once stop words are gone
# The named encoders differ from `encoder` only in their checkpoints.
NAMES = [
    name
    for name, kind in MODELS.items()
    if name not in ("average", "few-shot")
    and (kind.settings != EncoderSettings or name == "encoder")
]


def small(name, request):
    kind = MODELS[name].settings
    settings = {"model": name} | ({} if name == "trivial" else {"forms": ["stopwords"]})
    if kind is ScratchSettings:
        pytest.importorskip("torch")
        pytest.importorskip("transformers")
        sizes = {"dimension": 16, "filters": 12, "hidden": 24, "dropout": 0.1, "batch_size": 16}
        settings |= sizes | {"epochs": 6, "learning_rate": 0.02, "precision": "fp32"}
    elif kind is EncoderSettings:
        settings |= request.getfixturevalue("encoder") | {"epochs": 8, "repeats": 2}
    elif kind is EmbeddingsSettings:
        settings["path"] = request.getfixturevalue("encoder")["path"]
    return settings | ({"trees": 15} if name == "random-forest" else {})


@pytest.mark.parametrize("name", NAMES)
def test_odd_texts_uncoded_cells_row_independence_and_saving(name, rides, request, tmp_path):
    tasks = rides.tasks[:2]
    odd = Examples.of(ODD, rides.examples(len(ODD), seed=9).targets)
    train, test = odd.joined(rides.examples(200)), rides.examples(40, seed=1)
    train.targets["topics"][:140, 1] = np.nan  # read as "absent", it would never be predicted
    learner = rides.fitted(small(name, request), train, tasks)

    asked = odd.joined(test)
    scores = learner.predict(asked)
    assert all(np.isfinite(own).all() for own in scores.values())
    assert np.allclose(scores["mood"].sum(axis=1), 1)
    plain = {task: own[len(odd) :] for task, own in scores.items()}
    assert plain["topics"][:, 1].mean() > 0.22  # 0.4 of the coded rows, and 0.12 of all
    if name != "trivial":
        assert task_scores(tasks, test, plain)["mood"] > 0.7

    learner.save(tmp_path / "saved")
    again = load(tmp_path / "saved", rides.setup())
    for rows in (np.array([0]), np.array([2]), np.array([17]), np.arange(len(asked))[::-1]):
        for task, own in again.predict(asked.take(rows)).items():
            assert np.allclose(own, scores[task][rows], atol=2e-3)
    kinds = {path.suffix for path in (tmp_path / "saved").rglob("*.*")}
    assert kinds <= {".json", ".parquet", ".safetensors", ".skops"}


@pytest.mark.parametrize("name", ["trivial", "ngram", "logistic"])
def test_a_label_that_no_training_row_was_coded_for_is_never_predicted(name, rides):
    train = rides.examples(60)
    train.targets["topics"][:, 1] = np.nan
    scores = rides.fitted(name, train, rides.tasks[1:2]).predict(rides.examples(20, seed=1))
    assert (scores["topics"][:, 1] < 0.5).all()
