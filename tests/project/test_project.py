"""`mavuno.Project`, as a notebook or a plain script uses it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pytest

import mavuno
from mavuno.errors import CheckFailed, InputError
from mavuno.runtime.executor import Executor

TEXTS = [
    "Dere amecancel trip tena leo asubuhi, nipigie 0712345678",
    "The fare to town doubled because of the rain",
    "Matatu hii ni safi sana na conductor ni mpole",
    "The fare to town doubled because of the rain",
    2024,
]


def recipe(source):
    task = {"column": "mood", "by": "human", "labels": ["good", "bad"]}
    return {"name": "rides", "version": "1.0.0", "license": "mit", "sources": [source]} | {
        "tasks": {"mood": task}
    }


@pytest.fixture
def posts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pd.DataFrame({"text": TEXTS, "mood": ["bad", "bad", "good", "bad", None]})


def test_a_dataframe_is_a_source_and_every_row_is_accounted_for(posts):
    project = mavuno.Project(recipe(posts))
    records, removed = project.records(), project.removed()
    assert list(records.columns[:5]) == ["id", "text", "raw_text", "split", "mood"]
    assert records["text"][0].endswith("nipigie <phone>")
    assert records["mood"][:3].tolist() == ["bad", "bad", "good"]
    assert sorted([*records["raw_text"], *removed["raw_text"]]) == sorted(map(str, TEXTS))
    copy = removed[removed["step"] == "duplicates"]
    assert copy[["reason", "kept_id"]].to_numpy().tolist() == [["same text", records["id"][1]]]
    assert posts["text"][4] == 2024

    posts.loc[2, "mood"] = "bad"
    assert project.records()["mood"][2] == "bad"


def test_a_polars_frame_can_be_the_path_of_a_source(posts):
    frame = pl.DataFrame({"maoni": TEXTS[:3], "mood": ["bad", "bad", "good"]})
    project = mavuno.Project(recipe({"path": frame, "columns": {"text": "maoni"}}))
    assert project.run("collect").records == 3


def test_an_edited_recipe_is_read_again_from_any_folder(posts, tmp_path, monkeypatch):
    posts.to_csv("posts.csv", index=False)
    posts[:2].to_csv("few.csv", index=False)
    file = tmp_path / "r.yaml"
    file.write_text("{name: rides, version: 1.0.0, license: mit, sources: [posts.csv]}")
    project = mavuno.Project("r.yaml")
    assert project.run("collect").records == 5
    file.write_text(file.read_text().replace("posts.csv", "few.csv"))
    monkeypatch.chdir(tmp_path.parent)
    assert project.run("collect").records == 2


def test_slips_are_named(posts):
    with pytest.raises(InputError, match="Did you mean 'curate'"):
        mavuno.Project(recipe(posts)).run("curation")
    with pytest.raises(InputError, match="unknown key 'median'"):
        mavuno.Project(recipe(posts) | {"tasks": {"mood": {"median": 1}}})
    with pytest.raises(InputError, match="no name twice"):
        mavuno.Project(recipe(posts[["text", "text"]])).run("collect")


def test_a_dict_starts_no_second_vault_unasked(posts, tmp_path, monkeypatch):
    first = mavuno.Project(given := recipe(posts))
    first.forget(posts=first.records()["id"][0])
    given["name"] = "trips"
    with pytest.raises(CheckFailed, match=r"rename rides to trips.*create the folder"):
        first.run("collect")
    (tmp_path / "vault/trips").mkdir()
    assert mavuno.Project(given).workspace.name == "trips"
    assert mavuno.Project(recipe(posts)).workspace.root == tmp_path

    (below := tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(below)
    with pytest.raises(CheckFailed, match="rides has its vault in"):
        mavuno.Project(recipe(posts))
    (below / "vault/rides").mkdir(parents=True)
    assert mavuno.Project(recipe(posts)).workspace.root == below

    mavuno.Project(recipe(posts) | {"name": "fares"}).workspace.vault.create()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CheckFailed, match=r"fares has its vault in \S+notebooks"):
        mavuno.Project(recipe(posts) | {"name": "fares"})


def test_a_dict_that_becomes_invalid_withdraws_the_verdict(posts):
    project = mavuno.Project(given := recipe(posts))
    page = project.workspace.review_page
    project.run("collect")
    with pytest.raises(InputError):
        mavuno.Project(given | {"version": "one"})
    assert "the recipe cannot be read" in page.read_text()
    project.run("collect")
    assert "ran up to collect" in page.read_text()
    del given["name"]
    with pytest.raises(InputError):
        project.run("collect")
    assert "the recipe cannot be read" in page.read_text()


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from mavuno.runtime.executor import Executor\n"
        "print('started')\n"
        "print(Executor(2).map(abs, [-1, -2, -3], 'Working'))\n"
    )
    run = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["started", "[1, 2, 3]"], run.stderr


def test_workers_start_from_any_thread():
    executor = Executor(2)
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(executor.map, abs, [-1, -2], "Working").result() == [1, 2]
    executor.close()


def test_the_version_is_printed(cli):
    assert cli("--version").stdout == f"mavuno {mavuno.__version__}\n"


def test_a_batch_is_ordered_with_keywords(posts):
    project = mavuno.Project(recipe(posts))
    (file,) = project.annotate(annotators=["amina"], size=1).files
    assert file.name == "batch-001-amina.xlsx"
    with pytest.raises(InputError, match=r"takes a list, such as \['amina'\]"):
        project.annotate(annotators="amina")
