"""The stage and `mavuno predict`, from a recipe."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from ruamel.yaml import YAML
from standins.llm import LlmServer
from typer.testing import CliRunner

from mavuno.cli import app
from mavuno.errors import InputError
from mavuno.runtime.blocks import Table
from mavuno.runtime.schemas import HOLDOUT
from mavuno.train import jobs, learner
from mavuno.train.report import sections


def predict(project, monkeypatch, table, *options):
    YAML().dump(project.content, project.root / "recipe.yaml")
    pl.DataFrame(table).write_csv(project.root / "new.csv")
    monkeypatch.chdir(project.root)
    arguments = ["predict", "recipe.yaml", "new.csv", "--output", "out.csv", *options]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    return pl.read_csv("out.csv", infer_schema=False)


def test_models_folds_seeds_and_an_average_fill_the_predictions_table(posts, monkeypatch):
    posts.content["train"] = {
        "seeds": [1, 2],
        "models": [
            {"model": "ngram", "pseudo_labels": {"epochs": 1}},
            {"model": "naive-bayes", "tasks": ["mood"], "folds": False},
            {"model": "average", "of": ["ngram", "naive-bayes"]},
        ],
    }
    summary = posts.run("train")["train"]
    predictions = posts.table("train", "predictions")
    placed = predictions.join(posts.table("label", "splits"), on="id", suffix="_own")
    assert set(placed.filter(fold=HOLDOUT)["split"]) == {"validation", "test"}
    assert placed.filter(pl.col("fold") != HOLDOUT, pl.col("fold") != pl.col("fold_own")).is_empty()
    assert not predictions.drop("scores").is_duplicated().any()
    assert placed.filter(pl.col("fold") >= 0, model="ngram").height == 150 * 2 * 2
    assert set(predictions["model"]) == {model.name for model in summary.models}
    scores = {
        name: np.array(
            predictions.filter(model=name, task="mood", fold=HOLDOUT)["scores"].to_list()
        )
        for name in ("ngram", "naive-bayes", "average")
    }
    assert np.allclose(scores["average"], (scores["ngram"] + scores["naive-bayes"]) / 2)
    assert [(run.seed, run.pool) for run in summary.models[1].pseudo] == [(1, 60), (2, 60)]
    tables = [b for b in sections(summary, public=False)[0].blocks if isinstance(b, Table)]
    assert "Threshold" in tables[-1].columns and len(tables[-1].rows) == 5
    assert not (posts.workspace.work / "checkpoints").exists()
    answers = predict(posts, monkeypatch, {"text": ["poa asante"]}, "--model", "average")
    assert answers.rows() == [("poa asante", "positive")]


def test_predict_keeps_every_row_and_column_in_order(posts, monkeypatch):
    texts = ["dereva rude mbaya, bei gani", None, "=poa asante sana", "poa asante sana"]
    table = {"mood": ["a", "b", "c", "d"], "Tweet": texts}
    answers = predict(posts, monkeypatch, table)
    assert answers.to_dict(as_series=False) == {
        "mood_given": ["a", "b", "c", "d"],
        "Tweet": [texts[0], None, "'=poa asante sana", texts[3]],
        "mood": ["negative", None, "positive", "positive"],
        "topics": ["driver; fare", None, "none", "none"],
    }
    assert float(predict(posts, monkeypatch, table, "--scores")["mood: negative"][0]) > 0.5
    assert predict(posts, monkeypatch, {"id": ["1"], "text": [None]})["mood"].to_list() == [None]
    with pytest.raises(InputError, match="Did you mean 'ngram'"):
        predict(posts, monkeypatch, table, "--model", "ngrams")
    with pytest.raises(InputError, match="--column"):
        predict(posts, monkeypatch, {"a": ["x"], "b": ["y"]})
    with pytest.raises(InputError, match="would be overwritten"):
        predict(posts, monkeypatch, table, "--output", "posts.csv")


def test_a_killed_stage_does_not_repeat_finished_fits(posts, monkeypatch):
    fits, fit = [], jobs.fit

    def mortal(settings, *arguments):
        fits.append(settings.name)
        if len(fits) == 3:
            raise KeyboardInterrupt
        return fit(settings, *arguments)

    monkeypatch.setattr(jobs, "fit", mortal)
    with pytest.raises(KeyboardInterrupt):
        posts.run("train")
    assert posts.run("train")["train"].serving == {"mood": "ngram", "topics": "ngram"}
    assert fits.count("ngram") == 3 + 1


def test_a_neural_model_says_how_to_install_its_libraries(posts, monkeypatch):
    monkeypatch.setattr("mavuno.errors.find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"pip install .*neural"):
        learner.require_libraries(learner.model_settings("cnn"))


def test_a_few_shot_model_spends_only_when_named_and_sees_only_training_rows(posts):
    def answer(text, request):
        return json.dumps({"label": "positive" if "poa" in text else "no idea"})

    with LlmServer(answer) as server:
        model = {"model": "few-shot", "tasks": ["mood"], "llm": server.settings(budget=20)}
        posts.content["train"] = {"models": [model]}
        assert "mavuno train" in posts.run("train")["train"].findings[0].message
        assert not server.requests
        short = posts.run("train", spend=True)["train"]
        assert len(server.requests) == 20 and "raise `budget`" in short.findings[0].message
        assert set(posts.table("train", "predictions")["model"]) == {"trivial"}
        model["llm"]["budget"] = 100
        assert posts.run("train", spend=True)["train"].serving["mood"] == "trivial"
    rows = posts.table("curate", "records").join(posts.table("label", "splits"), on="id")
    asked = rows.join(posts.table("train", "predictions").filter(model="few-shot"), on="id")
    assert sorted(server.texts) == sorted(asked["clean_text"])
    assert asked.filter(pl.col("clean_text").str.contains("poa"))["scores"][0].to_list() == [
        0,
        0,
        1,
    ]
    turns = [json.loads(turn["content"]) for turn in server.requests[-1]["messages"][1:-1]]
    assert {turn["text"] for turn in turns[::2]} < set(rows.filter(split="train")["clean_text"])
    assert len({turn["label"] for turn in turns[1::2]}) == 3


@pytest.mark.parametrize(("preset", "reply"), [("health", "Yes"), ("health-regression", "4.5")])
def test_a_few_shot_model_answers_a_score_either_way(rides, project, preset, reply):
    with project.workspace.opened(), LlmServer(lambda *_: reply) as server:
        settings = learner.model_settings(
            {"model": "few-shot", "preset": preset, "llm": server.settings()}
        )
        setup = learner.replace(
            rides.setup(rides.tasks[2:]), vault=project.workspace.vault, may_spend=True
        )
        model = learner.Learner(settings, setup)
        model.fit(rides.examples(30), rides.examples(1))
        model.save(project.root / "saved")
        value, high = learner.load(project.root / "saved", setup).predict(rides.examples(1))[
            "stars"
        ][0]
    assert value > 4 and high > 0.5
    assert server.requests[0]["temperature"] == 0.3


def test_the_respondent_model_reads_answers_that_no_task_labels(project, rides, monkeypatch):
    examples = rides.examples(120)
    table = {
        "Why": rides.distinct(rides.examples(120, seed=1).texts),  # says nothing about the score
        "Else": rides.distinct(examples.texts, seed=1),
        "Rating": examples.targets["stars"][:, 0].round(),
    }
    pl.DataFrame(table).write_csv(project.root / "survey.csv")
    scales = {"why": {"items": ["Rating"], "range": [1, 5]}}
    survey = {"questions": {"why": "Why", "else": "Else"}, "scales": scales}
    project.content |= {
        "sources": [{"path": "survey.csv", "survey": survey}],
        "tasks": {"why": {"type": "continuous"}},
        "label": {"folds": 0, "validation": 0.3},
    }
    summary = project.run("train")["train"]
    _, one_answer, respondent = summary.models
    assert respondent.reads_respondent and summary.serving == {"why": "ngram"}
    assert respondent.validation["why"] > 0.9 > one_answer.validation["why"]
    new = {"Why": ["leo", "leo"], "Else": ["poa asante", "mbaya wizi"]}
    happy, angry = predict(project, monkeypatch, new, "--model", "respondent")["why"].cast(float)
    assert happy > angry + 0.2
    with pytest.raises(InputError, match="survey's question columns"):
        predict(project, monkeypatch, {"text": ["poa"]}, "--model", "respondent")


def test_the_rideke_recipe_reads_the_papers_twelve_columns(project, rides):
    openings = [
        "The driver was very late and",
        "Thank you for the lovely ride, it",
        "I booked a car and",
    ]
    texts = rides.distinct(
        [f"{openings[i % 3]} took me to the office number {i}" for i in range(60)]
    )
    counts = ["reply count", "retweet count", "like count", "verified"]
    counts += ["user followers", "user following", "user tweets"]
    rows = pl.DataFrame(
        {"Keyword": ["#JUMIA"] + ["#UBER-Kenya"] * 59, "Date": "2023-03-27", "Tweets": texts}
        | dict.fromkeys(counts, 0)
        | {"user location": ["Nairobi"] * 59 + ["New Jersey"], "country": "Kenya"}
        | {"Sentiment": ["Negative", "Positive", "Neutral"] * 20}
        | {"Emotion": ["Frustration", "Happy", "Neutral"] * 20}
    )
    project.content = YAML(typ="safe").load(Path(__file__).parents[2] / "recipes" / "rideke.yaml")
    by_llm = rows[20:30].rename({name: f"ChatGPT {name}" for name in ("Sentiment", "Emotion")})
    sets = [pl.concat([rows[:20], by_llm], how="diagonal"), rows[30:40], rows[40:, :12]]
    for source, table in zip(project.content["sources"], sets, strict=True):
        source["path"] = f"{source['name']}.csv"
        table.write_csv(project.root / source["path"])
    assert sum(bool(getattr(m, "pseudo_labels", 0)) for m in project.recipe.train.models) == 4
    project.content["train"]["models"] = [{"model": "ngram", "pseudo_labels": True}]
    model = project.run("train")["train"].models[1]
    assert (model.tasks, model.pseudo[0].pool) == (["sentiment", "emotion"], 19)
    assert project.table("curate", "records").height == 58
