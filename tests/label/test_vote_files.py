import json

import pytest
from openpyxl import Workbook

from mavuno.errors import InputError
from mavuno.votes.files import read_vote_files

ID = "1912285560976163301"


@pytest.fixture
def read(desk):
    def run(name, content=None, **settings):
        if content is not None:
            (desk.project.root / name).write_text(content)
        desk.content["votes"] = {"files": [{"path": name, **settings}]}
        return sorted(read_vote_files(desk.project.recipe).drop("codebook", "note").rows())

    return run


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (f"Tweet ID,Annotator,Label\n{ID},amina,hasi\n{ID},69.0,pos\n7,amina,\n", {}),
        (f"id;task;rater;value\n{ID};Sentiment;amina;hasi\n{ID};sentiment;69;pos\n", {}),
        (f"id,amina,69,notes\n{ID},hasi,pos,hard\n", {"annotators": ["amina", "69"]}),
        (f"id,sentiment_amina,sentiment_69,sentiment_notes,score\n{ID},hasi,pos,hard,3\n", {}),
        (f"text_id,annotator_1,annotator_2,label_1,label_2\n{ID},amina,69.0,hasi,pos\n", {}),
        (
            f"ref,who,said\n{ID},amina,hasi\n{ID},69,pos\n",
            {"columns": {"id": "ref", "annotator": "who", "label": "said"}},
        ),
    ],
)
def test_long_and_wide_tables_give_the_same_votes(read, content, settings):
    assert read("votes.csv", content, by="human", **settings) == [
        (ID, "sentiment", "69", "human", "pos"),
        (ID, "sentiment", "amina", "human", "hasi"),
    ]


def test_only_the_recipe_makes_a_vote_human(read):
    content = "id,annotator,kind,label\n1,amina,human,pos\n1,gpt,LLM,neg\n"
    assert [vote[3] for vote in read("votes.csv", content)] == ["unstated", "llm"]
    assert [vote[3] for vote in read("votes.csv", by="human")] == ["human", "llm"]
    assert [vote[3] for vote in read("votes.csv", columns={"kind": "kind"})] == ["human", "llm"]


def test_files_of_one_name_are_told_apart_by_their_folders(read, tmp_path):
    for name in ("amina", "baraka"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "votes.csv").write_text("id,label\n1,pos\n")
    assert [vote[2] for vote in read("*/votes.csv")] == ["amina", "baraka"]


def test_case_does_not_make_a_second_annotator(read, desk):
    read("v.csv", "id,annotator,label\n2,AMINA,pos\n", by="human")
    desk.add(1, "pos")
    desk.add(2)
    assert [(a.name, a.votes) for a in desk.run().reports[0].annotators] == [("amina", 2)]


def save(path, **sheets):
    book = Workbook()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    path.parent.mkdir(exist_ok=True)
    book.save(path)


def test_a_sheet_or_file_named_after_a_task_is_not_an_annotator(read, desk, tmp_path):
    desk.content["tasks"]["emotion"] = {"preset": "emotion"}
    own = {"sentiment": [["id", "label"], [1, "pos"]], "emotion": [["id", "label"], [1, "love"]]}
    for name in ("amina", "baraka"):
        save(tmp_path / "books" / f"{name}.xlsx", **own)
        for task, rows in own.items():
            save(tmp_path / f"by {name}" / f"{task}.xlsx", Votes=rows)
    expected = [(task, name) for task in sorted(own) for name in ("amina", "baraka")]
    assert [vote[1:3] for vote in read("books")] == expected
    assert [(vote[1], vote[2][3:]) for vote in read("by */*")] == expected


def test_paths_that_name_no_one_voter_are_refused(read, tmp_path):
    for path in ("round1/amina", "round1/baraka", "round2/amina"):
        save(tmp_path / f"{path}.xlsx", Votes=[["id", "label"], [1, "pos"]])
    with pytest.raises(InputError, match="does not say who voted"):
        read("round*/*")


