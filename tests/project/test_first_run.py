"""What a newcomer does, through the real commands."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from mavuno.recipe import load_recipe

ROOT = Path(__file__).parents[2]

# Python imports this at start-up, in the command and in its workers.
GUARD = """
import os, sys
def refuse(event, arguments):
    network = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
    if event in network or (event == "import" and arguments[0] == "torch"):
        print("refused:", event, arguments[:2], file=sys.stderr, flush=True)
        os._exit(9)
sys.addaudithook(refuse)
"""


def test_the_sample_releases_with_no_network_or_torch_and_loads(tmp_path, cli, monkeypatch):
    import datasets

    (tmp_path / "sitecustomize.py").write_text(GUARD)
    # A project's folders lie beside its recipes.
    shutil.copytree(ROOT / "recipes", tmp_path / "recipes")
    for name in ("mavuno", "dataset_cards"):
        (tmp_path / name).symlink_to(ROOT / name)
    released = cli("release", "recipes/sample.yaml", PYTHONPATH=str(tmp_path))
    assert released.returncode == 0, released.stderr
    assert released.stdout.splitlines() == [
        'datasets.load_dataset("releases/sample/1.0.0")',
        "Review report: work/sample/review.html",
    ]
    monkeypatch.chdir(tmp_path)
    loaded = datasets.load_dataset("releases/sample/1.0.0", cache_dir=str(tmp_path / "cache"))
    assert set(loaded) == {"train", "validation", "test", "unlabelled"}
    assert loaded["test"].features["sentiment"].names == ["negative", "neutral", "positive"]
    assert not [text for split in loaded.values() for text in split["text"] if "0700" in text]
    assert "synthetic" in (tmp_path / "releases/sample/1.0.0/README.md").read_text("utf-8")

    again = cli("release", "recipes/sample.yaml")
    assert [line.split()[0] for line in again.stderr.splitlines() if line[0] != " "] == ["release"]
    assert "(up to date)" in again.stderr


def test_init_names_the_dataset_after_its_folder(tmp_path, cli):
    assert cli("init", "My Data").returncode == 0
    assert load_recipe(tmp_path / "My Data/recipe.yaml").name == "my-data"


def test_a_projects_make_review_opens_the_app(tmp_path, cli):
    assert cli("init", ".").returncode == 0
    shown = subprocess.check_output(["make", "-n", "curate", "review"], cwd=tmp_path, text=True)
    assert ["--serve" in line for line in shown.splitlines() if "mavuno " in line] == [False, True]


def test_init_overwrites_nothing(tmp_path, cli):
    (tmp_path / "Makefile").write_text("mine")
    refused = cli("init", ".")
    assert (refused.returncode, "Makefile exists" in refused.stderr) == (2, True)
    assert [file.name for file in tmp_path.iterdir()] == ["Makefile"]


def test_ctrl_c_exits_cleanly(tmp_path, cli):
    assert cli("init", ".").returncode == 0
    options = ["--workers", "2", "--shard-rows", "100"]
    with subprocess.Popen(
        [sys.executable, "-m", "mavuno", "release", "recipe.yaml", *options],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while run.poll() is None and not any(map(Path.is_dir, tmp_path.glob("work/*/.curate.*"))):
            pass
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.stderr.read()
    assert run.returncode == 130
    assert not list(tmp_path.glob("work/*/*curate*"))
