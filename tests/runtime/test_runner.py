import shutil
import sys
from types import SimpleNamespace

import polars as pl
import pytest

from mavuno.errors import CheckFailed, InputError
from mavuno.runtime.executor import Executor
from mavuno.runtime.runner import Runner
from mavuno.runtime.stage import Stage
from mavuno.runtime.summary import Summary

STAGES = [
    Stage("first", Summary, lambda r: r.model_dump(include={"sources"}), ("ledger",)),
    Stage("second", Summary, lambda r: r.license),
]


class Toy:
    """Two stages that note when they run."""

    def __init__(self, project, monkeypatch):
        self.project, self.ran, self.during = project, [], lambda name, context: None
        self.can_buy_more = False
        project.content["sources"] = [{"path": "posts*.csv"}]
        (project.root / "posts.csv").write_text("text\nhabari\n")
        for stage in STAGES:
            module = SimpleNamespace(run=lambda context, name=stage.name: self.work(name, context))
            monkeypatch.setitem(sys.modules, f"mavuno.{stage.name}.stage", module)
            report = SimpleNamespace(sections=lambda summary, public: [])
            monkeypatch.setitem(sys.modules, f"mavuno.{stage.name}.report", report)

    def work(self, name, context):
        self.ran.append(name + "$" * context.may_spend)
        (context.out / "table").write_text(name)
        self.during(name, context)
        return Summary(can_buy_more=self.can_buy_more)

    def run(self, named=None, **options):
        self.ran = []
        with self.project.workspace.opened():
            runner = Runner(self.project.recipe, self.project.workspace, Executor(1), **options)
            for stage in STAGES:
                runner.advance(stage, stage.name == named, on_start=lambda name: None)
            runner.accept_own_writes()
        return self.ran


@pytest.fixture
def toy(project, monkeypatch):
    toy = Toy(project, monkeypatch)
    assert toy.run() == ["first", "second"]
    return toy


def test_only_stages_from_an_edited_section_on_run_again(toy):
    assert toy.run() == []
    toy.project.content["license"] = "mit"
    assert toy.run() == ["second"]


def test_inputs_count_by_content_and_a_glob_sees_new_files(toy):
    source = toy.project.root / "posts.csv"
    source.write_text(source.read_text())
    assert toy.run() == []
    source.write_text("text\nsalama\n")
    assert toy.run() == ["first", "second"]
    (toy.project.root / "posts2.csv").write_text("text\npoa\n")
    assert toy.run() == ["first", "second"]


@pytest.mark.parametrize("name", ["table", "summary.json", ".stamp.json"])
@pytest.mark.parametrize("damage", [lambda f: f.unlink(), lambda f: f.write_bytes(b"\xff\x00")])
def test_a_damaged_cache_file_is_rebuilt(toy, name, damage):
    folder = toy.project.workspace.folder("first")
    damage(folder / name)
    assert toy.run() == ["first"]
    assert (folder / "table").read_text() == "first"


def test_a_copied_project_keeps_its_cache(toy, tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy") / "project"
    shutil.copytree(toy.project.root, copy, copy_function=shutil.copyfile)
    toy.project.root = copy
    assert toy.run() == []


def test_a_failed_stage_leaves_nothing_that_passes_for_done(toy):
    toy.project.content["license"] = "mit"
    toy.during = lambda name, context: 1 / 0
    with pytest.raises(ZeroDivisionError):
        toy.run()
    assert not list(toy.project.workspace.work.glob(".*.aside"))
    toy.during = lambda name, context: None
    assert toy.run() == ["second"]


def test_only_a_named_stage_may_spend(toy):
    toy.can_buy_more = True
    (toy.project.root / "posts.csv").write_text("text\nsalama\n")
    assert toy.run() == ["first", "second"]
    assert toy.run() == []
    assert toy.run(named="first") == ["first$"]


def test_a_runs_own_ledger_keeps_the_cache_but_a_colleagues_does_not(toy):
    rows = pl.DataFrame({"id": ["1"], "split": ["test"]})
    toy.project.content["license"] = "mit"
    toy.during = lambda name, context: context.vault.write_ledger("1.0.0", rows)
    assert toy.run() == ["second"]
    toy.during = lambda name, context: None
    assert toy.run() == []
    toy.project.workspace.vault.write_ledger("1.1.0", rows)
    assert toy.run() == ["first", "second"]


def test_releases_without_their_vault_stop_the_run(project):
    (project.workspace.releases / "1.0.0").mkdir(parents=True)
    with pytest.raises(CheckFailed, match="Restore the vault"), project.workspace.opened():
        pass
    assert not project.workspace.vault.root.exists()


def test_a_newer_vault_is_refused(toy):
    toy.project.workspace.vault.identity.write_text('{"format": 99, "key": "00"}')
    with pytest.raises(InputError, match="Upgrade Mavuno"):
        toy.run()


def test_a_second_run_in_the_same_workspace_stops(project, cli):
    (project.root / "demo.yaml").write_text(
        "{name: demo, version: 1.0.0, license: mit, sources: [{path: posts.csv}]}"
    )
    with project.workspace.opened():
        second = cli("collect", "demo.yaml")
    assert second.returncode == 1
    assert "Another run is using" in second.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_items_are_consumed_in_order_and_the_last_one_s_error_is_raised(workers):
    seen = []
    with pytest.raises(ZeroDivisionError):
        Executor(workers).consume(lambda n: seen.append(6 // n), [3, 2, 1, 0])
    assert seen == [2, 3, 6]
