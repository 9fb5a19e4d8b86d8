"""Follows each tutorial, block by block, as its page stands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import datasets
import pytest

DOCS = Path(__file__).parents[2] / "docs"
# Setting up, the app that serves until it is stopped, and the download.
SKIPPED = ("make setup", "source .venv/", "make review", "RECIPE=recipes/swahili-health.yaml")


@pytest.fixture
def follow(tmp_path, monkeypatch):
    # Variables given to the make that runs these tests must not reach the project's.
    for name in ("MAKEFLAGS", "ARGS", "RECIPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    start = tmp_path / "My Work" / "mavuno"
    start.mkdir(parents=True)
    monkeypatch.chdir(start)

    def follow(page):
        """Return the Python blocks' variables, and what the commands printed."""
        text = (DOCS / page).read_text(encoding="utf-8")
        variables, printed = {}, ""
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if language == "python":
                exec(block, variables)
            elif language == "yaml":
                set_version(block)
            elif language == "sh":
                printed += "".join(map(run, block.splitlines()))
            else:
                assert block.split() and " ".join(block.split()) in " ".join(printed.split())
        return variables, printed

    return follow


def run(line):
    if any(words in line for words in SKIPPED):
        return ""
    if line.startswith("cd "):
        os.chdir(line.removeprefix("cd "))
        return ""
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return done.stderr + done.stdout


def set_version(block):
    """The only edit that a tutorial asks for. Any other YAML is quoted from the recipe."""
    recipe = Path("recipe.yaml")
    text = recipe.read_text(encoding="utf-8")
    if block.startswith("version:"):
        recipe.write_text(re.sub(r"^version:.*\n", block, text, flags=re.MULTILINE), "utf-8")
    else:
        assert " ".join(block.split()) in " ".join(text.split())


def test_the_posts_tutorial(follow):
    variables, _ = follow("tutorial-posts.md")
    first, second = variables["rides"], datasets.load_dataset("releases/rides/1.0.1")
    assert first["test"].features["sentiment"].names == ["negative", "neutral", "positive"]
    assert 0 < sum(second.num_rows.values()) < sum(first.num_rows.values())
    assert list(Path("annotations/rides").rglob("*.xlsx"))


def test_the_survey_tutorial(follow):
    variables, _ = follow("tutorial-survey.md")
    assert "trust" in variables["trust"]["train"].features
    assert len(variables["project"].shares())
