import multiprocessing

import numpy as np
import polars as pl
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from mavuno.errors import InputError  # noqa: E402
from mavuno.recipe.train import model_settings  # noqa: E402
from mavuno.tasks import Task  # noqa: E402
from mavuno.train.examples import Examples  # noqa: E402
from mavuno.train.fitting import Parts, fit  # noqa: E402
from mavuno.train.learner import load  # noqa: E402
from mavuno.train.neural import encoder as encoder_module  # noqa: E402
from mavuno.train.neural import loop, network  # noqa: E402
from mavuno.train.neural.encoder import _pool_by_mean  # noqa: E402
from mavuno.train.neural.fasttext import fasttext_vectors  # noqa: E402
from mavuno.train.neural.heads import Heads  # noqa: E402
from mavuno.train.neural.layers import TextNetwork  # noqa: E402
from mavuno.train.neural.masked import MaskedTokens  # noqa: E402
from mavuno.train.scoring import task_scores  # noqa: E402

SMALL = {"dimension": 16, "filters": 12, "hidden": 16, "dropout": 0.1, "precision": "fp32"}
SMALL |= {"epochs": 10, "learning_rate": 0.02}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def assert_learns_and_reloads(rides, settings):
    settings = settings | {"batch_size": 16, "patience": None}
    train, test = rides.examples(320), rides.examples(60, seed=1)
    train.targets["mood"][:40] = train.targets["topics"][40:80] = np.nan
    learner = rides.fitted(settings, train)
    scores = learner.predict(test)
    assert min(task_scores(rides.tasks, test, scores).values()) > 0.75
    assert np.abs(scores["stars"][:, 0] - test.targets["stars"][:, 0]).mean() < 0.6
    learner.save(rides.folder / "saved")
    alone = load(rides.folder / "saved", rides.setup()).predict(test.take(np.array([3])))
    assert np.allclose(alone["topics"], scores["topics"][3], atol=1e-4)  # padding changes nothing
    return test, scores


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "cnn", "vectors": "fasttext"},
        {"model": "lstm", "balance": "oversample"},
        {"model": "bilstm", "layers": 2, "pooling": "last", "hidden": 32, "epochs": 20},
        {"model": "cnn-lstm", "objective": "regression", "hidden": 48, "learning_rate": 0.01},
        {"model": "wmbnn"},
        {"model": "wmbnn", "morphology": False},
    ],
    ids=str,
)
def test_networks_from_scratch_learn_every_task(rides, settings):
    assert_learns_and_reloads(rides, SMALL | settings)


@pytest.mark.parametrize(("morphology", "generalises"), [(True, True), (False, False)])
def test_morphology_lets_wmbnn_read_verb_forms_it_never_saw(rides, morphology, generalises):
    def verbs(beginnings):
        texts = [start + root for start in beginnings for root in ("penda", "piga", "soma")]
        return Examples.of(texts, {"mood": np.tile(np.eye(3), (len(beginnings), 1))})

    train, test = verbs(["nina", "wali", "tuta", "ame"] * 10), verbs(["wata", "nili", "tume"])
    settings = SMALL | {"model": "wmbnn", "morphology": morphology, "patience": None}
    learner = rides.fitted(settings, train, rides.tasks[:1])
    assert (task_scores(learner.tasks, test, learner.predict(test))["mood"] > 0.9) is generalises


def test_fasttext_puts_words_of_one_topic_together():
    rng = np.random.default_rng(0)
    words = pl.Series([f"neno{number}" for number in rng.permutation(80)])
    texts = [rng.integers(40, size=20) + 40 * (text % 2) for text in range(1500)]
    vectors = fasttext_vectors(words, texts, 12, seed=0).numpy()
    similarity = vectors @ vectors.T
    assert similarity[:40, :40].mean() > 0.3 > -0.3 > similarity[:40, 40:].mean()


