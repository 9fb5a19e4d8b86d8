"""Every archive under formats/ must keep opening. scripts/make_format_fixture.py adds one."""

import json
import shutil
from pathlib import Path

import pytest

from mavuno.release import manifest
from mavuno.release.diff import Version, compare
from mavuno.release.history import History
from mavuno.runtime import vault

FORMATS = Path(__file__).parent / "formats"


def test_the_current_formats_have_an_archive():
    assert (FORMATS / f"vault-{vault.FORMAT}-release-{manifest.FORMAT}.zip").is_file()


@pytest.mark.parametrize("archive", sorted(FORMATS.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_vault_and_release_carry_on(archive, project, load):
    shutil.unpack_archive(archive, project.root)
    project.content = json.loads((project.root / "recipe.yaml").read_bytes())
    folder = project.workspace.releases / "1.0.0"
    stored = Version.in_folder(folder)
    assert {split: len(rows) for split, rows in load(folder).items()} == stored.manifest.splits
    assert not compare(
        Version.in_vault(History(project.workspace.vault), "1.0.0"), stored
    ).data_changes

    project.content["version"] = "2.0.0"
    summaries = project.run("release")
    filed, searched, *_ = summaries["collect"].sources
    assert filed.withdrawn > 0
    assert searched.records > 0
    assert project.table("label", "votes").filter(kind="llm").height > 0
    card = (folder.with_name("2.0.0") / "README.md").read_text(encoding="utf-8")
    assert "This dataset is synthetic" in card
    assert all("stand-in" in part for part in card.split("\n## ") if "human" in part.lower())
    changes = compare(stored, Version.in_folder(folder.with_name("2.0.0")))
    assert changes.count("moved") == 0
    assert changes.count("removed") < stored.manifest.rows / 10  # ids held; curation may improve
