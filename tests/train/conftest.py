from itertools import chain

import numpy as np
import polars as pl
import pytest

from mavuno.recipe.train import model_settings
from mavuno.tasks import Task
from mavuno.train.examples import Examples
from mavuno.train.learner import Learner
from mavuno.train.model import Setup

MOODS = {
    "negative": ["mbaya", "wizi", "amechelewa", "rude"],
    "neutral": ["kesho", "asubuhi", "njia", "booking"],
    "positive": ["poa", "asante", "nzuri", "fiti"],
}
TOPICS = {"fare": ["bei", "nauli"], "driver": ["dereva", "dere"]}
FILLER = [
    "leo",
    "hii",
    "safari",
    "gari",
    "app",
    "yangu",
    "sana",
    "tu",
    "kabisa",
    "ride",
    "mtaa",
    "na",
]


class Rides:
    """Made-up posts whose words give away a sentiment, some topics and a score."""

    words = tuple(chain(*MOODS.values(), *TOPICS.values(), FILLER))
    unseen = tuple(f"neno{number}" for number in range(40))
    tasks = (
        Task(name="mood", type="single", labels=list(MOODS)),
        Task(name="topics", type="multi", labels=list(TOPICS)),
        Task(name="stars", type="continuous", median=3.5, range=(1, 5)),
    )

    def __init__(self, folder):
        self.folder = folder

    def examples(self, count, seed=0):
        rng = np.random.default_rng(seed)
        moods, topics = rng.integers(3, size=count), rng.random((count, 2)) < 0.4
        texts = []
        for mood, chosen in zip(moods, topics, strict=True):
            words = [
                *rng.choice(FILLER, rng.integers(1, 6)),
                *rng.choice([*MOODS.values()][mood], 2),
            ]
            words += [
                rng.choice(cues) for cues, on in zip(TOPICS.values(), chosen, strict=True) if on
            ]
            texts.append(" ".join(rng.permutation(words)))
        stars = 1.5 + 1.5 * moods + rng.uniform(-0.4, 0.4, count)
        targets = {
            "mood": np.eye(3)[moods],
            "topics": topics * 1.0,
            "stars": np.c_[stars, stars >= 3.5],
        }
        examples = Examples.of(texts, targets)
        return Examples(examples.rows.with_columns(examples.rows["group"] + 10_000 * seed), targets)

    def distinct(self, texts, seed=0):
        """Each text with a made-up word of its own, so that curation keeps them all."""
        letters = np.random.default_rng(seed).choice(list("bdgkmnptaeiou"), (len(texts), 14))
        return [f"{text} {''.join(word)}" for text, word in zip(texts, letters, strict=True)]

    def setup(self, tasks=tasks, folder="checkpoints"):
        return Setup(list(tasks), 7, self.folder / folder)

    def fitted(self, settings, train, tasks=tasks, folder="checkpoints"):
        learner = Learner(model_settings(settings), self.setup(tasks, folder))
        learner.fit(train, self.examples(30, seed=5))
        return learner


@pytest.fixture
def rides(tmp_path):
    return Rides(tmp_path)


@pytest.fixture
def posts(project, rides):
    """150 labelled posts and 60 unlabelled ones."""
    examples = rides.examples(210)
    table = {task.name: task.decode(examples.targets[task.name]) for task in rides.tasks[:2]}
    rows = pl.DataFrame(table).select(pl.when(pl.int_range(210) < 150).then(pl.all()).name.keep())
    rows.with_columns(text=pl.Series(rides.distinct(examples.texts))).write_csv(
        project.root / "posts.csv"
    )
    project.content |= {
        "sources": [{"path": "posts.csv"}],
        "tasks": {
            "mood": {"column": "mood", "by": "human"},
            "topics": {"column": "topics", "type": "multi", "by": "human"},
        },
        "label": {"folds": 2, "reserve": 0},
    }
    return project


@pytest.fixture
def encoder(rides, tmp_path):
    """Settings for a tiny BERT with random weights, most of whose vocabulary the corpus lacks."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *rides.unseen, *rides.words]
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