def test_an_encoder_learns_and_loads_in_plain_transformers_with_its_whole_vocabulary(
    rides, encoder
):
    test, scores = assert_learns_and_reloads(rides, encoder)
    saved = transformers.AutoModelForSequenceClassification.from_pretrained(rides.folder / "saved")
    tokeniser = transformers.AutoTokenizer.from_pretrained(rides.folder / "saved")
    logits = saved(**tokeniser(test.texts[0], return_tensors="pt")).logits[0].detach()
    assert np.allclose(logits[:3].softmax(0), scores["mood"][0], atol=1e-4)
    assert saved.config.id2label[0] == "mood: negative"
    before = transformers.AutoModel.from_pretrained(encoder["path"]).get_input_embeddings().weight
    changed = (saved.get_input_embeddings().weight != before).any(dim=1)
    assert not changed[tokeniser.convert_tokens_to_ids(rides.unseen)].any()
    assert changed[tokeniser.convert_tokens_to_ids(rides.words)].all()


def test_the_rideke_preset_runs_both_phases(rides, encoder):
    settings = model_settings(encoder | {"preset": "rideke", "epochs": 3, "precision": "bf16"})
    pool = Examples(rides.examples(64, seed=3).rows)
    parts = Parts(rides.examples(96), rides.examples(20, seed=1), rides.examples(9, seed=2), pool)
    kept, control, pseudo = fit(settings, rides.setup(rides.tasks[:2]), parts)
    run = kept.report.pseudo[0]
    assert (run.rule, max(count.epoch for count in run.counts)) == ("percentile", 4)
    assert not np.allclose(control.scores["mood"], pseudo.scores["mood"])


def test_a_pickled_checkpoint_is_never_loaded(rides, encoder):
    weights = encoder["path"] / "model.safetensors"
    torch.save({}, weights.with_name("pytorch_model.bin"))
    weights.unlink()
    with pytest.raises(InputError, match="Only safetensors"):
        rides.fitted(encoder, rides.examples(8))


def test_a_killed_run_resumes_to_the_same_weights(rides, monkeypatch):
    settings, train = SMALL | {"model": "cnn", "epochs": 3}, rides.examples(96)
    unbroken = rides.fitted(settings, train, folder="unbroken").predict(train)
    steps, step = [], loop._Trainer._step

    def mortal(trainer, *arguments):
        steps.append(1)
        if len(steps) == 6:
            raise KeyboardInterrupt
        step(trainer, *arguments)

    monkeypatch.setattr(loop._Trainer, "_step", mortal)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        rides.fitted(settings, train)
    assert np.array_equal(rides.fitted(settings, train).predict(train)["mood"], unbroken["mood"])
    assert len(steps) == 9 + 1


def test_several_passes_or_processes_give_the_gradient_of_one_batch(rides, monkeypatch):
    settings = SMALL | {"model": "cnn", "epochs": 1, "dropout": 0, "learning_rate": 0.003}
    train = rides.examples(72)

    def scores(folder, **changes):
        return rides.fitted(settings | changes, train, folder=folder).predict(train)["mood"]

    whole = scores("whole")
    assert np.allclose(scores("processes", processes=2), whole, atol=1e-4)
    monkeypatch.setattr(TextNetwork, "tokens_a_pass", 40)
    assert np.allclose(scores("passes"), whole, atol=1e-4)


def test_early_stopping_keeps_the_best_epoch(rides, monkeypatch):
    settings, train = SMALL | {"model": "cnn", "patience": 2}, rides.examples(40)
    scores = iter([0.1, 0.9, 0.3, 0.2])  # a fifth epoch would find none
    monkeypatch.setattr(network, "mean_score", lambda *_: next(scores))
    stopped = rides.fitted(settings, train).predict(train)
    second = rides.fitted(settings | {"epochs": 2, "patience": None}, train, folder="two")
    assert np.array_equal(stopped["mood"], second.predict(train)["mood"])


