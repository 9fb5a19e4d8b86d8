from itertools import chain

import numpy as np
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

    def setup(self, tasks=tasks, folder="checkpoints"):
        return Setup(list(tasks), 7, self.folder / folder)

    def fitted(self, settings, train, tasks=tasks, folder="checkpoints"):
        learner = Learner(model_settings(settings), self.setup(tasks, folder))
        learner.fit(train, self.examples(30, seed=5))
        return learner


@pytest.fixture
def rides(tmp_path):
    return Rides(tmp_path)
