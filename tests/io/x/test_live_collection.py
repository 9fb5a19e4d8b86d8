import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import polars as pl
import pytest
from standins.withdrawals import withdraw
from standins.x_api import TOKEN, XStandIn, make_post, serving, user_id

from mavuno.collect import live, scraper
from mavuno.collect.report import sections
from mavuno.errors import CheckFailed, InputError
from mavuno.io import paged
from mavuno.io.retries import Retries
from mavuno.io.x.lookup import look_up
from mavuno.io.x.pages import scrub

MARCH = datetime(2023, 3, 1, tzinfo=UTC)
SEARCH = {"keywords": ["uber"], "archive": True, "start": "2023-03-01", "end": "2023-03-31"}


def rides(count, since=MARCH, first=1000, word="uber"):
    return [
        make_post(first + n, f"{word} ride {n}", f"rider{n}", since + timedelta(minutes=n))
        for n in range(count)
    ]


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(Retries, "stops_within", staticmethod((slept := []).append))
    return slept


@pytest.fixture
def x(monkeypatch, waits):
    with serving(XStandIn(rides(35))) as stand_in:
        stand_in.most_results = 10
        for name, value in stand_in.environment.items():
            monkeypatch.setenv(name, value)
        yield stand_in


def collect(project, spend=True, **search):
    project.content["sources"] = [{"x": SEARCH | {"budget": 100} | search}]
    return project.run("collect", spend=spend)["collect"]


def ids(project):
    return sorted(project.table("collect", "records")["id"])


def everything_stored(project):
    return b"".join(f.read_bytes() for f in project.root.rglob("*") if f.is_file()).decode(
        "latin-1"
    )


@pytest.mark.parametrize("new_vocabulary", [False, True])
def test_a_search_keeps_whole_texts_locations_and_the_query(project, x, capsys, new_vocabulary):
    long = make_post(1, "uber & bolt " * 40 + "mwisho", location="Rongai", place="Nairobi, Kenya")
    retweet = make_post(2, "RT @amina: " + long["text"], "juma", retweeted=long)
    x.posts, x.new_vocabulary = [long, retweet], new_vocabulary
    summary = collect(project, budget=5)
    records = project.table("collect", "records")
    assert records["text", "author", "location", "place", "query", "retweet_count"].rows() == [
        (retweet["text"], "juma", None, None, "uber", 1),
        (long["text"], "amina", "Rongai", "Nairobi, Kenya", "uber", 1),
    ]
    assert summary.sources[0].search.spent == pytest.approx(x.billed)
    shown = capsys.readouterr().err
    assert "can spend up to $5.00" in shown and TOKEN not in shown + everything_stored(project)


def test_an_or_in_the_filter_buys_no_post_without_the_keyword(project, x):
    x.posts = [make_post(n, text) for n, text in enumerate(["uber fare", "uber late", "late rain"])]
    collect(project, filter="fare OR late")
    assert sorted(x.sold) == ids(project) == ["0", "1"]
    # Pages that were bought without the brackets are stored under this name, and still count.
    stored = sha256(b"uber fare OR late").hexdigest()[:16]
    assert (project.workspace.vault.part("pages") / f"x-{stored}").is_dir()


def test_only_a_named_stage_buys_and_nothing_is_bought_twice(project, x):
    with pytest.raises(CheckFailed, match="`mavuno collect` has not fetched it"):
        collect(project, spend=False)
    assert x.requests == []
    assert collect(project).sources[0].cut_short is None
    shutil.rmtree(project.workspace.work)
    collect(project)
    collect(project, end="2023-03-01")
    assert ids(project) == sorted(x.sold) and len(x.sold) == 35 and len(x.requests) == 4
    x.posts += rides(3, MARCH - timedelta(days=2), first=10)
    assert collect(project, start="2023-02-01").records == len(x.sold) == 38