def test_a_copied_file_is_no_second_annotator_and_may_not_contradict_the_first(read, tmp_path):
    (tmp_path / "v").mkdir()
    (tmp_path / "v/amina.csv").write_text("id,label\n1,hasi\n2,NA\n")
    (tmp_path / "v/amina (1).csv").write_text("id,label\n1,Negative\n2,pos\n")
    assert {vote[2] for vote in read("v")} == {"amina"}
    (tmp_path / "v/amina - Copy.csv").write_text("id,label\n2,neg\n")
    with pytest.raises(InputError, match="different votes by amina on sentiment of id 2"):
        read("v")


@pytest.mark.parametrize(
    ("name", "header", "message"),
    [("ChatGPT", "id", "a model's or merged labels"), ("Baraka", "Tweet no", "has no id column")],
)
def test_an_odd_sheet_is_neither_trusted_nor_skipped(read, tmp_path, name, header, message):
    odd = {name: [[header, "sentiment"], [1, "neg"]]}
    save(tmp_path / "v.xlsx", Amina=[["id", "sentiment"], [1, "pos"]], **odd)
    with pytest.raises(InputError, match=message):
        read("v.xlsx", by="human")
    assert len(read("v.xlsx", by="human", sheets=["Amina"])) == 1


def test_a_row_for_each_label_is_one_multi_label_vote(read, desk):
    desk.content["tasks"] = {"topic": {"type": "multi", "labels": ["fare", "app"]}}
    desk.add(1)
    read("v.csv", 'id,annotator,label\n1,a,App\n1,b,"fare, app"\n1,a,fare\n', by="human")
    desk.run()
    assert desk.table("merged")["value", "method"].rows() == [('["fare", "app"]', "unanimous")]


def test_each_sheet_is_an_annotator(read, desk):
    book = Workbook()
    book.create_sheet("Read me").append(["Label every row"])
    for name, label in (("Amina", "pos"), ("Baraka", "neg")):
        sheet = book.create_sheet(name)
        sheet.append(["id", "text", "Sentiment"])
        sheet.append([12, "Asante", label])
    book.save(desk.project.root / "votes.xlsx")
    assert [(v[0], v[2], v[4]) for v in read("votes.xlsx")] == [
        ("12", "Amina", "pos"),
        ("12", "Baraka", "neg"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\n1,pos\n1.91229E+18,neg\n", "row 3: a spreadsheet has rounded this id"),
        ("id,label\n1,pos\n,neg\n", "row 3: a vote has no id"),
        ("id,task,label\n1,sentimnt,pos\n", "Did you mean 'sentiment'"),
        ("id,amina,baraka\n1,pos,neg\n", "no column of labels"),
        ("text,label\nAsante,pos\n", "no id column"),
        ("id,annotation_id,lead_time,sentiment\n1,1,2.5,pos\n", "Export the project as JSON"),
        ("id,sentiment_a,sentiment_llm\n1,pos,neg\n", "List them in `annotators`"),
        ("id,label,label_1,label_2\n1,pos,pos,neg\n", "which of label, label_1, label_2"),
        ("id,sentiment,label\n1,pos,neg\n", "which of sentiment, label"),
        (None, "there is no file"),
    ],
)
def test_a_faulty_file_is_named_with_its_fix(read, content, message):
    with pytest.raises(InputError, match=message):
        read("votes.csv", content)


def annotation(user, label, origin="manual", **more):
    result = {
        "from_name": "mood",
        "type": "choices",
        "origin": origin,
        "value": {"choices": [label]},
    }
    return {"completed_by": user, "result": [result], **more}


def test_label_studio_suggestions_are_never_human_votes(read):
    task = {
        "id": 1,
        "data": {"id": int(ID), "text": "Asante"},
        "predictions": [7, annotation(None, "neutral")],
        "drafts": [annotation(5, "neutral")],
        "annotations": [
            annotation(1, "positive"),
            annotation({"id": 2, "email": "b@example.org"}, "negative", "prediction-changed"),
            annotation(3, "neutral", "prediction"),
            annotation(4, "neutral", was_cancelled=True),
        ],
    }
    assert read("export.json", json.dumps([task]), by="human") == [
        (ID, "sentiment", "label-studio-1", "human", "positive"),
        (ID, "sentiment", "label-studio-2", "human", "negative"),
        (ID, "sentiment", "label-studio-suggestion", "llm", "neutral"),
    ]
    task["data"]["batch_format"] = 3
    with pytest.raises(InputError, match="Upgrade Mavuno"):
        read("export.json", json.dumps([task]))
