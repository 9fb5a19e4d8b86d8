import polars as pl
import pytest

from mavuno.collect.consent import asks_consent, consenting
from mavuno.curate.demographics import canonical_spellings
from mavuno.errors import InputError
from mavuno.io.files.rows import Rows

SURVEY = {"questions": {"why": "text"}, "consent": "elsewhere"}


def collect(project, columns, task=None, **source):
    count = len(next(iter(columns.values())))
    texts = {"text": [f"jibu {n}" for n in range(count)]}
    pl.DataFrame(texts | columns, strict=False).write_csv(project.root / "a.csv")
    project.content["sources"] = [{"path": "a.csv"} | source]
    project.content["tasks"] = {"topic": {"column": "label"} | task} if task is not None else {}
    project.run("collect")
    return [int(text.split()[1]) for text in project.table("collect", "records")["text"]]


def agreed(header, answers=("Yes", "No")):
    rows = Rows(pl.DataFrame({header: answers}), pl.Series([2, 3]))
    return consenting(rows, None, "a.csv", may_ask=True).to_list()


@pytest.mark.parametrize(
    "header",
    [
        "Do you accept to participate in this survey?",
        "Are you willing to continue?",
        "May we begin?",
        "Can I ask you some questions?",
        "Would you like to proceed with the interview?",
        "Do you give us permission to use your answers?",
        "I agree to the terms above",
        "Can your responses be used for research?",
        "Je, unakubali kuendelea?",
        "Uko tayari kushiriki?",
        "intro/informed_consent",
        "agree_to_participate",
    ],
)
def test_ordinary_wordings_of_consent(header):
    assert agreed(header) == [True, False]


def test_consent_shows_in_the_answers():
    assert agreed("Q1", ["I consent, begin the study", "I do not consent"]) == [True, False]


@pytest.mark.parametrize(
    "header", ["Q0", "Consent to a photo", "Are you willing to participate in clean-ups?"]
)
def test_a_column_that_only_might_be_consent_stops_the_run(header):
    with pytest.raises(InputError, match=f"candidates are '{header[:9]}"):
        agreed(header)


def test_leave_for_a_follow_up_is_not_consent_however_long_its_wording():
    asked = "Would you be willing to participate in a follow-up interview " + "about this " * 8
    assert not asks_consent(asked, asked)


def test_consent_counts_in_a_table_that_is_no_survey(project):
    assert collect(project, {"consent": ["No", "Yes", None]}) == [1]


@pytest.mark.parametrize(
    ("header", "values", "survey"),
    [
        ("age", [17, 18, -99, None], None),
        ("How old are you?", ["15 yrs", "miaka 40", "999", "NA"], SURVEY),
        ("Q2 Age group", ["1 - 15-19", "2 - 20-24", "3 - 25+", "Under 35"], SURVEY),
        ("age", ["Below 18", "18 - 24", "Over 60", "Prefer not to say"], SURVEY),
        ("Are you over 18?", ["No, I am not", "Yes, I am", "Yes, I am", None], SURVEY),
        ("BirthYear", [2020, 1990, 1960, None], SURVEY),
        ("Are you 18 years or older?", ["No", "Yes", "Yes", "Yes"], SURVEY),
    ],
)
def test_under_18s_are_held_back(project, header, values, survey):
    assert collect(project, {header: values}, survey=survey) == [1, 2, 3]


def test_the_recipe_may_release_minors_and_other_ages_hold_nobody_back(project):
    assert collect(project, {"age": [17, 30]}, survey=SURVEY, minors="release") == [0, 1]
    ages = {"age": [30, 40], "age_group": [1, 2], "child_age": [12, 13]}
    assert collect(project, ages, survey=SURVEY) == [0, 1]


@pytest.mark.parametrize(
    ("header", "codes", "survey"),
    [
        ("age_group", [1, 2, 3], SURVEY),
        ("age", ["A", "B", "C"], None),
        ("Are you 18 or older?", [2, 1, 1], SURVEY),
        ("Year of birth", [3, 25, 40], SURVEY),
    ],
)
def test_coded_ages_stop_the_run_until_the_recipe_reads_them(project, header, codes, survey):
    with pytest.raises(InputError, match="do not show who is under 18"):
        collect(project, {header: codes}, survey=survey)
    assert collect(project, {header: codes}, survey=survey, minors={header: codes[:1]}) == [1, 2]


@pytest.mark.parametrize(
    ("columns", "task", "values"),
    [
        ({"label": [0, 1, -1], "split": ["train", "train", "test"]}, {}, ["0", "1"]),
        ({"label": ["bei", "maji", -1, -99]}, {}, ["bei", "maji"]),
        ({"label": [0, 1, 2, -1]}, {}, ["0", "1", "2"]),
        ({"label": [-1, 1]}, {}, ["-1", "1"]),
        ({"label": [-2, -1, 0, 1]}, {}, ["-2", "-1", "0", "1"]),
        ({"label": [-1, 0, 1, -99]}, {"labels": [-1, 0, 1]}, ["-1", "0", "1"]),
        ({"label": [0.5, 1, -99]}, {"type": "continuous"}, ["0.5", "1.0"]),
    ],
)
def test_codes_for_no_label_are_no_votes(project, columns, task, values):
    collect(project, columns, task)
    assert project.table("collect", "votes")["value"].to_list() == values


def test_a_doubtful_class_stops_the_run_without_quoting_a_note(project):
    with pytest.raises(InputError, match="If -1 is a class"):
        collect(project, {"label": [-1, 0, 1]}, {})
    labels = {"label": ["bei"] * 5 + ["not sure, this is my neighbour Wanjiru"]}
    with pytest.raises(InputError, match=r"a longer note \(a.csv line 7\)"):
        collect(project, labels, {})
    assert (
        len(collect(project, {"label": ["bei"] * 5 + ["maji"]}, {"labels": ["bei", "maji"]})) == 6
    )


def test_an_unknown_split_stops_the_run_until_the_recipe_names_it(project):
    columns = {"split": ["train", "Challenge", "eval2", "unlabelled"]}
    with pytest.raises(InputError, match="line 3: 'challenge' is not train"):
        collect(project, columns)
    collect(project, columns, splits={"challenge": "challenge", "eval2": "validation"})
    assert project.table("collect", "records")["official_split", "held_out"].rows() == [
        ("train", None),
        ("test", "challenge"),
        ("validation", None),
        (None, None),
    ]


def test_an_id_that_repeats_does_not_merge_people(project):
    collect(project, {"uuid": ["form"] * 4}, survey=SURVEY)
    assert project.table("collect", "respondents").height == 4
    with pytest.raises(InputError, match="only 2 different values in 4 rows"):
        collect(project, {"respondent_id": [1, 1, 2, 2]}, survey=SURVEY)


def test_one_income_and_one_gender_however_they_are_typed():
    typed = {
        "attr_income": ["5000", "5,000", "5 000", "Ksh 5,000", "5k", "5000/=", "-99"],
        "attr_gender": ["Male", "male.", "M", "MALE", "mume", "Man", "NA"],
    }
    spellings = canonical_spellings(pl.LazyFrame(typed))
    assert {*spellings["attr_income"].values()} == {"5000", None}
    assert {*spellings["attr_gender"].values()} == {"Male", None}
