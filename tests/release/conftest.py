import json
import os
import random
import shutil
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import polars as pl
import pytest
from release.made_up import WORDS, make_posts, write_posts
from standins.hub import TOKEN, Hub

from mavuno import pipeline
from mavuno.recipe import parse_recipe
from mavuno.release import stage
from mavuno.runtime.atomic import replacing_folder
from mavuno.runtime.executor import Executor
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan, write_table
from mavuno.runtime.vault import Vault
from mavuno.runtime.workspace import Workspace


def _survey():
    chance = random.Random(1)
    return pl.DataFrame(
        {
            "RespondentId": f"R{number}",
            "Age": 20 + number % 14,
            "Gender": ("Male", "Female")[number % 2],
            "Tribe": chance.choice(["Kikuyu", "Kamba", "Luo"]),
            "Height": 150 + number,
            "Q1": chance.randint(1, 5),
            "Q2": chance.randint(1, 5),
            "Why": " ".join(chance.sample(WORDS, 8)),
            "How": " ".join(chance.sample(WORDS, 8)),
        }
        for number in range(40)
    )


def _content():
    survey = {
        "consent": "elsewhere",
        "questions": {"why": {"column": "Why"}, "how": {"column": "How"}},
        "scales": {"trust": {"items": ["Q1", "Q2"], "range": [1, 5]}},
    }
    voters = {
        "Achieng": {"column": "first", "by": "human"},
        "mutua": {"column": "second", "by": "human"},
    }
    return {
        "name": "demo",
        "version": "1.0.0",
        "license": "cc-by-4.0",
        "sources": [
            {"path": "posts.jsonl", "share": "text"},
            {"path": "survey.csv", "survey": survey, "attributes": {"height": "Height"}},
        ],
        "tasks": {
            "happy": {"labels": ["no", "yes"], "annotators": voters},
            "topics": {"type": "multi", "labels": ["fare", "delay"], "column": "topics"},
            "trust": {"type": "continuous", "question": "why"},
        },
        "label": {"folds": 0},
        "evaluate": {"resamples": 100},
        "release": {},
    }


class Releaser:
    """Runs the release stage alone, on upstream tables that a test may first spoil."""

    def __init__(self, root):
        self.root, self.content = root, _content()
        self.workspace = Workspace(root, "demo")

    @property
    def recipe(self):
        return parse_recipe(self.content, self.root)

    @property
    def folder(self):
        return self.workspace.releases / self.content["version"]

    def table(self, stage, name):
        return scan(self.workspace.folder(stage) / name).collect()

    def edit(self, stage, name, change, shard_rows=1000):
        table = change(self.table(stage, name))
        shutil.rmtree(self.workspace.folder(stage) / name)
        write_table(table, self.workspace.folder(stage) / name, table.schema, shard_rows)

    def set(self, stage, name, id, **values):
        chosen = pl.col("id") == id
        new = {c: pl.when(chosen).then(pl.lit(v)).otherwise(c) for c, v in values.items()}
        self.edit(stage, name, lambda table: table.with_columns(**new))

    def post_in(self, split):
        rows = self.table("label", "splits").filter(
            pl.col("id").str.starts_with("163"), split=split
        )
        return rows["id"][0]

    def write_prose(self, text):
        (self.root / "dataset_cards").mkdir(exist_ok=True)
        (self.root / "dataset_cards" / "demo.md").write_text(text, encoding="utf-8")

    def run(self, replace=False):
        vault = Vault(self.workspace.vault.root, self.content["version"] if replace else None)
        with self.workspace.opened(), replacing_folder(self.workspace.folder("release")) as out:
            executor = Executor(workers=1)
            return stage.run(
                Context(self.recipe, self.workspace, vault, out, executor, 1000, False, replace)
            )

    def stops(self, **options):
        return " ".join(f.message for f in self.run(**options).findings if f.level == "stop")

    def rows(self):
        files = sorted((self.folder / "data").iterdir())
        return pl.concat(
            pl.read_parquet(f).with_columns(split=pl.lit(f.name.split("-")[0])) for f in files
        )

    def files(self):
        files = (file for file in self.folder.rglob("*") if file.is_file())
        return {file.relative_to(self.folder).as_posix(): file.read_bytes() for file in files}

    def copy(self, root):
        shutil.copytree(self.root, root, dirs_exist_ok=True)
        return Releaser(root)


@pytest.fixture(scope="session")
def evaluated(tmp_path_factory):
    """Posts and a survey, taken through the real earlier stages once."""
    made = Releaser(tmp_path_factory.mktemp("evaluated"))
    write_posts(made.root / "posts.jsonl", make_posts(120))
    _survey().write_csv(made.root / "survey.csv")
    pipeline.run(made.recipe, made.workspace, "evaluate", pipeline.Options(workers=1))
    return made


@pytest.fixture(scope="session")
def released(evaluated, tmp_path_factory):
    """Version 1.0.0 of it, for tests that only read."""
    made = evaluated.copy(tmp_path_factory.mktemp("released"))
    assert not made.stops()
    return made


@pytest.fixture
def fresh(evaluated, tmp_path):
    return evaluated.copy(tmp_path)


@pytest.fixture
def existing(released, tmp_path):
    return released.copy(tmp_path)


@pytest.fixture
def load(tmp_path):
    """`load_dataset` on a local folder, with one cache for the whole test."""
    import datasets

    datasets.disable_progress_bars()
    return lambda folder, *config: datasets.load_dataset(
        str(folder), *config, cache_dir=str(tmp_path / "datasets")
    )


class HubUser:
    def __init__(self, process, hub, home):
        self._process, self.hub, self.home = process, hub, home

    def _ask(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def publish(self, project, *arguments, token=TOKEN):
        """`mavuno publish` in the project's folder: its exit status, and all that it printed."""
        (project.root / "recipe.yaml").write_text(json.dumps(project.content))
        return self._ask("publish", str(project.root), ["--repo", self.hub.repo, *arguments], token)

    def forget(self, project, author):
        return self._ask("forget", str(project.root / "recipe.yaml"), author)

    def load(self, revision):
        """Each id's split."""
        return self._ask("load", self.hub.repo, revision)


@pytest.fixture(scope="session")
def _hub_user(tmp_path_factory):
    with Hub() as hub:
        command = [sys.executable, Path(__file__).with_name("hub_user.py")]
        environment = os.environ | hub.environment(home := tmp_path_factory.mktemp("hub"))
        with Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment) as process:
            yield HubUser(process, hub, home)


@pytest.fixture
def user(_hub_user):
    """The real Hub clients, before an empty stand-in."""
    _hub_user.hub.reset()
    return _hub_user