@pytest.mark.parametrize("budget", [0.25, 0.4, 0.6])
def test_the_budget_holds_across_runs_and_changes_of_query(project, x, budget):
    for post in x.posts:
        post["quoted"] = make_post(f"9{post['id']}", "quoted")
    summary = collect(project, budget=budget)
    assert "cut short: its budget ran out" in str(sections(summary, public=True))
    with pytest.raises(CheckFailed, match="budget ran out"):
        collect(project, budget=budget, keywords=["ride"])
    assert 0 < x.billed <= budget
    assert collect(project).sources[0].cut_short is None
    assert ids(project) == sorted(x.sold) and len(x.sold) == 35


def test_a_small_budget_is_shared_among_the_keywords(project, x):
    x.posts += rides(35, first=5000, word="#bolt")
    collect(project, hashtags=["bolt"], budget=0.5)
    assert set(project.table("collect", "records")["query"]) == {"uber", "#bolt"}


def test_passing_faults_are_waited_out(project, x, waits, monkeypatch):
    monkeypatch.setattr(paged, "TIMEOUT_SECONDS", 0.4)
    faults = ["rate-limit", "unavailable", "empty", "partial", "errors-only", "garbage", "hang"]
    x.faults = dict(enumerate(faults, start=2))
    summary = collect(project)
    assert (summary.records, summary.sources[0].cut_short) == (35, None)
    assert 110 < max(waits) < 125 and summary.sources[0].search.spent >= x.billed
    assert any("X withheld 1" in finding.message for finding in summary.findings)


@pytest.mark.parametrize(
    ("faults", "reason"),
    [
        (["usage-cap"], "usage cap"),
        (["no-credit"], "out of credit"),
        (["spend-cap"], "spending cap"),
        (["unavailable"] * 5, "kept failing"),
    ],
)
def test_lasting_faults_cut_a_collection_short_until_the_next_run(project, x, faults, reason):
    x.faults = dict(enumerate(faults, start=3))
    summary = collect(project)
    assert summary.records == 20 and reason in summary.sources[0].cut_short
    shutil.rmtree(project.workspace.work)
    assert reason in collect(project, spend=False).sources[0].cut_short
    assert collect(project).records == len(x.sold) == 35


def test_an_expired_cursor_resumes_by_time(project, x):
    x.faults = {3: "usage-cap"}
    collect(project)
    x.token_age += 1
    collect(project)
    assert len(set(ids(project))) == 35 and len(x.sold) == 36  # one post shares the last second


def test_refusals_name_the_fix_and_never_the_token(project, x, monkeypatch):
    x.faults = {1: "forbidden"}
    with pytest.raises(InputError, match="plan includes this endpoint"):
        collect(project)
    with pytest.raises(InputError, match="query is too long"):
        collect(project, keywords=["a" * 2000])
    for token in ("wrong-secret", "two\nsecret lines", ""):
        monkeypatch.setenv("X_BEARER_TOKEN", token)
        with pytest.raises(InputError, match="X_BEARER_TOKEN") as raised:
            collect(project)
        assert "secret" not in str(raised.value)


def test_an_open_search_fetches_only_what_is_new(project, x, monkeypatch):
    now = datetime.now(UTC).replace(microsecond=0)
    x.posts = rides(12, now - timedelta(days=2))
    recent = {"archive": False, "start": None, "end": None}
    with monkeypatch.context() as earlier:
        earlier.setattr(live, "time", lambda: now.timestamp() - 7200)
        collect(project, **recent)
    x.posts += rides(3, now - timedelta(hours=1), first=50)
    summary = collect(project, **recent)
    assert (summary.records, len(x.sold), summary.sources[0].cut_short) == (15, 15, None)
    monkeypatch.delenv("X_BEARER_TOKEN")
    summary = collect(project, **recent | {"start": "2023-01-01"})
    assert summary.records == 15 and "seven days" in summary.sources[0].cut_short


def test_a_killed_run_resumes_without_buying_a_stored_page_again(project, x):
    search = json.dumps(SEARCH | {"budget": 100})
    recipe = f"name: demo\nversion: 1.0.0\nlicense: mit\nsources: [{{x: {search}}}]\n"
    (project.root / "recipe.yaml").write_text(recipe)
    command = [sys.executable, "-m", "mavuno", "collect", "recipe.yaml"]
    x.faults = {3: "unavailable"}
    with subprocess.Popen(command, cwd=project.root) as process:
        x.on_request = lambda number: number == 3 and process.kill()
    assert process.returncode and len(x.sold) == 20
    summary = collect(project)
    assert ids(project) == sorted(x.sold) and len(x.sold) == 35
    assert summary.sources[0].search.spent > x.billed  # the unanswered request counts