def test_a_cluster_worker_trains_in_one_process(rides, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    train = rides.examples(40)
    settings = SMALL | {"model": "cnn", "epochs": 1}
    several = rides.fitted(settings | {"processes": 2}, train).predict(train)["mood"]
    assert np.array_equal(several, rides.fitted(settings, train).predict(train)["mood"])


def test_tasks_weigh_the_same_whatever_their_labels_and_missing_cells():
    tasks = [
        Task(name="three", labels=list("abc")),
        Task(name="nine", type="multi", labels=list("abcdefghi")),
    ]
    targets = {"three": np.eye(3)[[0, 1, 2, 0]], "nine": np.eye(9)[:4]}
    targets["three"][0] = targets["nine"][1:, 5:] = np.nan
    examples = Examples.of(["a"] * 4, targets)
    objective = Heads.fitted(tasks, "both", examples).objective_of(examples, "none")
    losses = objective.losses(torch.zeros(4, 12), torch.from_numpy(objective.targets)).numpy()
    each = losses * objective.shares(np.arange(4))
    assert [each[:, :3].sum(), each[:, 3:].sum()] == pytest.approx([1, 1])


@pytest.mark.parametrize("model", ["encoder", "embeddings"])
def test_a_folder_without_a_tokenizer_is_refused(rides, encoder, model):
    for file in encoder["path"].glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="no tokenizer files"):
        rides.fitted({"model": model, "path": encoder["path"]}, rides.examples(8))


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert"])
def test_the_added_layer_turns_the_first_token_into_the_mean(kind):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=20, **sizes)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    ids, mask = torch.tensor([[0, 7, 9, 2, 1]]), torch.tensor([[1, 1, 1, 1, 0]])
    mean = model.base_model(ids, mask).last_hidden_state[0, :4].mean(dim=0)
    _pool_by_mean(model)
    first = model.base_model(ids, mask).last_hidden_state[0, 0]
    assert torch.allclose(first, torch.nn.functional.layer_norm(mean, [16]), atol=0.02)


def test_pretraining_reads_train_and_pool_once_and_never_a_judged_text(rides, encoder, monkeypatch):
    corpora, pretrain = [], encoder_module.pretrain

    def spy(settings, texts, folder):
        corpora.append(set(texts))
        pretrain(settings, texts, folder)
        adapted, given = (
            transformers.AutoModel.from_pretrained(f) for f in (folder, settings.path)
        )
        changed = adapted.get_input_embeddings().weight != given.get_input_embeddings().weight
        assert changed.any(dim=1)[-1] and not changed.any(dim=1)[10]

    monkeypatch.setattr(encoder_module, "pretrain", spy)
    train, validation, test, free = (rides.examples(40, seed) for seed in range(4))
    pool = Examples(validation.joined(test).joined(free).rows)
    changes = {"pretrain": True, "pretrain_epochs": 2, "epochs": 1, "repeats": 2}
    fit(model_settings(encoder | changes), rides.setup(), Parts(train, validation, test, pool))
    assert corpora == [{*train.texts, *free.texts}]


def test_a_fifth_of_the_ordinary_tokens_are_hidden_and_only_they_are_scored():
    ids = np.random.default_rng(0).integers(5, 50, (200, 30))
    ids[:, 0], mask = 2, np.tile(np.arange(30) < 21, (200, 1))
    objective, rows = MaskedTokens(np.full(200, 21), np.arange(5), 4, 50), np.arange(200)
    shown, _, targets, weights = objective.arrays(rows, ids, mask, objective.shares(rows), 0)
    hidden = weights > 0
    assert hidden[:, 1:21].mean() == pytest.approx(0.2, abs=0.02)
    assert not hidden[:, 0].any() and not hidden[~mask].any()
    assert (shown[hidden] == 4).mean() == pytest.approx(0.8, abs=0.04)
    assert (shown == ids)[~hidden].all() and (targets == ids).all()


@pytest.mark.parametrize("kind", ["xlm-roberta", "distilbert"])
def test_other_architectures_pretrain_and_answer_as_plain_transformers_does(rides, encoder, kind):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, vocab_size=80, initializer_range=0.2, **sizes)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(encoder["path"])
    changes = {"pretrain": True, "pretrain_epochs": 1, "epochs": 1}
    learner, test = rides.fitted(encoder | changes, rides.examples(32)), rides.examples(9, seed=1)
    learner.save(rides.folder / "saved")
    saved = transformers.AutoModelForSequenceClassification.from_pretrained(rides.folder / "saved")
    tokeniser = transformers.AutoTokenizer.from_pretrained(rides.folder / "saved")
    logits = saved(**tokeniser(test.texts.to_list(), padding=True, return_tensors="pt")).logits
    assert np.allclose(logits[:, :3].softmax(1).detach(), learner.predict(test)["mood"], atol=1e-4)
