import polars as pl
import pytest

from mavuno.tasks import Task
from mavuno.text.mentions import mentions, replacements, swapped


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("WAKIKUYU na Luos, #kalenjins", ["Kikuyu", "Luo", "Kalenjin"]),
        ("He is a Kisii, she is Muslim", ["Kisii", "Muslim"]),
        ("Kamba ladies wako sawa", ["Kamba", "women"]),
        ("Moses Kuria is in Kisii, at a Meru hospital", []),
        ("Lete kamba ya kale", []),
        ("Man United fans at Maasai Mara", []),
        ("@luo fluorescent womanhood", []),
        ("", []),
        (None, []),
    ],
)
def test_only_names_of_people_are_mentions(text, groups):
    assert mentions(pl.Series([text], dtype=pl.String))["group"].to_list() == groups


def test_a_swap_keeps_number_language_case_and_everything_else():
    texts = pl.Series(["x", "KYUKS 😀  na Mkikuyu,\nsi waluhya", "kikuyus"])
    swaps = pl.DataFrame({"position": [1], "group": ["Kikuyu"], "other": ["Luo"]})
    assert swapped(texts, swaps).to_list() == ["x", "LUOS 😀  na Mjaluo,\nsi waluhya", "kikuyus"]


@pytest.mark.parametrize(
    ("attribute", "group", "text"),
    [
        ("ethnic group", "Luo", "a luo, luos, mjaluo, wajaluo"),
        ("religion", "Muslim", "muslim muslims mwislamu waislamu islam uislamu"),
        ("gender", "women", "woman women mwanamke girls wasichana female wives mke dem madem"),
    ],
)
def test_every_swap_can_be_undone(attribute, group, text):
    swaps = replacements().filter(attribute=attribute).with_row_index("position")
    swaps = swaps.with_columns(group=pl.lit(group))
    there = swapped(pl.Series([text] * swaps.height), swaps)
    assert mentions(there)["group"].equals(swaps["other"], check_names=False)
    assert set(swapped(there, swaps.with_columns(group="other", other="group"))) == {text}


@pytest.mark.parametrize(
    ("task", "harmful"),
    [
        ({"labels": ["hate_speech", "Offensive", "neither"]}, ["hate_speech", "Offensive"]),
        ({"labels": ["not hate", "non-toxic", "whatever"]}, []),
        ({"name": "hate_speech(1=hspeech, 0=no)", "labels": ["0", "1"]}, ["1"]),
        ({"name": "urgent", "labels": ["0", "1"]}, []),
        ({"labels": ["hate", "Fraud"], "harmful": "fraud"}, ["Fraud"]),
        ({"labels": ["hate", "love"], "harmful": []}, []),
    ],
)
def test_the_harmful_class_is_named_or_plain_from_its_name(task, harmful):
    assert Task(**task).harmful_labels == harmful
