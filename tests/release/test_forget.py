import json

import polars as pl
import pytest
from release.made_up import FIRST_ID, make_posts, write_posts
from standins.x_api import XStandIn, make_post, serving
from typer.testing import CliRunner

from mavuno import pipeline
from mavuno.cli import app
from mavuno.errors import InputError
from mavuno.release.sharing import opaque_ids
from mavuno.runtime.tables import scan


@pytest.fixture
def forget(monkeypatch):
    def run(project, *arguments):
        (project.root / "recipe.yaml").write_text(json.dumps(project.content))
        monkeypatch.chdir(project.root)
        command = ["forget", "recipe.yaml", *arguments]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    return run


def collected(project):
    pipeline.run(project.recipe, project.workspace, "collect", pipeline.Options(workers=1))
    return scan(project.workspace.folder("collect") / "records").collect()


def everything_in(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    tables = [pl.read_parquet(file).write_json() for file in files if file.suffix == ".parquet"]
    return " ".join([*tables, *(file.read_bytes().decode("latin-1") for file in files)])


def test_an_author_leaves_the_vault_and_cache_and_the_rest_is_listed(existing, forget, user):
    ids = [str(FIRST_ID + 6), str(FIRST_ID + 7)]
    private = [*ids, *opaque_ids(existing.workspace.vault, pl.Series(ids))]
    assert all(value in everything_in(existing.workspace.vault.root) for value in private)
    (existing.workspace.vault.part("ledger") / ".killed.aside").write_text(ids[0])
    batches = existing.root / "annotations" / "demo" / "batch-001"
    batches.mkdir(parents=True)
    pl.DataFrame({"record id": ids, "text": "x"}).write_excel(batches / "theirs.xlsx")
    (batches / "others.json").write_text(json.dumps([{"data": {"id": str(FIRST_ID)}}]))
    release, source = existing.files(), (existing.root / "posts.jsonl").read_bytes()

    assert "Nothing was changed" in forget(existing, "--author", "@Rider_003", "--dry-run")
    output = forget(existing, "--author", "https://x.com/Rider_003")
    assert "Their records: 2." in output
    assert [line.strip() for line in output.splitlines()[-3:]] == [
        "source posts.jsonl",
        "file annotations/demo/batch-001/theirs.xlsx",
        "version 1.0.0 (rows: 2), in releases/demo/1.0.0",
    ]
    kept = everything_in(existing.workspace.vault.root) + everything_in(existing.workspace.work)
    assert not any(value in kept for value in [*private, "rider_003"])
    assert not existing.workspace.folder("train").exists()
    assert (existing.files(), (existing.root / "posts.jsonl").read_bytes()) == (release, source)
    assert "holds withdrawn rows" in user.publish(existing)[1]

    again = forget(existing, "--author", "rider_003")
    assert again.splitlines()[-3:] == output.splitlines()[-3:]
    later = make_posts(1, start=500)[0] | {"user": {"username": "renamed", "id": 7003}}
    write_posts(existing.root / "posts.jsonl", [*make_posts(120), later])
    assert collected(existing).filter(kind="post").height == 118


def test_released_ids_and_respondents_can_be_named(existing, forget):
    rows = existing.rows()
    post, answer = (rows.filter(source=name).row(0, named=True) for name in ("posts", "survey"))
    output = forget(existing, "--post", post["id"], "--respondent", answer["respondent"])
    assert "Their records: 3." in output
    records = collected(existing)
    assert not {post["text"], answer["text"]} & set(records["text"])
    someone = records.filter(kind="survey")["author"][0]
    forget(existing, "--respondent", someone.removeprefix("survey/"))
    assert collected(existing).height == 200 - 5
    existing.content["sources"][1]["name"] = "renamed"
    assert collected(existing).height == 200 - 5
    with pytest.raises(InputError, match=r"matches nothing.*Nothing was forgotten"):
        forget(existing, "--respondent", "R999")
    with pytest.raises(InputError, match="a spreadsheet rounded"):
        forget(existing, "--post", "1.63E+18")


def test_copies_of_a_post_in_tables_go_with_it(project, forget):
    text = "Dereva alinitupa katikati ya barabara usiku bila kusema lolote, " * 2
    (project.root / "dumps").mkdir()
    rows = {
        "a": [(str(FIRST_ID), "amina", text), (None, "baraka", text)],
        "b": [(None, "amina", text), (None, "chege", f"RT @amina: {text[:110]}…")],
        "c": [(str(FIRST_ID + 1), "amina", "Habari nyingine")],
    }
    for name, part in rows.items():
        table = pl.DataFrame(part, ["tweet_id", "username", "text"], orient="row")
        table.write_csv(project.root / "dumps" / f"{name}.csv")
    project.content["sources"] = [{"path": "dumps/*.csv"}]
    named = ["--post", f"https://x.com/amina/status/{FIRST_ID}"]
    with pytest.raises(InputError, match="--post number 2 matches nothing"):
        forget(project, *named, "--post", "77")
    assert collected(project).height == 5
    output = forget(project, *named)
    assert "dumps/a.csv" in output
    assert "dumps/b.csv" in output
    assert "dumps/c.csv" not in output
    project.content["sources"][0]["name"] = "renamed"
    assert collected(project).select("author", "text").rows() == [
        ("amina", "Habari nyingine"),
    ]


def test_bought_pages_lose_quotes_and_retweets_and_are_not_bought_again(
    project, forget, monkeypatch
):
    theirs = make_post(FIRST_ID, "safari ya siri", author="amina")
    posts = [
        theirs,
        make_post(FIRST_ID + 1, "RT @amina: safari ya siri", author="baraka", retweeted=theirs),
        make_post(FIRST_ID + 2, "safari hii imenishangaza", author="chege", quoted=theirs),
        make_post(FIRST_ID + 3, "safari njema", author="dalia"),
    ]
    search = {"keywords": ["safari"], "budget": 5, "archive": True}
    project.content["sources"] = [{"x": search | {"start": "2023-03-01", "end": "2023-03-02"}}]
    with serving(XStandIn(posts)) as api:
        for name, value in api.environment.items():
            monkeypatch.setenv(name, value)
        spent = project.run("collect", spend=True)["collect"].sources[0].search.spent
        assert "stored posts: 3," in forget(project, "--author", "amina")
        requests = len(api.requests)
        assert project.run("collect", spend=True)["collect"].sources[0].search.spent == spent
        assert len(api.requests) == requests
    assert collected(project)["text"].to_list() == ["safari njema"]
    stored = everything_in(project.workspace.vault.root)
    assert not any(word in stored for word in ("amina", "siri", "imenishangaza"))


@pytest.mark.parametrize("subject", [("--author", "@gone_rider7"), ("--post", str(FIRST_ID + 9))])
def test_a_forgotten_handle_stays_masked_in_what_others_wrote(fresh, forget, subject):
    posts = make_posts(10)
    posts[0]["rawContent"] = "muulize Gone_Rider7 leo"
    posts[9]["user"] = {"username": "gone_rider7", "id": 1}
    write_posts(fresh.root / "posts.jsonl", posts)
    fresh.content |= {"sources": fresh.content["sources"][:1], "tasks": {}}
    assert "Their records: 1." in forget(fresh, *subject)
    pipeline.run(fresh.recipe, fresh.workspace, "release", pipeline.Options(workers=1))
    assert fresh.rows().height == 9
    assert "muulize @user leo" in fresh.rows()["text"]


def test_publishing_leaves_no_copy_and_forget_deletes_those_that_loading_made(existing, user):
    def copies():
        return [file for file in user.home.rglob("*") if file.suffix in (".parquet", ".arrow")]

    earlier = copies()
    assert user.publish(existing)[0] == 0
    assert copies() == earlier
    user.load("1.0.0")
    assert copies()
    user.forget(existing, "rider_003")
    assert copies() == []
