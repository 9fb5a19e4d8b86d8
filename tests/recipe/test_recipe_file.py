import pytest

from mavuno.errors import InputError
from mavuno.recipe import load_recipe

SHORTEST = "name: demo\nversion: 1.0.0\nlicense: mit\nsources:\n  - path: data/posts.csv\n"


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "recipe.yaml").write_text(text, encoding=encoding)
    return load_recipe(tmp_path / "recipe.yaml")


def test_paths_are_relative_to_the_recipe_defaults_included(tmp_path):
    recipe = load(tmp_path, SHORTEST + "curate:\n")
    assert recipe.sources[0].path == tmp_path / "data/posts.csv"
    assert recipe.curate.overrides == tmp_path / "overrides.csv"
    assert recipe.release.card == tmp_path / "dataset_cards/demo.md"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_by_notepad_reads_the_same(tmp_path, encoding):
    assert load(tmp_path, SHORTEST.replace("\n", "\r\n"), encoding) == load(tmp_path, SHORTEST)


def test_yes_no_and_numbers_are_labels_not_values(tmp_path):
    recipe = load(tmp_path, SHORTEST + "tasks:\n  spam: {labels: [yes, no, 2]}\n")
    assert recipe.tasks["spam"].labels == ["yes", "no", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHORTEST.replace("license", "licence"), "Did you mean 'license'"),
        (SHORTEST + "curate: {langauges: [sw]}", "curate: unknown key 'langauges'.*'languages'"),
        (SHORTEST.replace("1.0.0", "1.0"), "version: use three numbers"),
        (SHORTEST.replace("demo", "../demo"), "name: use letters"),
        (SHORTEST + "name: twice", "line 6: .*duplicate key"),
        (SHORTEST.replace("  - ", "\t- "), "line 5"),
        ("", "must hold keys"),
    ],
)
def test_a_mistake_is_named_with_its_fix(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)
