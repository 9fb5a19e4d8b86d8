"""LLMs as they really answer: refusals, bad settings, many rows a request, and money."""

import json
import shutil
import sqlite3
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from standins.llm import LlmServer
from standins.withdrawals import withdraw

from mavuno.errors import CheckFailed, InputError
from mavuno.io.llm.cache import opened, scrub
from mavuno.label.report import sections

CLASSES = ["negative", "neutral", "positive"]
GOOD = '{"label": "positive"}'
TOO_MANY = "This model's maximum context length is 4096 tokens. You requested 9000 (max_tokens)."


def by_number(text, request):
    return json.dumps({"label": CLASSES[int(text.split()[-1]) % 3]})


def truth(count):
    return [CLASSES[n % 3] for n in range(count)]


def corpus(desk, server, count, **settings):
    for id in range(count):
        desk.add(id)
    desk.content["label"] = {"reserve": 0, "llms": [server.settings(**settings)]}
    return desk.content["label"]["llms"][0]


@pytest.mark.parametrize("refused", [0, 7])
@pytest.mark.parametrize(
    "refusal",
    [
        (403, {"error": {"message": "Your input was flagged for harassment"}}, {}),
        (400, {"error": {"code": "invalid_prompt"}}, {}),
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, {}),
    ],
)
def test_a_filtered_text_is_one_named_abstention(server, desk, refusal, refused):
    corpus(desk, server, 12)
    server.answer = lambda text, _: refusal if text.endswith(f" {refused}") else GOOD
    summary = desk.run(spend=True)
    assert (summary.llms[0].abstentions, summary.splits.rows["train"]) == ({"filtered": 1}, 11)
    assert f"filter refused the text (ids {refused})" in summary.findings[0].message
    sent = len(server.requests)
    assert desk.run(spend=True) == summary and len(server.requests) == sent


@pytest.mark.parametrize("message", [TOO_MANY, "max_tokens is too large: 9000"])
def test_a_wrong_setting_stores_nothing_and_its_fix_gets_every_answer(server, asking, message):
    fault = (400, {"error": {"message": message}}, {})
    server.answer = lambda text, request: fault if request["max_tokens"] > 4096 else GOOD
    with pytest.raises(InputError, match=r"whatever the text.*9000.*Lower `max_tokens`"):
        asking(max_tokens=9000, budget=3, rows_per_request=3)
    assert asking(budget=3) == ["positive"] * 3


