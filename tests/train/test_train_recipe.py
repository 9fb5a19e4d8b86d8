import pytest

from mavuno.errors import InputError
from mavuno.recipe.train import model_settings
from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_presets import PRESETS

LLM = {"model": "m", "base_url": "http://127.0.0.1:9/v1", "budget": 0}
REQUIRED = {
    "encoder": {"checkpoint": "a/b"},
    "few-shot": {"llm": LLM},
    "average": {"of": ["a", "b"]},
}


@pytest.mark.parametrize("model", MODELS)
def test_every_model_and_preset_resolves_and_survives_being_saved(model):
    family = MODELS[model].settings
    for preset in [None, *(name for name, by in PRESETS.items() if {model, family} & set(by))]:
        settings = model_settings({"model": model, "preset": preset, **REQUIRED.get(model, {})})
        assert model_settings(settings.model_dump(mode="json")) == settings


def test_typed_keys_override_a_preset_one_by_one():
    settings = model_settings(
        {"model": "xlm-r", "preset": "rideke", "epochs": 2, "pseudo_labels": {"pool": 50}}
    )
    rule = settings.pseudo_labels
    assert (settings.name, settings.epochs, settings.learning_rate) == ("xlm-r-rideke", 2, 1e-5)
    assert (rule.rule, rule.percentile, rule.epochs, rule.pool) == ("percentile", 75, 4, 50)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (["xlmr"], "Did you mean 'xlm-r'"),
        ([{"model": "cnn", "epoch": 3}], "model 1: unknown key 'epoch'. Did you mean 'epochs'"),
        ([{"model": "cnn", "preset": "rideke"}], "cnn has no preset 'rideke'.*kiswahili"),
        (["ngram", "ngram"], "two models are called 'ngram'"),
        ([{"model": "ngram", "name": "trivial"}], "two models are called 'trivial'"),
        ([{"model": "ngram", "name": "../up"}], "model 1: name"),
        ([{"model": "ngram", "tasks": ["mod"]}], "Did you mean 'mood'"),
        ([{"model": "ngram", "grid": {"penalti": [1]}}], "Did you mean 'penalty'"),
        ([{"model": "ngram", "grid": {"penalty": [1, -1]}}], "penalty: Input should be greater"),
        (["ngram", {"model": "average", "of": ["ngram", "cnn"]}], "'cnn', which is not listed"),
        (["ngram", {"model": "average", "of": ["ngram", "ngram"]}], "names a model twice"),
        (["encoder"], "give `checkpoint`"),
        ([7], "give a model's name"),
    ],
)
def test_a_mistake_in_a_model_is_named(project, models, message):
    project.content |= {"sources": [{"path": "a.csv"}], "tasks": {"mood": {"column": "mood"}}}
    project.content["train"] = {"models": models}
    with pytest.raises(InputError, match=message):
        _ = project.recipe
