import json

import pytest

from mavuno.errors import CheckFailed
from mavuno.runtime.folders import find_workspace, workspace_in
from mavuno.runtime.workspace import Workspace


def recipe(path, name="demo"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"name": name, "sources": ["posts.csv"]}))
    return path


def used(root, name="demo"):
    workspace = Workspace(root, name)
    workspace.vault.create()
    workspace.vault.part("withdrawals").mkdir()
    return workspace


@pytest.mark.parametrize(("place", "root"), [("study/r.yaml", "study"), ("p/recipes/r.yaml", "p")])
def test_new_folders_belong_to_the_project(tmp_path, monkeypatch, place, root):
    monkeypatch.chdir(tmp_path)
    assert find_workspace(recipe(tmp_path / place), "demo").root == tmp_path / root


@pytest.mark.parametrize("root", ["a", "a/b", "elsewhere"])
def test_folders_stay_where_they_were_made(tmp_path, monkeypatch, root):
    file, workspace = recipe(tmp_path / "a/b/r.yaml"), used(tmp_path / root)
    for typed_in in (workspace.root, tmp_path, file.parent):
        monkeypatch.chdir(typed_in)
        assert find_workspace(file, "demo") == workspace


def test_an_outer_project_of_the_same_name_keeps_its_own(tmp_path):
    recipe(tmp_path / "recipes/r.yaml")
    used(tmp_path)
    assert find_workspace(recipe(tmp_path / "inner/r.yaml"), "demo").root == tmp_path / "inner"


def test_two_vaults_stop_the_run(tmp_path):
    used(tmp_path)
    used(tmp_path / "study")
    with pytest.raises(CheckFailed, match="has two vaults"):
        find_workspace(recipe(tmp_path / "study/r.yaml"), "demo")


def test_a_new_name_does_not_start_a_new_vault_unasked(tmp_path):
    used(tmp_path)
    file = recipe(tmp_path / "r.yaml", "other")
    with pytest.raises(CheckFailed, match="rename demo to other"):
        find_workspace(file, "other")
    beside = recipe(tmp_path / "first.yaml")
    assert find_workspace(file, "other").root == tmp_path
    beside.unlink()
    (tmp_path / "vault/other").mkdir()
    assert find_workspace(file, "other").root == tmp_path


@pytest.mark.parametrize("source", ["study/data/posts.csv", "data/posts.csv"])
def test_a_dict_stops_where_its_sources_have_a_vault_in_a_folder_beside_it(tmp_path, source):
    Workspace(tmp_path / "study", "demo").vault.create()
    (here := tmp_path / "notebooks").mkdir()
    with pytest.raises(CheckFailed, match=r"has its vault in \S+study"):
        workspace_in(here, "demo", [here / ".." / source])
    assert workspace_in(here, "demo", [here / "posts.csv"]).root == here
