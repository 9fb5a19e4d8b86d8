import pytest

from mavuno.errors import InputError
from mavuno.recipe.licences import conflict, hub_name


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("CC BY 4.0", "cc-by-4.0"),
        ("CC-BY-NC", "cc-by-nc-4.0"),
        ("MIT License", "mit"),
        ("Apache 2.0", "apache-2.0"),
        ("CC0", "cc0-1.0"),
    ],
)
def test_names_as_people_type_them(typed, name):
    assert hub_name(typed) == name


@pytest.mark.parametrize(
    ("source", "release"),
    [
        ("mit", "cc-by-4.0"),
        ("CC BY 4.0", "cc-by-nc-4.0"),
        ("cc0-1.0", "mit"),
        ("cc-by-sa-3.0", "cc-by-sa-4.0"),
        ("cc-by-nc-4.0", "cc-by-nc-sa-4.0"),
        ("All rights reserved", "other"),
    ],
)
def test_allowed(source, release):
    assert conflict(source, release) is None


@pytest.mark.parametrize(
    ("source", "release", "reason"),
    [
        ("CC BY-NC 4.0", "cc-by-4.0", "commercial"),
        ("cc-by-sa-4.0", "cc-by-4.0", "share-alike"),
        ("cc-by-sa-4.0", "cc-by-sa-3.0", "share-alike"),
        ("cc-by-sa-4.0", "cc-by-nc-sa-4.0", "share-alike"),
        ("odbl", "mit", "share-alike"),
        ("cc-by-nd-4.0", "cc-by-nd-4.0", "no derived"),
        ("mit", "cc0-1.0", "credit"),
        ("unknown", "mit", "no known right"),
    ],
)
def test_forbidden(source, release, reason):
    assert reason in conflict(source, release)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"license": "cc-by4.0"}, "Did you mean 'cc-by-4.0'"),
        ({"release": {"waivers": {"splits": None}}}, "needs a reason"),
        ({"release": {"waivers": {"splits": " "}}}, "waivers.splits.reason"),
        ({"release": {"waivers": {"withdrawn": "please"}}}, "waivers.withdrawn"),
        ({"release": {"repo": "demo"}}, "OWNER/NAME"),
        ({"tasks": {"text": {}}}, "Rename the task"),
    ],
)
def test_the_recipe_refuses_what_no_release_could_honour(project, change, message):
    project.content |= {"sources": [{"path": "posts.csv"}], **change}
    with pytest.raises(InputError, match=message):
        _ = project.recipe
