import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Thread
from urllib.parse import parse_qsl

import polars as pl
import pytest

from mavuno import Project
from mavuno.io.overrides import read_overrides
from mavuno.review.app import create_app, open_server
from mavuno.review.session import Session

FARE = "Nauli ya kutoka Rongai hadi town imepanda tena leo asubuhi"
RAIN = "Mvua imenyesha usiku kucha na barabara zote zimejaa maji"
OWN = "http://127.0.0.1:8000"


@pytest.fixture(scope="module")
def made(tmp_path_factory, markup):
    folder = tmp_path_factory.mktemp("app")
    rows = [
        ("a", FARE, "Kisumu", "bad"),
        ("a2", FARE, "Kisumu", "good"),
        ("b", RAIN, "Nakuru", "bad"),
        ("b2", RAIN, "Nakuru", "good"),
        ("c", "@mtu " * 60 + "Ng’ombe wa Mũrĩithi, piga 0712 345 678", "Kampala", "good"),
        ("d", markup, "Kampala", "bad"),
    ]
    table = pl.DataFrame(rows, ["id", "text", "location", "tone"], orient="row")
    table.write_csv(folder / "posts.csv")
    recipe = {"name": "demo", "version": "1.0.0", "license": "cc-by-4.0"}
    recipe |= {"sources": [{"path": "posts.csv"}], "curate": {"countries": ["KE"]}}
    recipe["tasks"] = {"tone": {"column": "tone", "by": "human", "labels": ["good", "bad"]}}
    (folder / "recipe.yaml").write_text(json.dumps(recipe))
    return Project(folder / "recipe.yaml", workers=1)


@pytest.fixture
def demo(made):
    made.recipe.curate.overrides.unlink(missing_ok=True)
    shutil.rmtree(made.workspace.vault.part("citations"), ignore_errors=True)
    made.update("curate")
    return made


@pytest.fixture
def ask(demo):
    app = create_app(demo, "secret", 8000)

    def request(path, content=None, **headers):
        method = "GET" if content is None else "POST"
        headers = ({} if content is None else {"Origin": OWN}) | headers
        sent = {name: value for name, value in headers.items() if value}
        address = path if path.startswith("/") else f"/secret/{path}"
        return app.test_client().open(address, OWN, method=method, json=content, headers=sent)

    return request


def actions(demo):
    rows = read_overrides(demo.recipe.curate.overrides).rows
    return dict(rows.select("id", "action").drop_nulls().rows())


def drop(key):
    return {"id": key, "column": "action", "value": "drop"}


def test_only_its_own_tab_is_answered_and_no_file_is_served(demo, ask):
    assert ask("rows").status_code == 200
    refused = [
        ask("/"),
        ask("/other/rows"),
        ask("rows", Host="example.org:8000"),
        ask("rows", Origin="http://example.org"),
        ask("rule", drop("a"), Origin="http://127.0.0.1:8001"),
        ask("rule", drop("a"), Origin=None),
    ]
    assert [answer.status_code for answer in refused] == [403] * 6
    assert not actions(demo)
    for path in ("review.html", "static/app.js", "../posts.csv", "review-lists/curate-removed.csv"):
        assert ask(path).status_code == 404
    assert "No row matches" in ask("rows?list=curate/../records/000000").text


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("", [0, 1, 2, 3, 4, 5]),
        ("q=ng'ombe+muriithi", [4]),
        ("q=0712", [4]),
        ("q=<phone>", [4]),
        ('q="tena+leo"', [0, 1]),
        ('q="leo+tena"', []),
        ("status=removed&label=tone:+good", [1, 3, 4]),
        ("step=place+filter&reason=country+is+UG&source=posts", [4, 5]),
        ("county=Nakuru&language=sw&status=kept", [2]),
        ("list=curate/label-conflicts", [0, 2]),
    ],
)
def test_search_reads_the_whole_text_and_filters_combine(demo, query, rows):
    assert Session(demo).select(dict(parse_qsl(query))).rows.tolist() == rows


def test_a_row_shows_its_texts_place_value_duplicates_and_votes(ask):
    def shown(query):
        page = ask(f"rows?{query}").text
        return " ".join(re.sub("<[^>]+>", " ", page[page.index('id="row"') :]).split())

    abroad = shown("q=0712")
    for part in ("posts.csv, line 6", "0712 345 678", "&lt;phone&gt;", "country is UG Kampala"):
        assert part in abroad
    copied = shown("q=nauli")
    assert "Duplicates (1)" in copied and "100% alike" in copied and ": good" in copied


