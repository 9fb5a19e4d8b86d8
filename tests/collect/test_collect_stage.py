import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from standins.withdrawals import withdraw

from mavuno import pipeline
from mavuno.collect.report import sections
from mavuno.errors import CheckFailed, InputError
from mavuno.io.files.download import fetch
from mavuno.recipe import load_recipe
from mavuno.runtime.workspace import Workspace

RECIPES = Path(__file__).parents[2] / "recipes"
POSTS = "user,tweet,Label\namina,Dere ni mpole,pos\njuma,Bei iko juu,neg\nzawadi,Nimefika,\n"


def collect(project, files, sources=None, tasks=None, **options):
    for name, content in files.items():
        (project.root / name).parent.mkdir(exist_ok=True)
        (project.root / name).write_text(content)
    project.content |= {"sources": sources or list(files), "tasks": tasks or {}}
    return project.run("collect", **options)["collect"]


def test_a_table_gives_records_and_votes(project):
    summary = collect(project, {"a.csv": POSTS}, tasks={"mood": {"column": "label", "by": "llm"}})
    records, votes = project.table("collect", "records"), project.table("collect", "votes")
    assert records["row", "source", "kind", "author"].row(2) == (2, "a", "post", "zawadi")
    assert votes["id", "task", "kind", "value"].rows() == [
        (records["id"][0], "mood", "llm", "pos"),
        (records["id"][1], "mood", "llm", "neg"),
    ]
    assert (summary.records, summary.votes) == (3, 2)


def test_votes_come_from_a_dump_s_extra_keys_and_from_vote_files(project):
    post = {"_type": "snscrape.modules.twitter.Tweet", "rawContent": "Poa", "mood_a": None}
    lines = [json.dumps(post | {"id": 1}), json.dumps(post | {"id": 2, "mood_a": "pos"})]
    (project.root / "more.csv").write_text("id,annotator,mood\n1,baraka,neg\n")
    project.content["votes"] = {"files": [{"path": "more.csv", "by": "human"}]}
    task = {"annotators": {"a": {"column": "mood_a", "by": "human"}}}
    collect(project, {"a.jsonl": "\n".join(lines)}, tasks={"mood": task})
    votes = project.table("collect", "votes")["id", "annotator", "value"]
    assert votes.rows() == [("2", "a", "pos"), ("1", "baraka", "neg")]


def test_flag_columns_make_label_sets(project):
    tasks = {"emotions": {"columns": ["joy", "fear"]}}
    collect(project, {"a.csv": "text,joy,fear\na,1,1.0\nb,0,0\nc,,\nd,,x\n"}, tasks=tasks)
    values = project.table("collect", "votes")["value"]
    assert [json.loads(value) for value in values] == [["joy", "fear"], [], ["fear"]]
    with pytest.raises(InputError, match="'fear' holds more than 0 and 1"):
        collect(project, {"a.csv": "text,joy,fear\na,1,maybe\n"}, tasks=tasks)


def test_row_numbers_in_two_files_are_not_one_record(project):
    files = {"train.csv": "id,text,y\n0,sawa,a\n1,poa,b\n", "test.csv": "id,text,y\n0,basi,c\n"}
    sources = [{"path": name, "split": name[:-4]} for name in files]
    collect(project, files, sources, {"y": {"column": "y"}})
    assert project.table("collect", "records")["id"].n_unique() == 3
    assert project.table("collect", "votes")["official_split"].to_list() == ["train"] * 2 + ["test"]


def test_shard_size_changes_nothing_and_a_glob_numbers_repeats_across_files(project):
    files = {"d/a-1.csv": POSTS, "d/a-2.csv": POSTS}
    collect(project, files, ["d/a-*.csv"])
    whole = project.table("collect", "records").drop("person")  # each vault has its own key
    project.content["name"] = "other"
    collect(project, files, ["d/a-*.csv"], shard_rows=2)
    assert project.table("collect", "records").drop("person").equals(whole)
    assert whole["id"].n_unique() == 6


def test_quarantined_rows_are_listed_privately(project):
    summary = collect(project, {"a.csv": POSTS + "siri,yangu,ni,hii\n"})
    listed = (project.workspace.folder("collect") / "quarantine.csv").read_text()
    assert "a,a.csv,5," in listed and "siri" not in listed + summary.model_dump_json()
    assert "a.csv" in project.workspace.review_page.read_text(encoding="utf-8")
    assert "a.csv" not in str(sections(summary, public=True))


