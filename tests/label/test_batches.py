import json
import shutil
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook

from mavuno.errors import InputError
from mavuno.votes.assignments import read_assignments

PAIR = ["amina", "baraka"]
FIRST_ID = 1912285560976163301


def fill_corpus(desk, label=None, by="llm", count=100):
    for id in range(FIRST_ID, FIRST_ID + count):
        desk.add(id, label, by, clean_text=f'=HYPERLINK("x") <b>{id % 1000}')


def test_a_workbook_keeps_ids_and_formulas_as_text_and_offers_the_labels(desk):
    fill_corpus(desk)
    book = load_workbook(next(iter(desk.annotate(annotators=PAIR, size=10).files)))
    id, _, text, *_ = book["Votes"][2]
    assert (id.data_type, text.data_type, text.value[:11]) == ("s", "s", "=HYPERLINK(")
    assert FIRST_ID <= int(id.value) < FIRST_ID + 100
    (rule,) = book["Votes"].data_validations.dataValidation
    sheet, cells = rule.formula1.split("!")
    offered = [cell.value for (cell,) in book[sheet.strip("'")][cells.replace("$", "")]]
    assert offered == ["negative", "neutral", "positive", "skip"]
    assert any("sarcasm" in (cell.value or "") for cell in book["Guidelines"]["B"])


def test_from_no_labels_to_a_settled_test_set(desk):
    fill_corpus(desk)
    desk.run()
    reserved = desk.column("reserved")
    batch = desk.annotate(annotators=PAIR, size=100)
    assert (batch.evaluation_rows, batch.shared_rows) == (30, 30 + 14)
    assert list(batch.files.values()) == [72, 72]
    desk.fill(batch, lambda id, name: "Hasi" if name == "amina" or int(id) % 2 else "neutral")
    filled = desk.project.recipe.votes.batches
    shutil.copy(next(filled.iterdir()), filled / "copy.xlsx")
    (filled / "~$open.xlsx").write_bytes(b"\x05amina")
    report = desk.run().reports[0]
    assert [(a.kind, a.votes) for a in report.annotators] == [("human", 72)] * 2

    with pytest.raises(InputError, match="Name someone else"):
        desk.annotate(annotators=["amina"], pick="disagreements")
    ties = desk.annotate(annotators=["lead"], pick="disagreements")
    assert ties.rows == report.open_ties > 0
    desk.fill(ties, lambda id, name: "positive")
    summary = desk.run()
    assert summary.reports[0].methods["adjudicator"] == ties.rows
    assert desk.column("split") == {
        id: group_split or "train" for id, group_split in reserved.items()
    }
    assert not desk.annotate(annotators=PAIR).rows


