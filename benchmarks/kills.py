"""Kills each stage at random moments, and checks that the reruns end in the same release.

The run buys posts and LLM answers from the tests' local stand-ins, so repeated purchases show.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import MAVUNO, measure, print_table
from mavuno.collect.init.scaffold import from_template
from mavuno.runtime.fingerprints import sha256_of
from tests.standins.llm import LlmServer
from tests.standins.x_api import XStandIn, make_post, serving

# Two workers and small shards, so that kills also land between processes and between shards.
_OPTIONS = ["recipe.yaml", "--workers", "2", "--shard-rows", "300"]
_STAGES = ("collect", "curate", "label", "train", "evaluate", "release")


def _write_project(folder: Path, x: XStandIn, llm: LlmServer) -> None:
    from_template(folder, "tweets")
    words = [
        word
        for line in (folder / "data/posts.jsonl").read_text().splitlines()
        for word in json.loads(line)["rawContent"].split()
        if word.isalpha()
    ]
    chance = random.Random(0)
    texts = ("safari " + " ".join(chance.sample(words, 12)) for _ in range(200))
    x.posts = [make_post(16 * 10**17 + n * 7919, t, f"rider{n}") for n, t in enumerate(texts, 1)]
    x.most_results = 10
    x.on_request = lambda number: time.sleep(0.02)
    search = {"keywords": ["safari"], "archive": True, "budget": 100}
    voters = {name: {"column": f"sentiment_{name}", "by": "human"} for name in "ab"}
    recipe = {
        "name": "kills",
        "version": "1.0.0",
        "license": "cc0-1.0",
        "sources": [
            {"path": "data/posts.jsonl", "share": "text"},
            {"x": search | {"start": "2023-02-01", "end": "2023-04-01"}, "share": "text"},
        ],
        "tasks": {"sentiment": {"preset": "sentiment", "annotators": voters}},
        "label": {"llms": [llm.settings(concurrency=2)]},
    }
    (folder / "recipe.yaml").write_text(json.dumps(recipe))


def _data_files(folder: Path) -> dict[str, str]:
    return {f.name: sha256_of(f) for f in (folder / "releases").glob("*/1.0.0/**/*.parquet")}


def _kill_during(stage: str, seconds: float, folder: Path) -> bool:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([*MAVUNO, stage, *_OPTIONS], cwd=folder, stdout=quiet, stderr=quiet)
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    process.kill()
    return process.wait() < 0


class Trial:
    """Replays one stage from a copy of the folder as the unbroken run had it."""

    def __init__(self, root: Path, x: XStandIn, llm: LlmServer) -> None:
        self.root, self.folder, self.x, self.llm = root, root / "project", x, llm
        self.seconds: dict[str, float] = {}
        _write_project(self.folder, x, llm)
        subprocess.run([*MAVUNO, "review", "recipe.yaml"], cwd=self.folder, capture_output=True)
        shutil.rmtree(self.folder / "work")  # only the vault's key is wanted from that run
        for stage in _STAGES:
            shutil.copytree(self.folder, root / stage)
            self.seconds[stage] = measure([*MAVUNO, stage, *_OPTIONS], self.folder).seconds
        self.expected = _data_files(self.folder)

    def kill_and_finish(self, stage: str, chance: random.Random) -> Counter[str]:
        killed = False
        while not killed:
            shutil.rmtree(self.folder)
            shutil.copytree(self.root / stage, self.folder)
            self.x.sold.clear()
            self.llm.texts.clear()
            # Squaring favours the stage's end, where it writes, over its imports.
            killed = _kill_during(
                stage, self.seconds[stage] * (1 - chance.random() ** 2), self.folder
            )
        for later in _STAGES[_STAGES.index(stage) :]:
            if later in ("collect", "label", "release"):
                measure([*MAVUNO, later, *_OPTIONS], self.folder)
        return Counter(
            kills=1,
            same=bool(self.expected) and _data_files(self.folder) == self.expected,
            pages=(len(self.x.sold) - len(set(self.x.sold))) // self.x.most_results,
            answers=len(self.llm.texts) - len(set(self.llm.texts)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, totals = random.Random(options.seed), {stage: Counter[str]() for stage in _STAGES}
    with tempfile.TemporaryDirectory() as root, serving(XStandIn()) as x, LlmServer() as llm:
        os.environ.update(x.environment)
        trial = Trial(Path(root), x, llm)
        for number in range(options.kills):
            stage = _STAGES[-1 - number % len(_STAGES)]
            totals[stage].update(trial.kill_and_finish(stage, chance))
    print_table(
        ["Stage", "Kills", "Same data files", "Pages asked twice", "Answers asked twice"],
        ([s, t["kills"], t["same"], t["pages"], t["answers"]] for s, t in totals.items()),
    )


if __name__ == "__main__":
    main()