def test_withdrawn_people_and_retweets_of_them_stay_out(project):
    files, tasks = {"a.csv": POSTS + "juma,RT @Amina: Dere,pos\n"}, {"mood": {"column": "Label"}}
    collect(project, files, tasks=tasks)
    hers = project.table("collect", "records")["id"][0]
    (project.root / "more.csv").write_text(f"id,annotator,mood\n{hers},baraka,neg\n")
    project.content["votes"] = {"files": [{"path": "more.csv"}]}
    withdraw(project.workspace.vault, authors=["amina"])
    summary = collect(project, files, tasks=tasks)
    assert project.table("collect", "records")["text"].to_list() == ["Bei iko juu", "Nimefika"]
    assert (summary.votes, summary.sources[0].withdrawn) == (1, 2)


@pytest.mark.parametrize(
    ("sources", "tasks", "message"),
    [
        (["a.csv"], {"mood": {"column": "Lable"}}, "Did you mean 'Label'"),
        ([{"path": "a.csv", "columns": {"text": "Twet"}}], {}, "Did you mean 'tweet'"),
        ([{"path": "a.csv", "columns": {"txt": "tweet"}}], {}, "Did you mean 'text'"),
        ([{"path": "a.csv", "attributes": {"age": "Age"}}], {}, "no column 'Age'"),
        ([{"path": "a.csv", "sha256": "0" * 64}], {}, "sha256"),
        (["b*.csv"], {}, "no file at"),
        (["a.csv", "d/a.jsonl"], {}, "two sources are named 'a'"),
        ([{"url": "http://127.0.0.1/a.csv"}], {}, "needs the file's `sha256`"),
        ([{"x": {"keywords": ["uber"]}}], {}, "budget: this key is required"),
    ],
)
def test_mistakes_are_named(project, sources, tasks, message):
    with pytest.raises(InputError, match=message):
        collect(project, {"a.csv": POSTS}, sources, tasks)


def test_no_records_is_no_success(project):
    with pytest.raises(CheckFailed, match="hold no records"):
        collect(project, {"a.csv": "text,label\n"})


def test_a_download_is_checked_cached_and_second_to_the_mirror(tmp_path, monkeypatch):
    monkeypatch.delenv("MAVUNO_MIRROR", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    (site := tmp_path / "site").mkdir()
    (site / "a.csv").write_text(POSTS)
    checksum = hashlib.sha256(POSTS.encode()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.csv"
        with pytest.raises(InputError, match=f"has SHA-256 {checksum}"):
            fetch(url, "0" * 64, tmp_path / "cache")
        assert fetch(url, checksum, tmp_path / "cache").read_text() == POSTS
        (site / "a.csv").rename(site / "renamed")
        assert fetch(url, checksum, tmp_path / "cache").read_text() == POSTS
        with pytest.raises(InputError, match=r"status 404.*MAVUNO_MIRROR"):
            fetch(url, checksum, tmp_path / "empty")
        monkeypatch.setenv("MAVUNO_MIRROR", str(site))
        assert fetch(url, checksum, tmp_path / "empty").name == "renamed"
        server.shutdown()


def run_recipe(path, folder):
    recipe = load_recipe(path)
    return pipeline.run(recipe, Workspace(folder, recipe.name), "collect")["collect"]


@pytest.mark.parametrize(("name", "count"), [("afrisenti-swa", 3011), ("brighter-swa", 5514)])
def test_real_recipes(reference_data, tmp_path, monkeypatch, name, count):
    monkeypatch.setenv("MAVUNO_MIRROR", str(reference_data))
    summary = run_recipe(RECIPES / f"{name}.yaml", tmp_path)
    assert (summary.records, summary.votes, summary.findings) == (count, count, [])


def test_the_health_survey_s_scores_are_reproduced(reference_data, tmp_path, monkeypatch):
    monkeypatch.setenv("MAVUNO_MIRROR", str(reference_data))
    summary = run_recipe(RECIPES / "swahili-health.yaml", tmp_path)
    differing = {
        s.name: s.differing for s in summary.sources[0].survey.scales if s.compared == 2170
    }
    assert differing == {"literacy": 0, "trust": 0, "anxiety": 0, "numeracy": 10}
    assert summary.records == summary.votes == 4 * 2170
