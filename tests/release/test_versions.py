import json
import shutil

import polars as pl
import pytest

from mavuno.errors import InputError
from mavuno.release import diff, schema, versions
from mavuno.release.diff import Version, compare
from mavuno.release.history import History
from mavuno.release.manifest import open_release
from mavuno.runtime.vault import Vault


def relabel(made):
    row, task = made.post_in("train"), pl.col("task") == "happy"
    flipped = pl.col("value").replace({"yes": "no", "no": "yes"})
    value = pl.when(task, pl.col("id") == row).then(flipped).otherwise("value")
    made.edit("label", "labels", lambda table: table.with_columns(value=value))


def test_a_rerun_gives_the_same_files_and_keeps_the_first_date(existing):
    record = History(existing.workspace.vault).manifest_file("1.0.0")
    before = existing.files()
    assert not existing.stops()
    assert existing.files() == before
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"date": "2020-02-02"}))
    assert not existing.stops()
    assert open_release(existing.folder).date == "2020-02-02"


def test_other_bytes_for_the_same_rows_are_no_change(existing, monkeypatch):
    monkeypatch.setattr(schema, "_ROWS_PER_GROUP", 7)
    before = open_release(existing.folder).data_digest
    assert not existing.stops()
    assert open_release(existing.folder).data_digest != before


def test_changed_rows_are_refused_until_replaced_and_no_cache_is_stale(existing, load):
    before, labels = existing.files(), list(load(existing.folder)["train"]["happy"])
    relabel(existing)
    message = existing.stops()
    assert "1 row relabelled. Set `version: 1.0.1` in the recipe, or add --replace" in message
    assert existing.files() == before
    assert not existing.stops(replace=True)
    now = load(existing.folder)["train"]["happy"]
    assert sum(old != new for old, new in zip(labels, now, strict=True)) == 1


def test_a_published_version_never_changes(existing):
    History(existing.workspace.vault).mark_published("1.0.0", "lab/demo")
    before = existing.files()
    existing.write_prose("Better words.")
    assert "kept as it is" in existing.run().findings[-1].message
    relabel(existing)
    assert "is published with other rows" in existing.stops()
    assert "Run again without --replace" in existing.stops(replace=True)
    assert existing.files() == before


def test_the_next_version_needs_no_earlier_folder_and_its_changelog_is_the_diff(
    existing, released, monkeypatch
):
    monkeypatch.setattr(diff, "_ROWS_AT_ONCE", 70)
    shutil.rmtree(existing.workspace.releases)
    relabel(existing)
    existing.set("label", "splits", existing.post_in("test"), split="withheld")
    existing.set("curate", "records", existing.post_in("validation"), clean_text="maneno mengine")
    existing.content |= {"version": "1.1.0", "release": {"columns": ["month"]}}
    assert not existing.stops()
    changes = compare(Version.in_folder(released.folder), Version.in_folder(existing.folder))
    assert changes.sentences()[:3] == [
        "1 row removed.",
        "1 row relabelled.",
        "1 row with changed text.",
    ]
    assert "Column month added." in changes.sentences()
    assert changes.sentences()[-2].startswith("Class shares of happy: no ")
    changelog = existing.files()["CHANGELOG.md"].decode()
    assert all(f"- {sentence}\n" in changelog for sentence in changes.sentences())
    assert changelog.index("## 1.1.0") < changelog.index("## 1.0.0")
    assert changes.next_version("1.0.0") == "1.1.0"
    backwards = compare(Version.in_folder(existing.folder), Version.in_folder(released.folder))
    assert backwards.next_version("1.1.0") == "2.0.0"

    existing.content["version"] = "1.0.5"
    assert "Version 1.1.0 exists already" in existing.stops()


def test_diff_prints_scores_and_lists_rows(existing, cli):
    record = History(existing.workspace.vault).manifest_file("1.0.0")
    stored = json.loads(record.read_bytes())
    stored["scores"][0]["value"] = 0.123
    record.write_text(json.dumps(stored))
    relabel(existing)
    existing.content["version"] = "1.0.1"
    existing.run()
    (existing.root / "recipe.yaml").write_text(json.dumps(existing.content))
    shown = cli("diff", "recipe.yaml", "--output", "changes.csv").stdout
    assert "demo 1.0.0 to 1.0.1\n  1 row relabelled." in shown
    assert " 0.123 to " in shown
    (_, change, task, *values), *others = pl.read_csv(existing.root / "changes.csv").rows()
    assert (change, task, sorted(values), others) == ("relabelled", "happy", ["no", "yes"], [])
    unknown = cli("diff", "recipe.yaml", "0.9.0")
    assert (unknown.returncode, "It has: 1.0.0, 1.0.1" in unknown.stderr) == (2, True)


def test_a_vault_that_is_older_than_the_releases_stops_the_run(existing):
    shutil.rmtree(existing.workspace.vault.part("manifests"))
    assert "the vault has no record of it" in existing.stops()


@pytest.mark.parametrize(
    ("owner", "step"), [(Vault, "write_ledger"), (History, "record"), (versions.shutil, "move")]
)
def test_a_run_that_dies_while_writing_leaves_no_folder_and_reruns_alike(
    fresh, released, monkeypatch, owner, step
):
    real = getattr(owner, step)

    def die_after(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(owner, step, die_after)
        fresh.run()
    assert not fresh.folder.exists()
    assert not fresh.stops()
    assert fresh.files() == released.files()


def test_damaged_and_newer_releases_are_refused(existing):
    next(existing.folder.glob("data/test-*")).write_bytes(b"PAR1")
    with pytest.raises(InputError, match="differs from the manifest"):
        open_release(existing.folder)
    (existing.folder / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade Mavuno"):
        open_release(existing.folder)
