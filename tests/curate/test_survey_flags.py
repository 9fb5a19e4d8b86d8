import polars as pl
import pytest

from mavuno.curate.survey import HELD_BACK
from mavuno.runtime.handover import SURVEY_FLAGS

PROMPT = "Tafadhali eleza kwa nini unamwamini au humwamini daktari wako wa kawaida"
ITEMS = ["T1", "T2", "T3", "T4"]
SURVEY = {
    "questions": {"why": {"column": "Why", "prompt": PROMPT}, "fear": "Fear"},
    "attention": {"column": "Attention", "accept": 4},
    "scales": {"trust": {"items": ITEMS, "range": [1, 5], "reverse": ["T2"]}},
}
WHY = "Ana uzoefu wa miaka mingi na hunisikiliza kwa makini kila mara"
FEAR = "Naogopa sindano na gharama kubwa ya dawa ambazo sina pesa za kununua"


def person(key, why, fear="Sijui", ratings=(4, 2, 5, 4), **more):
    usual = {"Gender": "Female", "Tribe": "Luo", "Age": "30", "Duration": 30, "Attention": 4}
    answers = {"Why": why, "Fear": fear, **dict(zip(ITEMS, ratings, strict=True))}
    return {"RespondentId": key, **usual, **answers, **more}


PEOPLE = [
    person("careful", "Ametibu familia yetu tangu zamani", ratings=(3, 3, 3, 3), Tribe="Kipsigis"),
    person("inattentive", "Ni mpole", Attention=1, Tribe="I choose not to answer", Gender="F"),
    person("speeder", "Hachelewi", Duration=4, Tribe="mkamba", Gender="mwanaume", Age="41 yrs"),
    person("straight", "Anajua kazi", ratings=(5, 5, 5, 5), Gender="Prefer not to say"),
    person("echo", "Eleza kwa nini unamwamini daktari wako", ratings=(1, 2, 3, 4)),
    person("paster", "Kila kitu kiko sawa tu", "Kila kitu kiko sawa tu"),
    person("repeat1", WHY, FEAR),
    person("repeat2", WHY, FEAR + " sana", Age="52"),
    person("open", "Nilipatikana na kifua kikuu mwaka jana", "Nina hofu ya kupatikana na ukimwi"),
]


def flagged(curator, action="flagged"):
    collected = curator.project.table("collect", "records").select("row", "author", "question")
    found = curator.decisions.filter(step="survey", action=action).join(collected, on="row")
    found = found.filter(pl.col("reason") != HELD_BACK)
    named = {reason: flag for flag, reason in SURVEY_FLAGS.items()}
    return {
        (named[r], a.split("/")[1], q) for r, a, q in found["reason", "author", "question"].rows()
    }


@pytest.fixture
def surveyed(curator):
    return curator.add(PEOPLE, "survey", survey=SURVEY)


def test_each_flag_finds_its_case_and_nobody_else(surveyed):
    whole_people = {
        "inattentive": "failed_attention",
        "speeder": "speeder",
        "straight": "straight_lining",
        "paster": "pasted_answer",
        "repeat1": "repeat_respondent",
        "repeat2": "repeat_respondent",
    }
    expected = {(flag, who, q) for who, flag in whole_people.items() for q in ("why", "fear")}
    expected |= {("echoes_question", "echo", "why")}
    assert flagged(surveyed.run()) == expected


@pytest.mark.parametrize(
    "ruling", ["action\n{},keep", "action\n{},reviewed", "new_text\n{},Niliugua"]
)
def test_a_disclosed_diagnosis_is_held_back_until_it_is_ruled_on(surveyed, ruling):
    ((key, reason),) = surveyed.run().reasons().items()
    assert reason == HELD_BACK and "kifua kikuu" not in str(
        surveyed.records["clean_text"].to_list()
    )
    assert [f.listing for f in surveyed.summary.findings if f.needs_decision] == ["held-back"]
    (surveyed.project.root / "overrides.csv").write_text("id," + ruling.format(key))
    assert key in surveyed.run().kept and not surveyed.summary.listed["held-back"]


def test_no_answer_is_removed_as_a_duplicate_and_duplicates_share_a_group(surveyed):
    records = surveyed.run().records
    assert records.height == 2 * len(PEOPLE) - 1  # one is held back
    duplicates = records.filter(pl.col("clean_text").str.starts_with("Naogopa"))
    assert duplicates["duplicate_group"].n_unique() == 1 and duplicates["author"].n_unique() == 2
    assert all(
        "another respondent" in r for r in surveyed.decisions.filter(step="duplicates")["reason"]
    )


def test_a_flag_removes_rows_only_when_the_recipe_lists_it(surveyed):
    surveyed.run(survey={"remove": ["speeder"]})
    assert {(flag, who) for flag, who, _ in flagged(surveyed, "removed")} == {
        ("speeder", "speeder")
    }
    assert surveyed.records.height == 2 * len(PEOPLE) - 3


def test_a_row_that_an_override_keeps_still_has_its_flag(surveyed):
    key = surveyed.run().decisions.filter(flag="speeder")["id"][0]
    (surveyed.project.root / "overrides.csv").write_text(f"id,action\n{key},keep\n")
    surveyed.run(survey={"remove": ["speeder"]})
    assert surveyed.decisions.filter(flag="speeder", action="flagged")["id"].to_list() == [key]


def test_demographics_are_canonical_and_a_refusal_is_missing(surveyed):
    records = surveyed.run().records.filter(question="why")
    assert records.select("attr_tribe", "attr_gender", "attr_age").rows()[:4] == [
        ("Kalenjin", "Female", "30"),
        (None, "Female", "30"),
        ("Kamba", "Male", "41"),
        ("Luo", None, "30"),
    ]
