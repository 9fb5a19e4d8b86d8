import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from standins.withdrawals import withdraw

from mavuno.collect.scales import cronbach_alpha, score
from mavuno.errors import InputError
from mavuno.recipe.sources_survey import Scale

EXPORT = """\
RespondentID;Consent;Age;Gender;ADM1;ADM2;Duration;Check;T1;T2;Pct;Given;Why;Else
1;Yes;31;Female;Nairobi;Kasarani;12,5;4;5 - Sana;1;20%;1;Namwamini daktari;NA
2;No;44;Male;Kisumu;;9;4;1;1;5%;0,5;Siri yangu;Siri
3;ndio;99;Male;Kisumu;;3;2;3;2;20;0,9;Anasikiliza;
4;;25;Male;Kisumu;;9;4;1;1;5%;0,5;Siri yangu;Siri
5;YES;28;Female;;;8;4;99;7;;;99;Hakuna
"""
TRUST = {"items": ["T1", "T2"], "range": [1, 5], "reverse": ["T2"], "supplied": "Given"}
SURVEY = {
    "questions": {"trust": "Why", "other": "Else"},
    "attention": {"column": "Check", "accept": 4},
    "refusals": 99,
    "scales": {"trust": TRUST, "test": {"key": {"Pct": 20}}},
}
TASKS = {"trust": {"type": "continuous"}, "test": {"type": "continuous", "question": "other"}}


def collect(project, content=EXPORT, survey=SURVEY, tasks=TASKS, **source):
    (project.root / "poll.csv").write_text(content)
    project.content |= {
        "sources": [{"path": "poll.csv", "survey": survey} | source],
        "tasks": tasks,
    }
    return project.run("collect")["collect"]


def test_a_survey_gives_a_record_for_each_answer_of_those_who_consented(project):
    summary = collect(project)
    records = project.table("collect", "records")
    assert records["author", "question", "text", "attr_age", "location"].rows() == [
        ("poll/1", "trust", "Namwamini daktari", "31", "Kasarani, Nairobi"),
        ("poll/3", "trust", "Anasikiliza", None, "Kisumu"),
        ("poll/5", "other", "Hakuna", "28", None),
    ]
    people = project.table("collect", "respondents")[
        "author", "minutes", "failed_attention", "item_T1", "item_T2"
    ]
    assert people.rows() == [
        ("poll/1", 12.5, False, 5, 1),
        ("poll/3", 3, True, 3, 2),
        ("poll/5", 8, False, None, None),
    ]
    votes = project.table("collect", "votes").join(records, on="id", maintain_order="left")
    assert votes["task", "text", "kind", "value"].rows() == [
        ("trust", "Namwamini daktari", "survey", "1.0"),
        ("trust", "Anasikiliza", "survey", "0.625"),
    ]
    facts = summary.sources[0].survey
    assert (facts.respondents, facts.without_consent, facts.unanswered) == (3, 2, 3)
    differing = pl.read_csv(project.workspace.work / "review-lists/collect-score_differences.csv")
    assert differing.select("line", "supplied", "computed").rows() == [(4, 0.9, 0.625)]
    assert any(
        "no valid rating for T2" in f.message and "line 6" in f.message for f in summary.findings
    )


def test_the_sampling_design_reaches_the_respondents(project):
    export = 'id,Consent,Wt,Region,EA,Why\n1,Yes,"1,5",Pwani,7,Ni mpole\n2,No,,,,Siri\n'
    survey = {"questions": {"why": "Why"}, "weight": "wt", "stratum": "Region", "cluster": "EA"}
    collect(project, export, survey, {})
    people = project.table("collect", "respondents")
    assert people["weight", "stratum", "cluster"].rows() == [(1.5, "Pwani", "7")]
    with pytest.raises(InputError, match="line 3: wt holds no weight"):
        collect(project, export.replace("No", "Yes"), survey, {})


def test_consent_is_found_in_a_question_s_wording(project):
    export = "Do you consent to take part?,Why\n1) Yes,Ni mpole\n2) No,Siri\n"
    collect(project, export, {"questions": {"why": "Why"}}, {})
    assert project.table("collect", "records")["text"].to_list() == ["Ni mpole"]


def test_a_withdrawn_respondent_leaves_every_table(project):
    collect(project)
    withdraw(project.workspace.vault, authors=["poll/3"])
    summary = collect(project)
    assert "poll/3" not in project.table("collect", "respondents")["author"]
    assert (summary.records, summary.votes, summary.differences) == (2, 1, 0)


def test_people_with_no_id_keep_their_names_when_rows_or_questions_change(project):
    header = "Age,Why,Else"
    rows = ["20,Namwamini kwa sababu ana uzoefu mwingi,a", "30,Sawa,b", "40,Sawa,c", "40,Sawa,c"]

    def authors(rows, questions):
        collect(project, "\n".join([header, *rows]), {"questions": questions}, {})
        return set(project.table("collect", "records")["author", "attr_age"].rows())

    before = authors(rows, {"why": "Why"})
    assert len(before) == 4 and before == authors(rows[::-1], {"why": "Why", "else": "Else"})


