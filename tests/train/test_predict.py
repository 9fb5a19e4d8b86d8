from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from openpyxl import Workbook

from mavuno import Project
from mavuno.errors import InputError
from mavuno.train.learner import Learner

TEXTS = ["@dereva  rude mbaya wizi ", None, "", "=poa asante sana"]
MOODS = ["negative", "-", "-", "positive"]


@pytest.fixture
def trained(posts, monkeypatch):
    monkeypatch.chdir(posts.root)
    posts.content["label"]["folds"] = 0
    return Project(posts.content, workers=1)


def test_texts_come_back_untouched_and_in_line_whatever_holds_them(trained):
    series = pd.Series(TEXTS, index=[7, 7, 3, 1], dtype=object)
    frame = pd.DataFrame({"Tweet": series, "mood": [1, 2, 3, 4]})
    for given in (TEXTS, iter(TEXTS), series, pl.DataFrame({"text": TEXTS}), frame):
        found = trained.predict(given)
        assert found["mood"].fillna("-").tolist() == MOODS
        assert found.iloc[[0, 2, 3], 0].tolist() == [TEXTS[0], "", TEXTS[3]]
    assert found.index.tolist() == [7, 7, 3, 1] and found["mood_given"].tolist() == [1, 2, 3, 4]
    assert frame.columns.tolist() == ["Tweet", "mood"]
    assert trained.predict("poa asante \ud83d", scores=True)["mood: positive"][0] > 0.5
    assert trained.predict([]).columns.tolist() == ["text", "mood", "topics"]
    with pytest.raises(InputError, match="a list or Series of texts"):
        trained.predict({"text": "poa"})


def test_parquet_keeps_texts_and_types(trained):
    given = pl.DataFrame({"text": TEXTS, "likes": [1, None, 3, 4], "tags": [["a"], None, [], []]})
    given.write_parquet("new.parquet")
    trained.predict_file("new.parquet", "out.parquet")
    found = pl.read_parquet("out.parquet")
    assert found[given.columns].equals(given) and found["mood"].fill_null("-").to_list() == MOODS
    assert trained.predict_file("new.parquet", "out.csv")[0] == pl.read_csv("out.csv").height == 4


@pytest.mark.parametrize(
    "content",
    ["text\nmbaya wizi\n\n\npoa asante\n", 'id,text\n1,"mbaya\nwizi"\n,\n\n4,poa asante\n'],
)
def test_a_files_blank_rows_keep_their_places(trained, content):
    Path("new.csv").write_text(content)
    trained.predict_file("new.csv", "out.csv")
    assert pl.read_csv("out.csv")["mood"].fill_null("-").to_list() == MOODS


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_a_tables_texts_keep_their_spaces_and_its_last_blank_row(trained, name):
    texts = [TEXTS[0], None, ' poa,\n"asante" sana ', None]
    pl.DataFrame({"text": texts}).write_csv("new.csv")
    book = Workbook()
    for text in ["text", *texts]:
        book.active.append([text])
    book.active["A6"].number_format = "0.00"
    book.save("new.xlsx")
    trained.predict_file(name, "out.parquet")
    found = pl.read_parquet("out.parquet")
    assert found["text"].to_list() == texts
    assert found["mood"].to_list() == ["negative", None, "positive", None]


def test_a_file_in_a_named_encoding_keeps_its_letters(trained):
    Path("new.csv").write_text("text\npoa asante café\n", encoding="cp1252")
    trained.predict_file("new.csv", "out.csv", encoding="cp1252")
    assert pl.read_csv("out.csv").row(0)[:2] == ("poa asante café", "positive")


def test_a_model_never_reads_what_a_ruling_masked(trained, monkeypatch):
    id, ruled = trained.records().loc[0, ["id", "raw_text"]]
    Path("overrides.csv").write_text(f"id,mask,new_text\n*,duka la tumbo,\n{id},,poa sana\n")
    trained.run("train")
    read, predict = [], Learner.predict

    def spy(self, examples, wanted):
        read.extend(examples.texts)
        return predict(self, examples, wanted)

    monkeypatch.setattr(Learner, "predict", spy)
    trained.predict(["wizi kwa Duka la tumbo leo", ruled], model="ngram")
    assert read == ["wizi kwa <name> leo", "poa sana"]
