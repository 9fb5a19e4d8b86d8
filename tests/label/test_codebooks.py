"""Votes mean what they said when they were cast, however the codebook changes."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook
from standins.withdrawals import withdraw

from mavuno.errors import InputError
from mavuno.votes.assignments import read_first_seen, scrub_assignments


def shares(desk, column="human"):
    return np.array(desk.table("coding")[column].to_list()).mean(axis=0).tolist()


def test_a_theme_added_later_is_uncoded_until_its_rows_come_back(desk, themes):
    first = desk.annotate(annotators=["amina"])
    desk.fill(first, lambda id, _: {"themes: cost": "X"} if int(id) % 2 else "none")
    themes["labels"].append("staff")
    for id in range(20):
        desk.vote(id, "gpt", "staff", "llm", task="themes")
    assert desk.run().reports[0].uncoded == {"staff": 20}
    assert shares(desk) == pytest.approx([0.5, 0, np.nan], nan_ok=True)
    assert shares(desk, "machine") == [0, 0, 1] and desk.table("coding")["random"].all()
    splits = desk.column("split")

    again = desk.annotate(annotators=["amina"], pick="uncoded")
    assert again.rows == 20 and not desk.annotate(annotators=["amina"], pick="uncoded").rows
    desk.fill(again, lambda id, _: {"themes: cost": int(id) % 2, "themes: staff": int(int(id) < 5)})
    assert desk.run().reports[0].uncoded == {}
    assert shares(desk) == [0.5, 0, 0.25] and desk.column("split") == splits


def test_uncoded_rows_of_a_further_split_are_assigned_as_test_rows(desk, themes):
    desk.records[0] |= {"official_split": "test", "held_out": "challenge"}
    desk.vote(0, "amina", "cost", task="themes", codebook='["cost"]')
    assert desk.annotate(pick="uncoded").evaluation_rows == 1
    desk.run()
    assert desk.column("split")["0"] == "challenge"


def test_a_release_says_which_labels_a_row_is_uncoded_for(project):
    firsts = ["mvua", "jirani", "kazi", "duka", "shule"]
    seconds = ["soko", "mtoto", "maji", "gari", "wiki", "kijiji", "shamba"]
    rows = [f"{a} na {b},{['cost', 'none'][a < b]}" for a in firsts for b in seconds]
    (project.root / "posts.csv").write_text("\n".join(["text,coded", *rows]))
    task = {"type": "multi", "labels": ["cost", "staff"], "column": "coded", "by": "human"}
    project.content |= {
        "sources": [{"path": "posts.csv", "share": "text"}],
        "tasks": {"themes": task},
        "label": {"codebooks": {"themes": {"coded": ["cost"]}}, "folds": 0},
        "evaluate": {"resamples": 100},
    }
    project.run("release")
    release = project.workspace.releases / "1.0.0"
    assert pl.read_parquet(release / "data")["themes_uncoded"].to_list() == [[1]] * 35
    assert json.loads((release / "manifest.json").read_bytes())["classes"].keys() == {"themes"}


def test_renaming_and_merging_themes_carries_votes_over(desk, themes):
    desk.fill(
        desk.annotate(annotators=["amina"]),
        lambda id, _: ["cost", "queue", "none", "none"][int(id) % 4],
    )
    themes |= {"labels": ["access"], "aliases": {"cost": "access", "queue": "access"}}
    assert desk.run().reports[0].uncoded == {} and shares(desk) == [0.5]


def test_a_recoding_still_replaces_the_first_vote_after_a_merge(desk, themes):
    desk.fill(desk.annotate(annotators=["amina"]), lambda id, _: "none")
    themes["labels"].append("staff")
    desk.fill(desk.annotate(annotators=["amina"], pick="uncoded"), lambda id, _: "staff")
    themes |= {"labels": ["cost", "service"], "aliases": {"queue": "service", "staff": "service"}}
    desk.run()
    assert shares(desk) == [0, 1]


def test_a_merged_theme_is_uncoded_where_only_a_part_of_it_was_offered(desk, themes):
    desk.fill(desk.annotate(annotators=["amina"], size=8), lambda id, _: "none")
    themes["labels"].append("staff")
    desk.fill(desk.annotate(annotators=["amina"]), lambda id, _: "staff")
    themes |= {"labels": ["fees", "service"]}
    themes["aliases"] = {"cost": "fees", "queue": "service", "staff": "service"}
    assert desk.run().reports[0].uncoded == {"service": 8}
    assert desk.annotate(annotators=["amina"], pick="uncoded").rows == 8


def test_unmarked_rows_from_someone_who_never_says_none_are_not_lost(desk, themes):
    batch = desk.annotate(annotators=["amina"])
    desk.fill(batch, lambda id, _: {"themes: cost": "x"} if int(id) % 2 else {})
    with pytest.raises(InputError, match="write none where no label applies"):
        desk.run()
    desk.fill(batch, lambda id, _: {"themes: cost": "x"} if int(id) % 2 else "-")
    assert desk.run().reports[0].annotators[0].votes == 10


def test_rows_that_are_for_another_task_are_no_gaps(desk, themes):
    desk.content["tasks"]["mood"] = {"preset": "sentiment"}
    for id in range(10):
        desk.vote(id, "baraka", "none", task="themes")
    both = {"mood": "neutral", "themes: cost": "x"}
    batch = desk.annotate(annotators=["amina"])
    desk.fill(batch, lambda id, _: both if int(id) >= 10 else {"mood": "neutral"})
    desk.run()
    assert desk.table("votes").filter(task="themes", annotator="amina").height == 10


def test_the_vault_remembers_the_codebook_of_votes_that_state_none(desk, themes):
    for id in range(10):
        desk.vote(id, "amina", "cost", task="themes")
    desk.run()
    themes["labels"].append("staff")
    desk.vote(10, "amina", "staff", task="themes")
    assert desk.run().reports[0].uncoded == {"staff": 10}
    desk.content["label"]["codebooks"] = {"themes": {"Amina": themes["labels"]}}
    assert desk.run().reports[0].uncoded == {}
    desk.content["label"] = {}
    desk.votes[0] = ("0", "themes", "amina", "human", "cost, staff", None, None)
    assert desk.run().reports[0].uncoded == {}

    withdraw(desk.vault, posts=["3"])
    scrub_assignments(desk.vault)
    assert sorted(map(int, read_first_seen(desk.vault)["id"])) == [0, 1, 2, *range(4, 11)]


def test_a_vote_among_all_classes_outweighs_votes_among_fewer(desk):
    for id in range(2):
        desk.add(id)
        for name in ("amina", "baraka"):
            desk.vote(id, name, "neutral", codebook='["negative", "neutral"]')
    desk.vote(0, "chebet", "positive")
    assert desk.run().reports[0].uncoded == {"positive": 1}
    assert desk.column("value", "merged") == {"0": "positive", "1": "neutral"}


def test_skips_and_notes_are_kept_and_await_nothing(desk, themes):
    typed = {
        "0": {"themes": "Skip"},
        "1": {"note": "ni Dholuo"},
        "2": {"themes": "cost", "note": "labda"},
    }
    desk.fill(desk.annotate(annotators=["amina"]), lambda id, _: typed.get(id, "none"))
    summary = desk.run()
    (amina,) = summary.reports[0].annotators
    assert (amina.votes, amina.abstentions) == (18, 2)
    assert not any("await" in finding.message for finding in summary.findings)
    notes = pl.read_parquet(desk.project.workspace.folder("label") / "listings/notes.parquet")
    assert notes["id", "note"].rows() == [("1", "ni Dholuo"), ("2", "labda")]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"note": "Cost"}, "column 'note' holds one"),
        ({"annotator": "queue"}, "column 'annotator' holds one"),
        ({"themes: cost": "queue"}, "takes an x"),
    ],
)
def test_a_vote_in_the_wrong_column_stops_with_its_row(desk, themes, typed, message):
    desk.fill(desk.annotate(annotators=["amina"]), lambda id, _: typed if id == "7" else "none")
    with pytest.raises(InputError, match=rf"amina.xlsx.*row \d+: .*{message}"):
        desk.run()


@pytest.mark.parametrize(("column", "name"), [(3, "text"), (9, "column 9")])
def test_a_whole_sheet_of_votes_in_the_wrong_column_stops(desk, themes, column, name):
    (path,) = desk.annotate(annotators=["amina"]).files
    book = load_workbook(path)
    for row in range(2, 22):
        book["Votes"].cell(row, column, "cost")
    book.save(desk.project.recipe.votes.batches / path.name)
    with pytest.raises(InputError, match=f"row 2: .*{name}"):
        desk.run()


def test_a_vote_under_no_header_stops_too(desk, themes):
    (desk.project.root / "amina.csv").write_text("id,themes,\n1,cost,\n2,,queue\n")
    desk.content["votes"] = {"files": [{"path": "amina.csv"}]}
    with pytest.raises(InputError, match="row 3: there is no vote on themes"):
        desk.run()


def test_a_deleted_batch_is_assigned_again_in_the_same_splits(desk, themes):
    def ids(batch):
        return {row[0] for path in batch.files for row in load_workbook(path)["Votes"].values}

    first = desk.annotate(size=10)
    wanted, reserved = ids(first), desk.column("reserved")
    shutil.rmtree(next(iter(first.files)).parent)
    assert ids(desk.annotate(size=10)) == wanted and desk.column("reserved") == reserved
    assert ids(desk.annotate(size=10)) & wanted == {"record id"}


def test_label_studio_shows_the_parent_and_returns_codebook_skip_and_note(desk, themes):
    desk.records[0] |= {"platform": "x", "platform_id": "90"}
    desk.records[1] |= {"platform": "x", "parent_id": "90"}
    desk.records[2] |= {"platform": "youtube", "parent_id": "90"}
    desk.content["tasks"]["trust"] = {"range": [0, 1]}
    batch = desk.annotate(annotators=["amina"], label_studio=True)
    assert next(ElementTree.parse(batch.config).iter("Number")).get("step") is None
    tasks = {
        task["data"]["record_id"]: task for task in json.loads(next(iter(batch.files)).read_text())
    }
    assert [tasks[id]["data"]["context"] for id in "012"] == ["", "Safari namba 0", ""]
    note = {"from_name": "mavuno_remark", "type": "textarea", "value": {"text": ["sijui"]}}
    for id, control, choice in (("0", "themes", "cost"), ("1", "mavuno_skip", "skip")):
        result = [{"from_name": control, "value": {"choices": [choice]}}, note]
        tasks[id]["annotations"] = [{"result": result}]
    (desk.project.recipe.votes.batches / "done.json").write_text(
        json.dumps([tasks["0"], tasks["1"]])
    )
    themes["labels"].append("staff")
    report = desk.run().reports[0]
    assert (report.uncoded, report.annotators[0].abstentions) == ({"staff": 1}, 1)
    assert desk.column("note", "votes") == {"0": "sijui"}


def test_a_workbook_shows_the_question_and_a_column_for_each_theme(desk, themes):
    desk.content["sources"][0]["survey"] = {
        "questions": {"why": {"column": "Q1", "prompt": "=Kwa nini?"}}
    }
    desk.records = [record | {"question": "why"} for record in desk.records]
    headers, first, *_ = load_workbook(next(iter(desk.annotate().files)))["Votes"].rows
    assert [cell.value for cell in headers[2:]] == [
        *("text", "themes", "themes: cost", "themes: queue", "note", "annotator")
    ]
    assert (first[1].value, first[1].data_type) == ("=Kwa nini?", "s")


@pytest.mark.parametrize("paths", [["labels"], ["labels/gpt", "labels/llama"]])
@pytest.mark.parametrize("name", ["chunk_00{}", "results-part{}", "{model}_batch_{}"])
def test_each_folder_of_chunks_is_one_voter(desk, paths, name):
    for id in range(4):
        desk.add(id)
        for model, label in (("gpt", "neutral"), ("llama", "positive")):
            file = desk.project.root / "labels" / model / f"{name.format(id, model=model)}.jsonl"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps({"post_id": str(id), "label": label}))
    desk.content["votes"] = {"files": [{"path": path, "by": "llm"} for path in paths]}
    desk.run()
    assert set(desk.table("votes")["annotator", "value"].rows()) == {
        ("gpt", "neutral"),
        ("llama", "positive"),
    }


def test_two_llms_in_files_of_one_name_are_not_made_one(desk):
    desk.add(1)
    for model in "ab":
        (desk.project.root / model).mkdir()
        (desk.project.root / model / "out.csv").write_text("id,label\n1,neutral\n")
    desk.content["votes"] = {"files": [{"path": model, "by": "llm"} for model in "ab"]}
    with pytest.raises(InputError, match="its own `annotator`"):
        desk.run()
