import json

import pandas as pd
import pyreadstat
import pytest

from mavuno.errors import InputError

QUALTRICS = """\
ResponseId,RecordedDate,Q1,Why
Response ID,Recorded Date,Do you agree to take part?,Why?
"{""ImportId"":""_recordId""}",a,b,c
R_1,2024-01-01,Yes,Sawa
R_2,2024-01-01,No,Siri
"""


def texts(project, files, name=None, **survey):
    for file, content in files.items():
        (project.root / file).write_text(content)
    path = next(iter(files)) if len(files) == 1 else "w*.*"
    source = {"path": path, "survey": {"questions": {"why": "Why"}} | survey}
    project.content["sources"] = [source | ({"name": name} if name else {})]
    project.run("collect")
    return project.table("collect", "records")["text"].to_list()


@pytest.mark.parametrize(
    "content",
    [
        QUALTRICS,
        "id,Are you willing to participate?,Why\n1,Yes,Sawa\n2,No,Siri\n",
        "id,Q0_OptIn,Why\n1,1,Sawa\n2,0,Siri\n",
        "id,Consent,Consent date,Why\n1,2 - Yes,2024-01-01,Sawa\n2,1 - No,2024-01-01,Siri\n",
        "id;Idhini ya kushiriki;Why\n1;Ndiyo, nakubali;Sawa\n2;Yes, but not my answers;Siri\n",
    ],
)
def test_consent_is_found_however_it_is_asked(project, content):
    assert texts(project, {"w.csv": content}) == ["Sawa"]


def test_consent_is_found_in_an_spss_variable_s_label(project):
    frame = pd.DataFrame({"id": [1, 2], "Q1": [1, 2], "Why": ["Sawa", "Siri"]})
    pyreadstat.write_sav(
        frame,
        str(project.root / "w.sav"),
        column_labels={"Q1": "Do you consent?"},
        variable_value_labels={"Q1": {1: "Yes", 2: "No"}},
    )
    assert texts(project, {}) == ["Sawa"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,Consent,Why\n1,2,Sawa\n2,1,Siri\n", "which answer is consent"),
        ("id,ConsentWithdrawn,Why\n1,No,Sawa\n2,Yes,Siri\n", "which answer is consent"),
        ("id,Consent,Consent to share,Why\n1,Yes,Yes,Sawa\n2,Yes,No,Siri\n", "2 questions"),
    ],
)
def test_doubtful_consent_stops_the_run(project, content, message):
    with pytest.raises(InputError, match=message):
        texts(project, {"w.csv": content})


def test_the_recipe_settles_doubtful_consent(project):
    files = {"w.csv": "id,Consent,Why\n1,2,Sawa\n2,1,Poa\n"}
    assert texts(project, files, consent={"column": "Consent", "accept": 2}) == ["Sawa"]
    assert texts(project, files, consent=False) == ["Sawa", "Poa"]


def test_a_wave_whose_consent_is_not_found_stops_the_run(project):
    waves = {"w1.csv": "id,Consent,Why\n1,Yes,Sawa\n", "w2.csv": "id,Q0,Why\n2,No,Siri\n"}
    with pytest.raises(InputError, match=r"none was found in w2\.csv"):
        texts(project, waves)


def test_a_change_beside_an_archive_s_posts_is_noticed(project):
    def write(name, item):
        (project.root / f"{name}.js").write_text(f"window.YTD.{name}.part0 = {json.dumps([item])}")

    write("tweets", {"tweet": {"id_str": "1912285560976163417", "full_text": "sawa"}})
    project.content["sources"] = ["tweets.js"]
    project.run("collect")
    write("account", {"account": {"username": "amina", "accountId": "7"}})
    project.run("collect")
    assert project.table("collect", "records")["author"].to_list() == ["amina"]
