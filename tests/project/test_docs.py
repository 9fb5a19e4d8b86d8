import re
from pathlib import Path

import pytest

from mavuno.recipe import load_recipe
from scripts.recipe_reference import PAGE, reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_recipe_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "python -m scripts.recipe_reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_scripts_exist(page):
    text = page.read_text(encoding="utf-8")
    linked = [page.parent / link for link in re.findall(r"\]\((?!https?:)([^)#]+)", text)]
    modules = re.findall(r"python -m (benchmarks|scripts)\.(\w+)", text)
    scripts = [ROOT / folder / f"{name}.py" for folder, name in modules]
    assert [path for path in linked + scripts if not path.exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("file", sorted(ROOT.glob("recipes/*.yaml")), ids=lambda file: file.name)
def test_shipped_recipes_are_valid_and_named_after_their_files(file):
    assert load_recipe(file).name == file.stem
