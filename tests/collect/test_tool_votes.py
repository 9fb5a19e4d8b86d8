import json
from pathlib import Path

import pytest

from mavuno.errors import InputError
from mavuno.io.files.judge import judge

EXPORTS = Path(__file__).parents[1] / "io" / "platforms" / "exports"


def votes(project, path, tasks=None):
    project.content |= {"sources": [str(path)], "tasks": tasks or judge(path).tasks}
    project.run("collect")
    return project.table("collect", "votes")


def write(project, name, content):
    (project.root / name).parent.mkdir(exist_ok=True)
    (project.root / name).write_text(content)
    return project.root / name


def test_counts_become_votes_by_voters_who_favour_no_class(project):
    cast = votes(project, EXPORTS / "hate_vote_counts.csv")
    assert dict(cast["value"].value_counts().rows()) == {
        "neither": 8,
        "offensive_language": 5,
        "hate_speech": 5,
    }
    assert cast["id", "annotator"].is_unique().all()
    rows = "".join(f"{'a' * length},1,1\n" for length in range(1, 11))
    path = write(project, "a.csv", f"text,hate,fine\n{rows}")
    cast = votes(project, path, {"label": {"counts": ["hate", "fine"]}})
    assert cast.filter(annotator="vote 1", value="hate").height == 5
    with pytest.raises(InputError, match="'fine' holds more than whole numbers"):
        votes(
            project, write(project, "a.csv", "text,hate,fine\na,1,0.5\n"), project.content["tasks"]
        )


@pytest.mark.parametrize(
    "table",
    [
        "text,likes,dislikes,total\na,2,0,2\nb,0,3,3\nc,1,1,2\n",
        "text,joy,fear,anger\na,1,0,0\nb,0,1,0\nc,0,0,1\n",
        "text,amina,juma,label\na,0,0,0\nb,2,2,2\nc,1,2,1\nd,1,1,1\n",
    ],
)
def test_other_numbers_are_no_counts_of_votes(project, table):
    assert judge(write(project, "a.csv", table)).tasks == {}


def test_argilla_s_responses_are_votes_and_its_suggestions_are_not(project):
    cast = votes(project, EXPORTS / "argilla_records.json")
    user = "00000000-0000-4000-8000-000000000001"
    assert cast["annotator", "kind", "value"].row(0) == (user, "human", "negative")
    assert "neutral" not in cast["value"]
    flat = {"text": "sawa", "mood.responses": ["a", "b"], "mood.responses.users": ["u", "v"]}
    flat["mood.responses.status"] = ["submitted", "discarded"]
    cast = votes(project, write(project, "a.jsonl", json.dumps(flat)))
    assert cast["task", "annotator", "value"].rows() == [("mood", "u", "a")]


def test_doccano_s_labels_annotators_and_spans(project):
    assert votes(project, EXPORTS / "doccano_multilabel.csv")["value"][3] == '["price", "network"]'
    cast = votes(project, EXPORTS / "doccano_annotator_as_author.jsonl")
    assert cast["annotator", "value"].row(0) == ("admin", "negative")
    assert judge(EXPORTS / "doccano_spans.jsonl").tasks == {}
    with pytest.raises(InputError, match="spans, which are not supported"):
        votes(project, EXPORTS / "doccano_spans.jsonl", {"label": {"column": "label"}})


def test_a_file_with_its_labels_under_another_header_stops_the_run(project):
    tasks = {"mood": {"column": "label"}}
    folder = write(project, "data/a.csv", "text,label\nsawa,pos\n").parent
    write(project, "data/b.csv", "text\npoa\n")
    assert votes(project, folder, tasks).height == 1
    write(project, "data/c.csv", "text,hisia\nmbaya,neg\n")
    with pytest.raises(InputError, match=r"c\.csv has no column 'label'.*'hisia' instead"):
        votes(project, folder, tasks)


def test_stand_ins_for_a_name_are_not_one_person(project):
    project.content["sources"] = [str(EXPORTS / "play_reviews.csv")]
    project.run("collect")
    assert project.table("collect", "records")["author"].count() == 2
