import polars as pl
import pytest
import xlsxwriter

from mavuno.errors import InputError

TEXTS = {
    "train": ["Stima imepotea tena mtaani kwetu", "Dereva alikuwa mpole sana jana"],
    "dev": ["Bei ya unga imepanda mwezi huu"],
    "test": ["Mvua kubwa imenyesha usiku kucha", "Barabara mpya inapitika vizuri"],
}


def collect(project, *sources, names=TEXTS, layout="swa_{}.csv"):
    for name in names:
        (file := project.root / "data" / layout.format(name)).parent.mkdir(0o777, True, True)
        pl.DataFrame({"text": TEXTS[name]}).with_row_index("id").write_csv(file)
    project.content["sources"] = list(sources)
    return project.run("collect")["collect"]


def splits(project):
    return project.table("collect", "records")["official_split"].to_list()


def release(project):
    rows = project.table("collect", "records").select("id", split=pl.lit("train"))
    project.workspace.vault.write_ledger("1.0.0", rows)


@pytest.mark.parametrize(
    ("layout", "sources"),
    [
        ("swa_{}.csv", ["data"]),
        ("swa_{}.csv", ["data/*.csv"]),
        ("{}/posts.csv", ["data/*/posts.csv"]),
        ("{}.csv", ["data/train.csv", "data/test.csv"]),
        ("{}.csv", [{"path": "data/train.csv", "split": "train"}, "data/test.csv"]),
    ],
)
def test_files_named_after_splits_stop_the_run(project, layout, sources):
    with pytest.raises(InputError, match=r"an official (test|validation) set\?.*`split: none`"):
        collect(project, *sources, layout=layout)


def test_so_do_sheets(project):
    with xlsxwriter.Workbook(project.root / "all.xlsx") as book:
        for name, texts in TEXTS.items():
            book.add_worksheet(name).write_column(0, 0, ["text", *texts])
    with pytest.raises(InputError, match="sheet test an official test set"):
        collect(project, {"path": "all.xlsx", "sheet": ["train", "test"]})


def test_either_answer_ends_the_question(project):
    with pytest.raises(InputError):
        collect(project, "data")
    sources = ({"path": f"data/swa_{name}.csv", "split": name} for name in ("train", "test"))
    collect(project, *sources)
    assert splits(project) == ["train", "train", "test", "test"]
    assert not collect(project, {"path": "data", "split": "none"}).findings
    assert splits(project) == [None] * 5


def test_nothing_is_asked_where_no_held_out_row_could_reach_train(project):
    collect(project, "data/swa_test.csv")
    assert splits(project) == [None, None]
    collect(project, "data/swa_train.csv", {"path": "data/swa_test.csv", "split": "test"})
    assert splits(project) == [None, None, "test", "test"]


def test_a_column_of_splits_settles_it(project):
    for name, texts in TEXTS.items():
        pl.DataFrame({"text": texts, "split": name}).write_csv(project.root / f"{name}.csv")
    collect(project, "*.csv", names=())
    assert splits(project) == ["validation", "test", "test", "train", "train"]


def test_a_released_file_keeps_its_drawn_splits_and_a_new_one_is_asked_about(project):
    collect(project, {"path": "data", "split": "none"}, names=["train", "dev"])
    release(project)
    (finding,) = collect(project, "data", names=()).findings
    assert finding.level == "warn" and "swa_dev.csv" in finding.message
    assert splits(project) == [None] * 3
    with pytest.raises(InputError, match=r"is swa_test\.csv an official test set"):
        collect(project, "data")
