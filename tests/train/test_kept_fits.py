"""Which fits a run repeats, which model it serves, and that no fold sees its own rows."""

import shutil

import numpy as np
import polars as pl
import pytest

from mavuno import Project
from mavuno.train import jobs, planning


@pytest.fixture
def fits(monkeypatch):
    """The names of the models fitted since it was last emptied."""
    names, fit = [], jobs.fit
    monkeypatch.setattr(jobs, "fit", lambda model, *a: names.append(model.name) or fit(model, *a))
    return names


def moved(posts, folder, monkeypatch):
    shutil.copytree(posts.root, folder)
    monkeypatch.chdir(folder)
    return Project(posts.content, workers=1)


def rewrite(posts, change):
    change(pl.read_csv(posts.root / "posts.csv")).write_csv(posts.root / "posts.csv")


def test_only_what_a_fit_depends_on_repeats_it(posts, fits, tmp_path_factory, monkeypatch):
    posts.content["train"] = {"models": ["ngram"]}
    posts.run("train")
    before = posts.table("train", "predictions").filter(model="ngram")["scores"]
    fits.clear()
    posts.content["tasks"]["mood"]["guidelines"] = "Judge the writer's feeling."
    posts.content["train"]["models"] = [{"model": "ngram", "name": "mine"}, "naive-bayes"]
    assert posts.run("train")["train"].models[1].name == "mine"
    assert set(fits) == {"naive-bayes"}
    assert posts.table("train", "predictions").filter(model="mine")["scores"].equals(before)

    fits.clear()
    copy = moved(posts, tmp_path_factory.mktemp("home") / "copy", monkeypatch)
    shutil.rmtree(copy.workspace.folder("train"))
    assert copy.predict(["poa asante"], model="mine")["mood"][0] == "positive" and not fits

    next(copy.workspace.work.glob("fits/*/model/vocabulary-0.parquet")).write_bytes(b"half")
    copy.update("train")
    assert fits == ["mine"]

    fits.clear()
    rewrite(posts, lambda rows: rows.with_columns(pl.col("mood").replace("neutral", "positive")))
    posts.run("train")
    assert set(fits) == {"trivial", "mine", "naive-bayes"}


def test_unused_fits_go_oldest_first_when_they_take_too_much_room(posts, monkeypatch):
    posts.run("train")
    monkeypatch.setattr(jobs, "_MOST_UNUSED_BYTES", 0)
    posts.content["train"] = {"models": []}
    posts.run("train")
    assert len(list(posts.workspace.work.glob("fits/*"))) == 3  # trivial's, with its two folds


def test_the_best_preset_follows_the_hardware_and_keeps_what_a_gpu_fitted(
    posts, encoder, fits, tmp_path_factory, monkeypatch
):
    from mavuno.train.neural import frozen

    shutil.copytree(encoder["path"], posts.root / "encoder")
    tiny = encoder | {"model": "xlm-r", "path": "encoder", "epochs": 1, "pretrain_epochs": 1}
    monkeypatch.chdir(posts.root)
    monkeypatch.setattr(planning, "_BEST_ENCODER", tiny)
    embedded, layer_means = [], frozen.layer_means
    monkeypatch.setattr(frozen, "layer_means", lambda s, t: embedded.extend(t) or layer_means(s, t))
    posts.content["train"] = {
        "preset": "best",
        "models": [{"model": "embeddings", "path": "encoder"}],
    }

    def names(project):
        return [model.name for model in project.update("train").models]

    monkeypatch.setattr(planning, "has_gpu", lambda: False)
    home = Project(posts.content, workers=1)
    assert names(home) == ["trivial", "embeddings", "ngram"]
    assert len(embedded) == len(set(embedded)) == 150  # once, for all three fits
    with monkeypatch.context() as on_colab:
        on_colab.setattr(planning, "has_gpu", lambda: True)
        on_colab.setattr("mavuno.train.which", lambda program: program)
        colab = moved(posts, tmp_path_factory.mktemp("colab") / "copy", on_colab)
        assert names(colab)[3:] == ["xlm-r", "ensemble"]
        assert colab.predict("poa asante", model="ensemble")["mood"][0] == "positive"
    fits.clear()
    shutil.copytree(colab.workspace.work / "fits", home.workspace.work / "fits", dirs_exist_ok=True)
    assert names(home)[3:] == ["xlm-r", "ensemble"] and not fits
    elsewhere = moved(posts, tmp_path_factory.mktemp("home") / "copy", monkeypatch)
    shutil.rmtree(posts.root / "encoder")
    assert elsewhere.predict("poa asante", model="ensemble")["mood"][0] == "positive" and not fits


def test_shuffled_labels_score_at_chance_on_every_fold(posts):
    rewrite(posts, lambda rows: rows.head(150).with_columns(pl.col("mood").shuffle(seed=0)))
    posts.content["train"] = {"models": ["ngram", {"model": "linear-svm", "c": 100}]}
    labels = posts.run("train")["label"].tasks[0].labels
    rows = posts.table("train", "predictions").filter(task="mood")
    rows = rows.join(posts.table("label", "labels"), on=["id", "task"])
    hit = pl.col("scores").list.arg_max() == pl.col("value").cast(pl.Enum(labels)).to_physical()
    accuracy = rows.group_by("model", "fold").agg(hit.mean().alias("share"))
    assert accuracy.height == 9 and accuracy["share"].max() < 0.6


def test_without_a_validation_split_the_better_model_is_served_and_the_useless_named(posts):
    posts.content["label"] |= {"validation": 0, "folds": 0}
    weak = {"model": "naive-bayes", "name": "weak", "smoothing": 1e9, "max_features": 1}
    posts.content["train"] = {"models": [weak, "ngram"]}
    summary = posts.run("train")["train"]
    assert summary.serving == {"mood": "ngram", "topics": "ngram"}
    assert [f.message.split()[0] for f in summary.findings if "trivial" in f.message] == ["weak"]
    rows = posts.table("train", "predictions").join(posts.table("label", "splits"), on="id")
    assert set(rows["split"]) == {"test"}


def test_name_swaps_add_a_model_that_is_served_in_place_of_its_control(posts):
    rewrite(posts, lambda rows: rows.with_columns(pl.col("text") + " Wakikuyu"))
    posts.content["train"] = {"models": [{"model": "ngram", "name_swaps": True}]}
    summary = posts.run("train")["train"]
    assert [(m.name, m.control) for m in summary.models[1:]] == [
        ("ngram", None),
        ("ngram-swapped", "ngram"),
    ]
    assert set(summary.serving.values()) == {"ngram-swapped"}
    swaps, predictions = posts.table("train", "swaps"), posts.table("train", "predictions")
    assert set(swaps["model"]) == {"ngram", "ngram-swapped"}
    assert set(swaps["id"]) <= set(predictions["id"]) <= set(posts.table("label", "labels")["id"])


def test_a_random_sample_gets_one_fold_models_scores_for_each_unlabelled_row(posts):
    posts.content["tasks"]["mood"]["random_sample"] = True
    posts.run("train")
    rows = posts.table("train", "unlabelled")
    assert rows.height == rows["id"].n_unique() == 60 and set(rows["fold"]) == {0, 1}
    assert not np.isin(rows["id"], posts.table("label", "labels")["id"]).any()