@pytest.mark.parametrize("humans", [0, 9])
def test_a_random_batch_builds_a_test_set_for_an_llm_labelled_corpus(desk, humans):
    fill_corpus(desk, "neutral")
    for id in range(FIRST_ID, FIRST_ID + humans):
        desk.vote(id, "chebet", "positive")
    batch = desk.annotate(annotators=[*PAIR, "chebet"], size=24 - humans)
    assert (batch.evaluation_rows, list(batch.files.values())) == (
        24 - humans,
        [16 - humans * 2 // 3] * 3,
    )
    desk.fill(batch, lambda id, name: "positive")
    summary = desk.run()
    origins = summary.reports[0].origins
    assert origins["test"]["human"] + origins["validation"]["human"] == 24
    assert summary.tasks[0].truth == "human" and "llm" not in origins["test"]


def test_the_least_certain_training_rows_come_first_and_stay_in_train(desk):
    fill_corpus(desk)
    for id, label in enumerate(["negative", "neutral"]):
        desk.add(id, label, official_split="train")

    def scorer(task, known, texts):
        first = 0.5 + texts.str.tail(3).cast(pl.Float64).to_numpy() / 1000
        return np.column_stack([first, 1 - first, 0 * first])

    batch = desk.annotate(scorer, annotators=PAIR, pick="uncertain", size=20)
    pool = desk.table("splits").filter("in_pool")["id"].to_list()
    assert set(read_assignments(desk.vault)["id"]) == set(pool[:20])
    desk.fill(batch, lambda id, name: "positive")
    desk.content["label"]["seed"] = 1
    desk.run()
    assert Counter(desk.column("split").values()) == {"train": 22, "unlabelled": 80}


def test_label_studio_tasks_read_back_under_the_name_they_were_assigned_to(desk):
    fill_corpus(desk, count=4)
    desk.content["tasks"] = {"topic": {"type": "multi", "labels": ["<fare>", "$5 tip"]}}
    batch = desk.annotate(annotators=["amina"], label_studio=True)
    offered = [choice.get("value") for choice in ElementTree.parse(batch.config).iter("Choice")]
    (path,) = batch.files
    dropped = desk.project.recipe.votes.batches / "export.json"
    shutil.copy(path, dropped)
    with pytest.raises(InputError, match="without annotations"):
        desk.run()
    result = {"from_name": "topic", "type": "choices", "value": {"choices": offered[:2]}}
    done = {"annotations": [{"completed_by": 1, "result": [result]}]}
    dropped.write_text(json.dumps([task | done for task in json.loads(path.read_bytes())]))
    desk.run()
    votes = desk.table("votes")["annotator", "kind", "value"].rows()
    assert votes == [("amina", "human", '["<fare>", "$5 tip"]')] * 4


@pytest.mark.parametrize("names", [["../x"], ["amina", "Amina"]])
def test_annotators_need_usable_names(desk, names):
    fill_corpus(desk, count=3)
    with pytest.raises(InputError, match=r"[Nn]ame"):
        desk.annotate(annotators=names)


def test_settling_ties_among_unstated_labels_keeps_the_test_set(desk):
    fill_corpus(desk, "negative", by="unstated")
    for id in range(FIRST_ID, FIRST_ID + 20):
        desk.vote(id, "amina", "neutral", "unstated")
    desk.fill(desk.annotate(annotators=["lead"], pick="disagreements"), lambda *_: "neutral")
    summary = desk.run()
    assert (summary.tasks[0].truth, summary.splits.rows["test"]) == ("unstated", 20)


def test_the_command_picks_the_posts_that_its_model_cannot_place(project, cli):
    lines = ["text,mood"]
    for n in range(40):
        lines += [f"Asante safari poa {n},happy", f"Mbaya dereva mwizi {n},angry"]
    lines += [f"Asante safari poa kabisa {n}," for n in range(20)]
    lines += [f"Kesho mvua {word}," for word in ("itanyesha", "haipo", "labda")]
    (project.root / "posts.csv").write_text("\n".join(lines))
    project.content |= {
        "sources": [{"path": "posts.csv"}],
        "tasks": {"mood": {"column": "mood", "by": "human"}},
        "label": {"reserve": 0},
    }
    (project.root / "recipe.yaml").write_text(json.dumps(project.content))
    done = cli(
        "annotate", "recipe.yaml", "--annotators", "amina", "--pick", "uncertain", "--size", 3
    )
    assert "annotations/demo/filled" in done.stdout, done.stderr
    book = load_workbook(project.root / "annotations/demo/batch-001/batch-001-amina.xlsx")
    assert [cell.value[:5] for cell in book["Votes"]["C"][1:]] == ["Kesho"] * 3


def test_sheets_gathered_in_one_workbook_all_count_and_blank_rows_are_reported(desk):
    fill_corpus(desk, "neutral")
    first, second = map(load_workbook, desk.annotate(annotators=PAIR, size=10).files)
    added = first.create_sheet("Votes (2)")
    for row in second["Votes"].values:
        added.append(row)
    for sheet in (first["Votes"], added):
        for row in sheet.iter_rows(min_row=2, max_row=7):
            row[3].value = "positive"
    first.save(desk.project.recipe.votes.batches / "both.xlsx")
    summary = desk.run()
    assert [a.votes for a in summary.reports[0].annotators if a.kind == "human"] == [6, 6]
    assert any("4 rows of batch-001 still await" in each.message for each in summary.findings)


@pytest.mark.parametrize(("shots", "evaluation_rows"), [(0, 20), (3, 6)])
def test_the_first_batch_has_training_rows_if_the_llm_needs_examples(desk, shots, evaluation_rows):
    fill_corpus(desk)
    llm = {"model": "m", "base_url": "http://127.0.0.1/v1", "budget": 0, "shots": shots}
    desk.content["label"] = {"llms": [llm]}
    assert desk.annotate(size=20).evaluation_rows == evaluation_rows


def test_answers_to_other_questions_do_not_enlarge_the_test_set(desk):
    desk.content["sources"][0]["survey"] = {"questions": {"trust": "Q1", "cost": "Q2"}}
    desk.content["tasks"]["sentiment"]["question"] = "trust"
    for id in range(200):
        desk.add(id, question=["trust", "cost"][id % 2], author=f"person {id // 2}")
    first = desk.annotate(annotators=PAIR, size=40)
    desk.fill(first, lambda id, name: "positive")
    assert first.evaluation_rows + desk.annotate(annotators=PAIR, size=60).evaluation_rows == 30
