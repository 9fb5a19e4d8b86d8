from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from ruamel.yaml import YAML
from typer.testing import CliRunner

from mavuno.cli import app
from mavuno.cli import init as command
from mavuno.collect.init.draft import draft_recipe
from mavuno.collect.init.proposal import for_an_audit
from mavuno.collect.init.roles import propose
from mavuno.errors import InputError
from mavuno.recipe import parse_recipe
from mavuno.runtime.tables import scan

SURVEYS = Path(__file__).parent / "surveys"
SAID = [f"Stima imepotea tena mtaani kwetu mara {n} leo" for n in range(12)]


def table(folder, name="it's [1].csv", **columns):
    pl.DataFrame(columns).write_csv(folder / name)
    return folder / name


def collected(project, file, proposal=None):
    """Draft the recipe, with consent taken elsewhere where it is asked, and run it."""
    proposal = proposal or propose(file)
    proposal.decide(for_an_audit)
    project.content = YAML(typ="safe").load(draft_recipe(proposal, file, "demo", project.root))
    return project.run("collect")["collect"]


@pytest.mark.parametrize(
    ("name", "people", "answers", "question", "attributes", "asks"),
    [
        ("kobo-identifying-free-text.csv", 30, 30, "What is the main", "age gender", 1),
        ("surveycto.csv", 38, 33, "problem", "age gender adm1", 0),
        ("qualtrics-two-header-rows-no-id.csv", 17, 17, "Q1", "", 0),
        ("google-forms.csv", 38, 38, "What should your", "age gender adm1", 0),
        ("r-export-NA.csv", 45, 15, "concerns_specify", "age gender", 2),
        ("odk-uuid-is-form-id.csv", 30, 30, "why_vendor", "gender", 1),
        ("geopoll-sms.csv", 60, 60, "MainChallenge", "gender adm1 adm2", 0),
        ("time-with-value-label.sav", 30, 30, "Q9OTHER", "age", 2),
        ("afrobarometer-shape.sav", 30, 30, "Q9OTHER", "age gender", 2),
        ("survey.dta", 30, 30, "Q9OTHER", "", 2),
    ],
)
def test_survey_exports(project, name, people, answers, question, attributes, asks):
    proposal = propose(SURVEYS / name)
    assert len(proposal.choices) == asks
    summary = collected(project, SURVEYS / name, proposal)
    assert (summary.sources[0].survey.respondents, summary.records) == (people, answers)
    source = project.recipe.sources[0]
    (asked,) = source.survey.questions.values()
    assert asked.column.startswith(question) and list(source.attributes) == attributes.split()
    assert bool(source.survey.weight) == (name == "geopoll-sms.csv")


def test_ticked_grades_and_numbered_write_ins_are_not_open_questions(tmp_path):
    grades = [f"P{n % 8} P{n % 5} S{n % 3} P{n}" for n in range(12)]
    places = [f"at {word} my own" for word in "abcdefghijkl"]
    columns = {"Grades taught": grades, "Specify other (195)": places, "Why?": SAID}
    survey = propose(table(tmp_path, respondent=range(12), **columns)).source["survey"]
    assert list(survey["questions"]) == ["why"]


def test_a_draft_runs_whatever_its_headers(project):
    columns = {"Maoni: #1": SAID, "'label: {x}'": [0, 1] * 6, "No.": ["0722000001"] * 12}
    summary = collected(project, table(project.root, **columns))
    assert project.recipe.sources[0].columns == {"text": "Maoni: #1"}
    assert (summary.records, summary.votes) == (12, 12)


def test_labels_are_judged_on_the_whole_file(tmp_path):
    count = 120_000
    file = table(tmp_path, text=[SAID[0]] * count, label=["hate"] * (count - 9) + ["neither"] * 9)
    assert propose(file).tasks == {"label": {"column": "label"}}


def test_only_labels_become_tasks_and_one_set_of_classes_is_one_task(tmp_path):
    classes = ["hate", "neither"] * 6
    file = table(
        tmp_path,
        text=SAID,
        label_gemini=classes,
        Achieng=classes[::-1],
        predicted_label=classes,
        sentiment=[n / 13 for n in range(12)],
        hate_count=[0, 1, 2] * 4,
        Client=["Android", "Web"] * 6,
        category=["Wanjiku Kamau", "Otieno Odhiambo"] * 6,
        topics=['["a", "b"]', '["b"]'] * 6,
    )
    voters = {"label_gemini": {"column": "label_gemini", "by": "llm"}}
    voters["Achieng"] = {"column": "Achieng"}
    assert propose(file).tasks == {"label": {"annotators": voters}}


@pytest.mark.parametrize(
    ("columns", "place"),
    [
        ({"tweet": SAID}, r"sources\[0\].share"),
        ({"one": SAID, "two": SAID}, "columns.text"),
        ({"text": SAID, "date": ["01/02/2024"] * 12}, "dates"),
        ({"text": SAID, "label": [-1, 0, 1] * 4}, "tasks.label.labels"),
        ({"text": SAID, "label": ["bei"] * 6 + ["maji"] * 5 + ["mji"]}, "tasks.label.labels"),
        ({"text": SAID, "age": [1, 2, 3] * 4}, "minors"),
        (
            {"respondent": range(12), "consent": ["Y"] * 12, "age": [1, 2] * 6, "why": SAID},
            "minors",
        ),
        ({"text": SAID, "kundi": ["bei", "maji"] * 6}, "tasks.kundi"),
        ({"respondent": [1, 2] * 6, "consent": ["Yes"] * 12, "why": SAID}, "survey.respondent"),
        ({"respondent": range(12), "consent": [1, 2] * 6, "why": SAID}, "survey.consent"),
    ],
)
def test_a_doubt_stops_the_run_until_any_answer_is_given(tmp_path, columns, place):
    file = table(tmp_path, **columns)

    def recipe(proposal):
        draft = draft_recipe(proposal, file, "demo", tmp_path)
        return parse_recipe(YAML(typ="safe").load(draft), tmp_path)

    with pytest.raises(InputError, match=f"choices to make: \\S*{place}\\."):
        recipe(propose(file))
    for answer in propose(file).choices[0].options.values():
        proposal = propose(file)
        proposal.decide(lambda _, answer=answer: answer)
        recipe(proposal)


