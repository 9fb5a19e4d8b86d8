import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import mavuno
from mavuno.recipe import load_recipe

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
GENERATED = ["recipe", "python"]
MOST_WORDS = 18_000


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_reference_is_current(name, tmp_path):
    command = [sys.executable, "-m", f"scripts.{name}_reference", tmp_path / "page.md"]
    subprocess.run(command, cwd=ROOT, check=True)
    assert read(f"docs/{name}.md") == read(tmp_path / "page.md"), "run `make docs`"


def test_the_site_builds_with_every_link_and_anchor(tmp_path):
    pytest.importorskip("mkdocs")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    loaded = r'<(?:script|link|img)\b[^>]*(?:src|href)="(?:https?:)?//'
    assert not re.findall(loaded, read(tmp_path / "index.html"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    text = read(page)
    linked = [page.parent / link for link in re.findall(r"\]\((?!https?:)([^)#]+)", text)]
    modules = re.findall(r"python -m (benchmarks|scripts)\.(\w+)", text)
    scripts = [ROOT / folder / f"{name}.py" for folder, name in modules]
    ours = r"`((?:mavuno|scripts|benchmarks|tests|recipes|examples)/[a-z0-9_./-]*)`"
    named = [] if page.name == "CHANGELOG.md" else [ROOT / path for path in re.findall(ours, text)]
    assert [path for path in linked + scripts + named if not path.exists()] == []


def test_the_readme_and_the_site_list_every_page():
    readme, nav = read("README.md"), str(yaml.safe_load(read("mkdocs.yml"))["nav"])
    assert [page.name for page in MANUAL if f"docs/{page.name}" not in readme] == []
    assert [page.name for page in MANUAL if f"'{page.name}'" not in nav] == []


def test_the_manual_stays_short():
    assert (
        sum(len(read(page).split()) for page in MANUAL if page.stem not in GENERATED) < MOST_WORDS
    )


def test_the_changelog_begins_with_this_version():
    assert re.search(r"^## (\S+)", read("CHANGELOG.md"), re.MULTILINE)[1] == mavuno.__version__


def test_the_notice_credits_every_shipped_table_and_weight():
    folders = ("mavuno/text/weights", "mavuno/text/places/tables")
    shipped = [file.name for folder in folders for file in (ROOT / folder).iterdir()]
    assert [name for name in shipped if name not in read("NOTICE")] == []


@pytest.mark.parametrize("file", sorted(ROOT.glob("recipes/*.yaml")), ids=lambda file: file.name)
def test_shipped_recipes_are_valid_and_named_after_their_files(file):
    assert load_recipe(file).name == file.stem