def test_tabs_and_a_hand_edit_lose_nothing(demo, ask):
    first = ask("rule", drop("a")).json
    with demo.recipe.curate.overrides.open("a") as file:
        file.write("\nb,keep\n")
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda key: ask("rule", drop(key)), ["a2", "b2", "c", "d"]))
    assert ask("undo", first).json == {"undone": True}
    assert actions(demo) == {"b": "keep"} | dict.fromkeys(["a2", "b2", "c", "d"], "drop")


def test_a_bad_or_stale_ruling_is_refused_with_its_cause(demo, ask):
    stale = ask("rule", {"column": "action", "value": "drop", "query": {"q": "mvua"}, "count": 1})
    assert "now has 2 rows" in stale.json["error"]
    assert ask("rule", {"column": "action", "value": "drop"}).status_code == 409
    misspelt = ask("rule", {"id": "a", "column": "county", "value": "Atlantis"})
    assert "no valid county" in misspelt.json["error"] and not actions(demo)
    demo.recipe.curate.overrides.write_text("id,action\na,dorp\n")
    assert "line 2: this is no valid action" in ask("rows").text


def test_the_app_outlives_a_failed_collection_and_a_cleaned_work_folder(demo, ask):
    source = demo.recipe.sources[0].path
    aside = source.rename(source.with_suffix(".aside"))
    assert ask("rerun", {}).status_code == 200
    assert "Failed in collect" in ask("").text and "No row matches" in ask("rows").text
    aside.rename(source)
    shutil.rmtree(demo.workspace.work)
    assert "Press Rerun" in ask("rows").json["error"]
    assert ask("rerun", {}).status_code == 200
    assert "Rule on all 6" in ask("rows").text


def test_rulings_that_no_run_has_applied_never_pass(ask):
    ask("rule", drop("a"))
    assert "<h2>1 finding needs your decision" in ask("").text
    ask("rule", drop("b"))
    assert "<h2>Rerun to apply your rulings" in ask("").text


def test_a_rerun_never_spends(ask, monkeypatch):
    asked = []

    def run(recipe, workspace, through, options):
        asked.append((through, options.spend))
        return {through: None}

    monkeypatch.setattr("mavuno.pipeline.run", run)
    assert ask("rerun", {}).status_code == 200
    assert asked == [("curate", False)]


def test_a_maintainer_finishes_a_review_in_the_browser(demo, visit, markup):
    from playwright.sync_api import expect

    overrides = demo.recipe.curate.overrides
    overrides.parent.mkdir(exist_ok=True)
    overrides.write_text("id,new_text,note\n\nb,Mvua nyingi,mine\n")
    server, address = open_server(demo)
    assert server.socket.getsockname()[0] == "127.0.0.1"
    Thread(target=server.serve_forever, daemon=True).start()
    try:
        page = visit(address)

        def idle():
            page.wait_for_selector("body:not([aria-busy])")

        expect(page.locator("#verdict h2")).to_have_text("1 finding needs your decision")
        page.get_by_role("link", name="Review 1").click()
        for key, left in (
            ("d", "This queue is done"),
            ("u", "1 left"),
            ("r", "This queue is done"),
        ):
            page.wait_for_load_state()
            page.keyboard.press(key)
            expect(page.locator("#left")).to_have_text(left)
            idle()

        page.goto(address + "rows?status=removed")
        page.keyboard.press("/")
        page.keyboard.type("kampala")
        page.get_by_role("button", name="Rule on all 2").click()
        page.locator("#bulk").get_by_role("button", name="Keep").click()
        expect(page.locator("#results .ruled")).to_have_count(2)
        idle()
        page.keyboard.press("ArrowDown")
        expect(page.locator(".texts .text").first).to_have_text(markup)
        idle()
        page.keyboard.press("t")
        page.keyboard.type("luo\n")
        expect(page.locator("#row .ruled")).to_have_text(["keep", "language luo"])
        idle()
        page.keyboard.press("m")
        page.keyboard.type("nzuri\n")
        expect(page.locator("#row .ruled").last).to_have_text("mask nzuri")
        idle()
        assert page.locator("#mine, img").count() == 0

        page.get_by_role("button", name="Rerun").click()
        expect(page.locator("#verdict h2")).to_contain_text("Nothing to decide so far")
    finally:
        server.shutdown()
    assert "\n\nb,Mvua nyingi,mine" in overrides.read_text()
    assert actions(demo) == {"a": "reviewed", "c": "keep", "d": "keep"}
    kept = pl.read_parquet(demo.workspace.folder("curate") / "records")
    assert kept["id"].to_list() == ["a", "b", "c", "d"] and kept["language"][-1] == "luo"
    assert "nzuri" not in kept["clean_text"][-1]