def test_an_xlsform_settles_types_wording_and_codes(project):
    sheets = {
        "survey": [
            ("type", "name", "label::English (en)"),
            ("select_one yn", "a1", "May we begin?"),
            ("text", "a2", "What do you lack?"),
            ("text", "a3", "Interviewer's observations"),
            ("calculate", "a4", ""),
        ],
        "choices": [("list_name", "name", "label"), ("yn", "1", "No"), ("yn", "2", "Yes")],
    }
    with xlsxwriter.Workbook(project.root / "form.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    columns = {"KEY": range(12), "g-a1": [1] + [2] * 11, "g-a2": SAID, "a3": SAID, "a4": SAID}
    summary = collected(project, table(project.root, **columns))
    (asked,) = project.recipe.sources[0].survey.questions.values()
    assert (asked.column, asked.prompt, summary.records) == ("g-a2", "What do you lack?", 11)
    project.content["sources"][0]["survey"]["questions"] = {"closed": "g-a1"}
    with pytest.raises(InputError, match="closed question"):
        project.run("collect")


@pytest.mark.parametrize("at_terminal", [False, True])
def test_init_shows_samples_but_keeps_them_out_of_the_recipe(tmp_path, monkeypatch, at_terminal):
    monkeypatch.setattr(command, "_at_terminal", lambda: at_terminal)
    arguments = ["init", str(tmp_path), "--from", str(SURVEYS / "kobo-identifying-free-text.csv")]
    shown = CliRunner().invoke(app, arguments, input="7\n1\n").output
    recipe = (tmp_path / "recipe.yaml").read_text()
    (line,) = (line for line in shown.splitlines() if line.startswith("Enumerator"))
    assert "private: names" in line and "Simiyu" in line and "Simiyu" not in recipe
    assert f"consent: {'elsewhere' if at_terminal else 'CHOOSE'}\n" in recipe


def test_surveymonkey_s_second_header_row_is_no_respondent(project):
    rows = [f"{n},{said},Jina {said}" for n, said in enumerate(SAID)]
    lines = ["Respondent ID,What went wrong?,", ",Open-Ended Response,Name", *rows]
    (project.root / "a.csv").write_text("\n".join(lines))
    summary = collected(project, project.root / "a.csv")
    assert (summary.sources[0].survey.respondents, summary.records) == (12, 12)


@pytest.mark.parametrize("layout", ["swa_{}.csv", "{}/posts.csv"])
def test_files_named_after_splits_keep_them(project, layout):
    folder = project.root / "it's here"
    for place, name in enumerate(["dev", "extra", "test", "train"]):
        (file := folder / layout.format(name)).parent.mkdir(parents=True, exist_ok=True)
        table(file.parent, file.name, text=SAID[place::4], label=["good", "bad", "good"])
    collected(project, folder)
    records = scan(project.workspace.folder("collect") / "records").collect()
    splits = dict(records.select("text", "official_split").rows())
    assert [splits[text] for text in SAID] == ["validation", None, "test", "train"] * 3


def test_a_lone_file_called_test_is_no_test_set(tmp_path):
    assert not propose(table(tmp_path, "test.csv", text=SAID)).split_files


@pytest.mark.parametrize("who", [[69, 70, 71], ["amina", "juma", "baraka"]])
def test_columns_that_say_who_voted_are_no_votes(tmp_path, who):
    votes = {f"label_{n}": ["positive", "negative"] * 6 for n in (1, 2)}
    voters = {f"annotator_{n}": who * 4 for n in (1, 2)}
    proposal = propose(table(tmp_path, text=SAID, **voters, **votes))
    named = {h: {"column": h, "annotator_column": f"annotator_{h[-1]}"} for h in votes}
    assert proposal.tasks == {"label": {"annotators": named}}
    assert proposal.role("annotator_1").startswith("private")


def test_each_vote_goes_to_the_person_whom_its_row_names(project):
    votes = {f"label_{n}": ["positive", "negative"] * 6 for n in (1, 2)}
    voters = {"annotator_1": [69, 70, 71] * 4, "annotator_2": [70.0, 71.0, None] * 4}
    collected(project, table(project.root, text=SAID, **voters, **votes))
    cast = project.table("collect", "votes")["annotator"]
    assert cast.to_list() == ["69", "70", "71"] * 4 + ["70", "71", "label_2"] * 4

    first, second = project.content["tasks"]["label"]["annotators"].values()
    del first["annotator_column"]
    with pytest.raises(InputError, match="add `annotator_column: annotator_1`"):
        project.run("collect")
    first["annotator_column"] = "anotator_1"
    with pytest.raises(InputError, match="no source has a column 'anotator_1'"):
        project.run("collect")
    first["annotator_column"] = second["annotator_column"] = False
    project.run("collect")
    assert set(project.table("collect", "votes")["annotator"]) == {"label_1", "label_2"}
