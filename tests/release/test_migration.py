"""A project of format 1, as that code left it: made up, with one overrides.csv for two recipes.

Its history is annotate, release 1.0.0, forget (post 4, the author mtu_5x and the respondent 0003),
four more rows, and release 1.1.0.
"""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import mavuno
from mavuno.errors import CheckFailed
from mavuno.runtime.tables import scan

ARCHIVE = Path(__file__).parent / "histories" / "format-1-project.zip"


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    return tmp_path / "recipes"


def read(file):
    return pl.read_csv(file, infer_schema=False)


def forgotten_texts(folder):
    posts = read(folder / "posts.csv").filter(
        (pl.col("id") == "4") | (pl.col("username") == "mtu_5x")
    )
    return {*posts["text"], *read(folder / "poll.csv").filter(respondent_id="0003")["comment"]}


def released(folder, version):
    files = (folder.parent / "releases" / "kept" / version / "data").iterdir()
    rows = (pl.read_parquet(f).with_columns(split=pl.lit(f.name.split("-")[0])) for f in files)
    return pl.concat(rows).sort("id")


def test_ids_splits_folds_rulings_votes_and_withdrawals_are_kept(folder):
    recipe = folder / "kept.yaml"
    recipe.write_text(recipe.read_text().replace("1.1.0", "2.0.0"))
    mavuno.Project(recipe, workers=1).run()
    kept = ["id", "split", "fold", "mood", "respondent", "age", "gender"]
    before, after = released(folder, "1.1.0"), released(folder, "2.0.0")
    assert after.select(kept).equals(before.select(kept))
    assert not forgotten_texts(folder) & {*after["text"]}
    assert "maneno mapya kabisa" in after["text"]
    assert read(folder / "overrides" / "kept.csv")["id"].to_list() == ["7", "12"]


def test_edits_made_before_the_upgrade_move_nothing(folder):
    gone, posts = forgotten_texts(folder), read(folder / "posts.csv")
    known = dict(posts.select("text", "id").rows())
    posts = posts.filter(pl.col("id") != "4").with_columns(id=pl.int_range(1, pl.len() + 1))
    posts.write_csv(folder / "posts.csv")
    read(folder / "poll.csv").cast({"respondent_id": int}).write_csv(folder / "poll.csv")
    read(folder / "bare.csv").with_columns(pl.col("text") + "a").write_csv(folder / "bare.csv")
    (folder / "matches").mkdir()
    (folder / "matches" / "kept.csv").write_text("row,same_as\nids,records\n")
    project = mavuno.Project(folder / "kept.yaml", workers=1)
    project.run("collect")
    records = scan(project.workspace.folder("collect") / "records").collect()
    assert not gone & {*records["text"]}
    assert records.height == 40 + 12 + 24 - len(gone)
    ledger = project.workspace.vault.ledger().collect()
    assert (
        ledger.join(records, left_on=["id", "author"], right_on=["id", "person"], how="anti")[
            "author"
        ].count()
        == 0
    )
    assert {*ledger["id"]} <= {*records["id"]}
    # The vault never knew the text of a row that was dropped or withheld, so that is a new record.
    for text, id in records.filter(source="posts")["text", "id"].rows():
        assert id == known[text] if known[text] in ledger["id"] else id.startswith("r")
    with pytest.raises(CheckFailed, match=r"a ruling that matches no record \(7\)"):
        project.run()


def test_forget_works_before_anything_is_collected_again(folder):
    (folder / "posts.csv").rename(folder / "away.csv")
    project = mavuno.Project(folder / "kept.yaml", workers=1)
    assert project.forget(authors="mtu_6x", posts=2).records == 4
    (folder / "away.csv").rename(folder / "posts.csv")
    project.run("collect")
    ids = scan(project.workspace.folder("collect") / "records").collect()["id"]
    assert {str(n) for n in range(1, 41)} - {*ids} == {"2", "4", "5", "6", "20", "21", "35", "36"}


def test_a_withdrawal_holds_when_ids_authors_and_panels_are_read_anew(folder):
    gone, recipe = forgotten_texts(folder), json.loads((folder / "kept.yaml").read_text())
    posts = read(folder / "posts.csv").with_columns(id=pl.int_range(pl.len()) + 1760000000052899842)
    posts.write_csv(folder / "posts.csv")
    poll = read(folder / "poll.csv")
    poll.with_columns(comment="Wimbi la pili " + pl.col("respondent_id")).write_csv(
        folder / "w2.csv"
    )
    recipe["sources"][2]["survey"]["panel"] = "study"
    recipe["sources"].append(recipe["sources"][2] | {"path": "w2.csv"})
    (folder / "kept.yaml").write_text(json.dumps(recipe))
    project = mavuno.Project(folder / "kept.yaml", workers=1)
    project.run("collect")
    records = scan(project.workspace.folder("collect") / "records").collect()
    assert not {*gone, "Wimbi la pili 0003"} & {*records["text"]}
    assert records.height == 40 + 12 + 24 + 23 - len(gone)
    assert {*project.workspace.vault.ledger().collect()["id"]} <= {*records["id"]}


def test_a_ruling_holds_where_ids_titles_and_times_are_only_now_recognised(folder):
    (folder / "forum.csv").write_text(
        "subreddit,title,selftext,created_utc,permalink\n"
        "Kenya,Giza,Stima imepotea tena leo,1756730236,https://reddit.com/r/a/comments/1kmhn87/\n"
    )
    then = "r6aa5cb48082dffce"  # as format 1 named it, by the body alone
    with (folder / "overrides.csv").open("a") as rulings:
        rulings.write(f"{then},drop,\n")
    recipe = json.loads((folder / "kept.yaml").read_text())
    recipe["sources"].append({"path": "forum.csv"})
    (folder / "kept.yaml").write_text(json.dumps(recipe))
    project = mavuno.Project(folder / "kept.yaml", workers=1)
    project.run("collect")
    records = scan(project.workspace.folder("collect") / "records").filter(source="forum").collect()
    assert records.select("id", "platform_id").row(0) == (then, "1kmhn87")
