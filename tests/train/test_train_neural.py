import numpy as np
import polars as pl
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from mavuno.errors import InputError  # noqa: E402
from mavuno.recipe.train import model_settings  # noqa: E402
from mavuno.train.examples import Examples  # noqa: E402
from mavuno.train.fitting import Parts, fit  # noqa: E402
from mavuno.train.learner import load  # noqa: E402
from mavuno.train.neural import loop  # noqa: E402
from mavuno.train.neural.fasttext import fasttext_vectors  # noqa: E402
from mavuno.train.neural.layers import TextNetwork  # noqa: E402
from mavuno.train.scoring import task_scores  # noqa: E402

SMALL = {"dimension": 16, "filters": 12, "hidden": 16, "dropout": 0.1, "precision": "fp32"}
SMALL |= {"epochs": 10, "learning_rate": 0.02}
UNSEEN = [f"neno{number}" for number in range(40)]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture
def encoder(rides, tmp_path):
    """Settings for a tiny BERT with random weights, most of whose vocabulary the corpus lacks."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *UNSEEN, *rides.words]
    folder = tmp_path / "tiny"
    transformers.BertTokenizer({word: id for id, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4}
    sizes["initializer_range"] = 0.15  # the usual 0.02 suits a width of 768
    config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return {
        "model": "encoder",
        "path": folder,
        "learning_rate": 0.004,
        "epochs": 12,
        "precision": "fp32",
    }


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
        {"model": "bilstm", "layers": 2, "pooling": "last", "hidden": 32, "learning_rate": 0.01},
        {"model": "cnn-lstm", "objective": "regression", "hidden": 32, "learning_rate": 0.01},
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
    assert not changed[tokeniser.convert_tokens_to_ids(UNSEEN)].any()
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
    assert np.allclose(scores("processes", processes=2, batch_size=16), whole, atol=1e-4)
    monkeypatch.setattr(TextNetwork, "tokens_a_pass", 40)
    assert np.allclose(scores("passes"), whole, atol=1e-4)


def test_early_stopping_keeps_the_best_epoch(rides, monkeypatch):
    settings, train = SMALL | {"model": "cnn", "patience": 2}, rides.examples(40)
    scores = iter([0.1, 0.9, 0.3, 0.2])  # a fifth epoch would find none
    monkeypatch.setattr(loop, "mean_score", lambda *_: next(scores))
    stopped = rides.fitted(settings, train).predict(train)
    second = rides.fitted(settings | {"epochs": 2, "patience": None}, train, folder="two")
    assert np.array_equal(stopped["mood"], second.predict(train)["mood"])