def test_an_error_with_status_200_is_no_answer(server, asking):
    broken = (200, {"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}, {})
    server.answer = lambda *_: broken if len(server.requests) == 1 else GOOD
    assert asking(1) == ["positive"]


def test_a_run_of_unusable_answers_stops_early_and_a_new_alias_reads_them_again(server, desk):
    llm = corpus(desk, server, 300)
    server.answer = lambda *_: "I would say that this one is rather cheerful"
    with pytest.raises(CheckFailed, match=r"8 unusable answers.*rather cheerful"):
        desk.run(spend=True)
    assert desk.run().llms[0].budget_used == len(server.requests) == 9
    llm["budget"] = 0
    desk.content["tasks"]["sentiment"]["aliases"] = {server.answer(): "positive"}
    assert desk.run().splits.rows["train"] == 8


def test_a_model_that_fails_midway_is_stopped_too(server, asking):
    server.answer = lambda text, _: GOOD if text == "Post 0" else "?"
    with pytest.raises(CheckFailed, match="50 unusable answers"):
        asking(200, concurrency=1)
    assert len(server.requests) == 51


@pytest.mark.parametrize(
    ("rewrite", "asked_alone"),
    [
        (lambda items: json.dumps({"answers": items[::-1]}), 0),
        (lambda items: f"<think>{{</think>Here:\n```json\n{json.dumps(items)}\n```", 0),
        (lambda items: json.dumps({"answers": items[1:]}), 1),
        (lambda items: json.dumps({"answers": items})[:-12], 1),
        (lambda items: json.dumps({"answers": [*items, {"row": 2, "sentiment": "hasi"}]}), 1),
        (lambda items: json.dumps({"answers": [i | {"row": i["row"] - 1} for i in items]}), 6),
    ],
)
def test_each_answer_is_tied_to_its_row_or_asked_again_alone(server, asking, rewrite, asked_alone):
    server.answer, server.rewrite = by_number, rewrite
    assert asking(6, rows_per_request=6, budget=7) == truth(6)
    assert len(server.requests) == 1 + asked_alone


def test_a_long_prompt_is_sent_once_for_many_rows_and_all_tasks(server, desk):
    desk.content["tasks"] = {
        name: {"labels": ["yes", "no"], "guidelines": "Mwongozo. " * 2500} for name in "ab"
    }
    llm = corpus(desk, server, 60, rationale=True, parameters={"reasoning_effort": "low"})
    server.answer = lambda text, _: json.dumps({"label": "no", "rationale": f"See {text}"})
    assert "about 3 requests" in desk.run().findings[0].message
    use = desk.run(spend=True).llms[0]
    assert (use.answers, use.requests) == (120, 3) and use.input_tokens < 120 * 25_000 / 4 / 15
    assert server.requests[0]["reasoning_effort"] == llm["parameters"]["reasoning_effort"]
    assert desk.column("note", "votes")["7"] == "See Safari namba 7"


def test_a_budget_in_money_is_never_passed(server, desk):
    llm = corpus(desk, server, 400, price={"input": 10, "output": 30}, max_cost=0.08)
    del llm["budget"]
    summary = desk.run(spend=True)
    use = summary.llms[0]
    assert use.cost == pytest.approx((10 * use.input_tokens + 30 * use.output_tokens) / 1e6)
    assert 0.05 < use.cost <= 0.08 and use.missing and not summary.can_buy_more
    assert "max_cost" in summary.findings[0].message
    llm["max_cost"] = 5
    assert desk.run(spend=True).llms[0].missing == 0 and len(server.texts) == 400


def test_a_dropped_parameter_is_reported(server, desk):
    corpus(desk, server, 2, parameters={"reasoning_effort": "low"})
    fault = (400, {"error": {"message": "Unknown argument: reasoning_effort"}}, {})
    server.answer = lambda _, request: fault if "reasoning_effort" in request else GOOD
    desk.run(spend=True)
    assert "asked without reasoning_effort" in desk.run().findings[0].message


def test_localhost_never_goes_through_a_proxy(server, asking, monkeypatch):
    with LlmServer() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert asking(1) == ["negative"] and server.requests


def test_a_proxy_that_refuses_is_named(server, asking, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", server.url.removesuffix("/v1"))  # it takes no CONNECT
    with pytest.raises(InputError, match="The proxy would not connect"):
        asking(1, base_url="https://llm.invalid/v1")


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes a certificate with openssl")
def test_tls_faults_are_named(server, asking, tmp_path):
    with pytest.raises(CheckFailed, match="TLS could not be set up"):
        asking(1, base_url=server.url.replace("http", "https"), timeout=0.2)
    pem = tmp_path / "own.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own"
    subprocess.run([*command.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    secure = LlmServer()
    secure._server.socket = context.wrap_socket(secure._server.socket, server_side=True)
    with secure, pytest.raises(InputError, match=r"certificate .* is not trusted"):
        asking(1, base_url=secure.url.replace("http", "https"))


def test_answers_outlast_redaction_and_the_renaming_and_merging_of_labels(server, desk):
    corpus(desk, server, 9)
    desk.add("copy", clean_text="Safari namba 1")
    desk.content["tasks"]["sentiment"] = {"labels": CLASSES}
    server.answer = by_number
    desk.run(spend=True)
    for number, record in enumerate(desk.records):
        record["clean_text"] = f"[USER] {number}"
    aliases = {"negative": "bad", "neutral": "fine", "positive": "fine"}
    desk.content["tasks"]["sentiment"] = {"labels": ["bad", "fine"], "aliases": aliases}
    desk.run(spend=True)
    assert list(desk.column("value", "labels").values()) == ["bad", "fine", "fine"] * 3 + ["fine"]
    assert len(server.texts) == 9
    desk.content["tasks"]["sentiment"]["labels"].append("mixed")
    assert desk.run().llms[0].missing == 10


def test_the_llm_sees_the_survey_question(server, desk):
    questions = {"trust": {"column": "Q1", "prompt": "Unamwamini daktari?"}, "cost": "Bei ni juu?"}
    desk.content["sources"][0]["survey"] = {"questions": questions}
    corpus(desk, server, 0)
    for name in questions:
        desk.add(name, question=name, clean_text="Ndio")
    desk.run(spend=True)
    rows = json.loads(server.requests[0]["messages"][-1]["content"])["rows"]
    assert {row["question"] for row in rows} == {"Unamwamini daktari?", "Bei ni juu?"}


def test_a_copy_of_an_answered_text_does_not_become_the_test_set(server, desk):
    desk.content["label"] = {"llms": [server.settings()]}
    for id in range(20):
        desk.add(id, clean_text="@user @user", duplicate_group=id)
    assert desk.run(spend=True).headline == "14 train, 6 unlabelled"


def test_forgetting_a_row_removes_the_reply_that_may_quote_it(server, desk):
    corpus(desk, server, 3, rationale=True)
    server.answer = lambda text, _: json.dumps({"label": "neutral", "rationale": text})
    desk.run(spend=True)
    withdraw(desk.vault, posts=["1"])
    assert scrub(desk.vault) == 1
    assert all(b"namba 1" not in file.read_bytes() for file in desk.vault.part("llm").iterdir())
    del desk.records[1]
    assert desk.run().llms[0].answers == 2


def test_trial_prompts_are_compared_on_the_humans_rows_with_their_ties(server, desk):
    server.answer = lambda text, request: (
        GOOD if "Be kind" in request["messages"][0]["content"] else by_number(text, request)
    )
    kind = {"name": "kind", "guidelines": {"sentiment": "Be kind"}}
    corpus(desk, server, 90, trial=True)
    desk.content["label"]["llms"].append(server.settings(trial=True, **kind))
    for id in range(60):
        desk.vote(id, "amina", CLASSES[id % 3])
        desk.vote(id, "baraka", CLASSES[(id + (id < 30)) % 3])
    summary = desk.run(spend=True)
    kind, plain = summary.reports[0].llms
    overall = plain.against_humans[0]
    assert (overall.rows, overall.match.value, overall.beyond_chance.value) == (60, 0.75, 0.625)
    assert [(c.rows, c.recall.value) for c in kind.by_class] == [(20, 0), (20, 0), (20, 1)]
    assert (
        kind.on_common_rows.beyond_chance.value == summary.reports[0].among_llms[0].kappa.value == 0
    )
    assert len(server.texts) == 120 and "llm" not in desk.table("votes")["kind"]
    assert "LLMs against each other" in str(sections(summary, public=True))


@pytest.fixture
def released(project):
    """A made-up survey with a filled batch and two LLMs' answers, as the first release left it."""
    shutil.unpack_archive(Path(__file__).with_name("campaign-format-1.zip"), project.root)
    project.content = json.loads((project.root / "recipe.yaml").read_text())
    project.content["sources"][0]["survey"]["consent"] = "elsewhere"
    return project


def test_answers_spending_and_batches_of_the_first_release_open_whole(released, server):
    for llm in released.content["label"]["llms"]:
        llm["base_url"] = server.url
    for redact in (True, False):
        released.content["curate"] = {"redact": redact}
        few, zero = released.run("label", spend=True)["label"].llms
        assert [(x.answers, x.budget_used, x.requests) for x in (few, zero)] == [
            (28,) * 3,
            (57,) * 3,
        ]
    assert not server.requests and zero.abstentions["malformed"] > 0

    released.content["tasks"]["themes"]["labels"].append("staff")
    assert released.run("label")["label"].reports[1].uncoded == {"staff": 6}


def test_faults_that_the_first_release_stored_unpaid_are_asked_again(released):
    with (
        closing(sqlite3.connect(released.workspace.vault.part("llm") / "answers.sqlite")) as old,
        old,
    ):
        blanks = old.execute("SELECT count(*) FROM answers WHERE answer = ''").fetchone()[0]
        old.execute(
            "UPDATE spending SET requests = requests - ? WHERE account = 'label zero'", [blanks]
        )
    with opened(released.workspace.vault) as cache:
        assert cache.spent("label few").answers == 28
    assert sum(llm.missing for llm in released.run("label")["label"].llms) == blanks > 0