def test_scrubbing_removes_a_person_and_keeps_cursors_and_spending(project, x):
    hers = make_post(1, "uber siri yangu", "amina", location="Kwa Amina", place="Mtaa wake")
    x.posts += [
        hers,
        make_post(2, "RT @amina: uber siri yangu", "juma", retweeted=hers),
        make_post(3, "uber ona hii", "juma", "2023-03-01T00:00:30", quoted=hers),
    ]
    spent = collect(project).sources[0].search.spent
    withdraw(project.workspace.vault, authors=["amina"], author_ids=[user_id("amina")])
    assert scrub(project.workspace.vault) == 3
    shutil.rmtree(project.workspace.work)
    x.posts.append(make_post(4, "uber siri nyingine", "amina", "2023-04-02T00:00:00"))
    summary = collect(project, end="2023-04-05")
    assert summary.records == 35 and len(x.sold) == 39
    assert summary.sources[0].search.spent == pytest.approx(spent + 0.015)
    stored = everything_stored(project).lower()
    assert not [
        word for word in ("amina", "siri", "mtaa", "juma", user_id("amina")) if word in stored
    ]


def test_a_newer_page_format_is_refused(project, x):
    collect(project)
    next(project.workspace.vault.part("pages").rglob("*.json")).write_text('{"format": 2}')
    with pytest.raises(InputError, match="Upgrade Mavuno"):
        collect(project)


def test_a_lookup_asks_a_hundred_at_a_time_within_its_budget(x):
    wanted = [str(n) for n in range(900, 1150)]
    found = pl.concat(answer.posts for answer in look_up(wanted, budget=10))
    assert found["platform_id"].to_list() == [post["id"] for post in x.posts]
    assert len(x.requests) == 3
    x.billed = 0
    with pytest.raises(paged.Stopped, match="budget"):
        list(look_up(wanted[100:], budget=0.1))
    assert 0 < x.billed <= 0.1


@pytest.fixture
def snscrape(project, monkeypatch):
    """Puts a stand-in for the program first on the PATH, and runs a source through it."""
    posts = Path(__file__).parents[1] / "files" / "snscrape" / "0.7.jsonl"
    program = project.root / "bin" / "snscrape"
    program.parent.mkdir()
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    def run(lines, blocked):
        ending = "echo 'Errors: blocked (404)' >&2; exit 1" if blocked else ""
        program.write_text(f"#!/bin/sh\nhead -n {lines} '{posts}'\n{ending}\n")
        program.chmod(0o755)
        project.content["sources"] = [{"snscrape": {"hashtags": ["#Uber"], "end": "2023-04-30"}}]
        return project.run("collect", spend=True)["collect"]

    return run


def test_snscrape_s_posts_are_stored_and_a_block_midway_is_marked(project, snscrape):
    assert snscrape(2, blocked=True).sources[0].cut_short == "X blocked snscrape"
    assert snscrape(5, blocked=False).sources[0].cut_short is None
    records = project.table("collect", "records")
    assert records["id"].n_unique() == 3 and set(records["query"]) == {"#Uber"}
    assert records["location", "place", "longitude"].row(0) == ("Kanairo", "Nairobi, Kenya", 36.82)
    withdraw(project.workspace.vault, authors=["mfano_a"])
    assert scrub(project.workspace.vault) == 5


@pytest.mark.parametrize("blocked", [True, False])
def test_snscrape_is_never_an_empty_success(snscrape, blocked):
    with pytest.raises(InputError, match=r"No posts were collected.*`x` source"):
        snscrape(0, blocked)


def test_a_missing_snscrape_names_the_extra(snscrape, monkeypatch):
    monkeypatch.setattr(scraper.shutil, "which", lambda *arguments, **options: None)
    with pytest.raises(InputError, match="'snscrape' extra"):
        snscrape(0, blocked=False)