def test_waves_in_sheets_and_spss_join_into_one_panel(project):
    with xlsxwriter.Workbook(project.root / "waves.xlsx") as book:
        for name, rows in {
            "March": [["id", "Why", "Duration"], [1, "Ni mpole", 9]],
            "April": [["WHY", "ID", "duration"], ["Bado ni mpole", 1, 4], ["Sijui", 2, 7]],
        }.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    may = pd.DataFrame({"id": [2.0, 3.0], "Why": ["Sasa najua", "Siri"], "consent": [2.0, 1.0]})
    labels = {"consent": {1.0: "No", 2.0: "Yes"}, "Gender": {2.0: "Female"}}
    path = str(project.root / "may.sav")
    pyreadstat.write_sav(may.assign(Gender=2.0), path, variable_value_labels=labels)
    survey = {"questions": {"why": "Why"}, "panel": "kenya"}
    project.content["sources"] = [
        {"path": "waves.xlsx", "sheet": ["March", "April"], "survey": survey},
        {"path": "may.sav", "survey": survey},
    ]
    project.run("collect")
    records = project.table("collect", "records")["author", "attr_gender"]
    assert records.rows() == [("kenya/1", None)] * 2 + [("kenya/2", None), ("kenya/2", "Female")]
    people = project.table("collect", "respondents")["author", "minutes"]
    assert people.rows() == [("kenya/1", 4), ("kenya/2", 7)]


def test_qualtrics_header_rows_and_previews_are_not_answers(project):
    export = (
        "ResponseId,Duration (in seconds),DistributionChannel,Q1\n"
        + "Response ID,Duration,Channel,Why?\n"
        + ",".join(['"{""ImportId"":""x""}"'] * 4)
        + "\nR_1,90,anonymous,Ni mpole\nR_2,5,preview,asdf\n"
    )
    collect(project, export, {"questions": {"why": "Q1"}}, {})
    assert project.table("collect", "records")["text"].to_list() == ["Ni mpole"]
    assert project.table("collect", "respondents")["minutes"].to_list() == [1.5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"consent": "Gender"}, "no answer in the column 'Gender' reads as consent"),
        ({"consent": "Agreed"}, "no column 'Agreed'"),
        ({"questions": {"trust": "Why", "other": "Els"}}, "Did you mean 'Else'"),
        ({"scales": {"trust": TRUST | {"range": [4, 9]}}}, "line 2: most answers to T2"),
        ({"scales": {"trust": TRUST | {"reverse": ["T3"]}}}, "not in `items`"),
        ({"scales": {"trust": {"items": ["T1"]}}}, "need `range"),
    ],
)
def test_mistakes_in_the_instrument_are_named(project, change, message):
    with pytest.raises(InputError, match=message):
        collect(project, survey=SURVEY | change)


@pytest.mark.parametrize(
    ("settings", "scores"),
    [
        ({}, [0.875, 0.25, None]),
        ({"scaling": "maximum"}, [0.9, 0.4, None]),
        ({"scaling": "sample"}, [1, 0, None]),
        ({"scaling": "none", "least_answered": 1}, [4.5, 2, 3]),
        ({"out_of": 20}, [0.45, 0.2, None]),
    ],
)
def test_scaling(settings, scores):
    cells = pl.DataFrame({"a": ["strongly agree", "2", "3"], "b": ["2", "4", None]})
    scale = {
        "items": ["a", "b"],
        "range": [1, 5],
        "reverse": ["b"],
        "values": {"Strongly agree": 5},
    }
    assert score("s", Scale(**scale | settings), cells, []).scores.to_list() == scores


@pytest.mark.parametrize(
    ("key", "answers"),
    [
        (20, ["20%", "20.0", "0.2", "5"]),
        (20, ["0.2", "0.2", "0.05", "1"]),
        ("Nairobi", ["NAIROBI ", "1 - Nairobi", "Thika", "x"]),
    ],
)
def test_answer_keys(key, answers):
    scored = score("s", Scale(key={"q": key}), pl.DataFrame({"q": answers}), [])
    assert scored.scores.to_list() == [1, 1, 0, 0]


def test_alpha_matches_its_covariance_form():
    random = np.random.default_rng(0)
    answers = random.normal(size=(200, 1)) + random.normal(size=(200, 4))
    covariance = np.cov(answers.T)
    between = covariance[~np.eye(4, dtype=bool)].mean()
    expected = 4 * between / (covariance.diagonal().mean() + 3 * between)
    assert cronbach_alpha([pl.Series([*item, None]) for item in answers.T]) == pytest.approx(
        expected
    )
    assert cronbach_alpha([pl.Series([1.0, 1.0])] * 2) is None
