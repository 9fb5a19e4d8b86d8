"""Stores a small vault and release of today's formats, which later versions must keep opening.

    python -m scripts.make_format_fixture

Run it when a stored format's number goes up, and keep the earlier archives. Everything in them
comes from the synthetic sample, through local stand-ins for X and the LLM.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from mavuno.release import manifest
from mavuno.runtime import vault
from tests.standins.llm import LlmServer
from tests.standins.x_api import XStandIn, make_post, serving

ROOT = Path(__file__).parent.parent
_FILED, _SEARCHED, _RESPONDENTS = 90, 20, 12
_WORDS = [
    "nauli",
    "foleni",
    "mvua",
    "soko",
    "gari",
    "shule",
    "maji",
    "stima",
    "kazi",
    "simu",
    "bei",
    "njia",
]


def write_sources(folder: Path) -> tuple[list[dict], str]:
    """Returns the posts that the search will find, and an author to forget."""
    lines = (
        (ROOT / "mavuno/collect/init/templates/tweets/posts.jsonl")
        .read_bytes()
        .splitlines(keepends=True)
    )
    (folder / "posts.jsonl").write_bytes(b"".join(lines[:_FILED]))
    others = [json.loads(line) for line in lines[_FILED : _FILED + _SEARCHED]]
    answers = [
        f"{n:04d},yes,{20 + n},{('Female', 'Male')[n % 2]}," + " ".join(Random(n).sample(_WORDS, 8))
        for n in range(_RESPONDENTS)
    ]
    (folder / "poll.csv").write_text("\n".join(["respondent_id,consent,age,gender,why", *answers]))
    found = [
        make_post(p["id"], f"{p['rawContent']} #safari", p["user"]["username"]) for p in others
    ]
    return found, json.loads(lines[0])["user"]["username"]


def recipe(llm: LlmServer) -> dict:
    search = {"keywords": ["safari"], "budget": 1, "archive": True}
    voters = {name: {"column": f"sentiment_{name}", "by": "human"} for name in "ab"}
    return {
        "name": "stored",
        "version": "1.0.0",
        "license": "cc0-1.0",
        "sources": [
            {"path": "posts.jsonl", "share": "text", "synthetic": True},
            {"x": search | {"start": "2023-03-01", "end": "2023-03-02"}, "synthetic": True},
            {"path": "poll.csv", "survey": {"questions": {"why": "why"}}, "synthetic": True},
        ],
        "tasks": {"sentiment": {"preset": "sentiment", "annotators": voters}},
        "label": {"llms": [llm.settings(budget=30)], "folds": 0},
        "evaluate": {"resamples": 100},
    }


def build(folder: Path) -> None:
    found, author = write_sources(folder)
    ruled = json.loads((folder / "posts.jsonl").read_bytes().splitlines()[-1])["id"]
    (folder / "overrides.csv").write_text(f"id,action\n'{ruled},drop\n")
    with LlmServer() as llm, serving(XStandIn(found)) as api:
        (folder / "recipe.yaml").write_text(json.dumps(recipe(llm), indent=1))
        for command, *options in (
            ["collect"],
            ["forget", "--author", author, "--respondent", "0003"],
            ["label"],
            ["annotate", "--annotators", "a,b", "--size", "5"],
            ["release"],
        ):
            mavuno = [
                sys.executable,
                "-m",
                "mavuno",
                command,
                str(folder / "recipe.yaml"),
                *options,
            ]
            subprocess.run(mavuno, cwd=ROOT, env=os.environ | api.environment, check=True)
    for derived in ("work", "annotations"):
        shutil.rmtree(folder / derived)


if __name__ == "__main__":
    name = f"vault-{vault.FORMAT}-release-{manifest.FORMAT}"
    with TemporaryDirectory() as scratch:
        build(Path(scratch))
        print(shutil.make_archive(str(ROOT / "tests/release/formats" / name), "zip", scratch))
