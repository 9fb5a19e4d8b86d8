import polars as pl
import pytest

from mavuno.release.history import History


def published(made):
    return History(made.workspace.vault).published_to(made.content["version"])


def test_two_versions_go_up_privately_and_each_loads_by_revision(existing, user):
    hub, first = user.hub, dict(existing.rows().select("id", "split").rows())
    (existing.folder / "notes.txt").write_text("not in the manifest")
    status, output = user.publish(existing)
    assert (status, hub.private) == (0, True), output
    assert 'load_dataset("lab/demo", revision="1.0.0")' in output
    listed = existing.files()
    del listed["notes.txt"]
    assert {n: content for n, content in hub.files.items() if n != ".gitattributes"} == listed

    hub.add_commit(hub.files | {"LICENSE": b"Added on the Hub."})
    split = pl.col("split").replace("unlabelled", "withheld")
    existing.edit("label", "splits", lambda table: table.with_columns(split))
    existing.content["version"] = "1.1.0"
    existing.run()
    assert user.publish(existing)[0] == 0
    assert hub.requests.count("commit") == 2
    assert "LICENSE" in hub.files
    assert not any("unlabelled" in name for name in hub.files)
    assert user.load("1.0.0") == first
    assert user.load("1.1.0") == {id: s for id, s in first.items() if s != "unlabelled"} != first

    del hub.tags["1.0.0"]
    existing.content["version"] = "1.0.0"
    assert "has 1.1.0 already" in user.publish(existing)[1]


def test_a_dry_run_sends_nothing(existing, user):
    status, output = user.publish(existing, "--dry-run")
    assert (status, user.hub.requests, published(existing)) == (0, [], [])
    assert all(name in output for name in existing.files())


def test_nothing_goes_up_that_did_not_pass_the_gate(existing, user):
    (existing.folder / "README.md").write_text("Call 0712 345 678")
    status, output = user.publish(existing)
    assert (status, user.hub.requests) == (1, [])
    assert "README.md is not the file that passed the gate" in output
    existing.content["version"] = "2.0.0"
    assert user.publish(existing)[0] == 2


@pytest.mark.parametrize(
    ("gated", "asked"),
    [
        (False, []),
        (False, ["--public", "--gated", "auto"]),
        ("auto", ["--public", "--gated", "manual"]),
    ],
)
def test_a_more_open_repository_stops_it(existing, user, gated, asked):
    user.hub.exists, user.hub.private, user.hub.gated = True, False, gated
    status, output = user.publish(existing, *asked)
    assert (status, "more open" in output, len(user.hub.commits)) == (1, True, 1)


def test_a_card_that_quotes_rows_does_not_go_on_a_gated_dataset(existing, user):
    gated = ["--public", "--gated", "manual"]
    assert "## Examples" in (existing.folder / "README.md").read_text()
    for flags in ([*gated, "--dry-run"], gated):
        status, output = user.publish(existing, *flags)
        assert (status, "examples: 0" in output, "commit" in user.hub.requests) == (1, True, False)
    assert user.publish(existing)[0] == 0
    existing.content |= {"version": "1.0.1", "release": {"examples": 0}}
    existing.run()
    assert "new repository" in user.publish(existing, *gated)[1] and user.hub.private


def test_it_is_gated_before_and_public_only_after_the_upload(existing, user):
    existing.content["release"]["examples"] = 0
    existing.run()
    assert user.publish(existing, "--public", "--gated", "manual")[0] == 0
    steps = [step for step in user.hub.requests if step in ("settings", "commit", "tag")]
    assert steps == ["settings", "commit", "tag", "settings"]
    assert (user.hub.private, user.hub.gated) == (False, "manual")
    assert user.publish(existing, "--public")[0] == 0
    assert user.hub.gated == "manual"


def test_a_tag_on_another_commit_is_an_error(existing, user):
    user.hub.exists, user.hub.tags["1.0.0"] = True, user.hub.main
    status, output = user.publish(existing)
    assert (status, "on another commit" in output, len(user.hub.commits)) == (1, True, 1)


def test_what_does_not_load_back_is_not_tagged(existing, user):
    user.hub.corrupt = "data/test-00000-of-00001.parquet"
    status, output = user.publish(existing)
    assert (status, user.hub.tags, published(existing)) == (1, {}, [])
    assert "does not match the manifest" in output


def test_reruns_finish_after_a_failure_at_each_step(existing, user):
    hub = user.hub
    steps = ["create", "refs", "validate", "preupload", "batch", "upload", "commit", "download"]
    hub.fail_once = dict.fromkeys([*steps, "tag", "settings"], 400)
    hub.lose_reply = {"commit", "tag"}
    outcomes = [user.publish(existing, "--public") for _ in range(13)]
    assert [status for status, _ in outcomes] == [1] * 12 + [0]
    assert all("again" in output for _, output in outcomes[:-1])
    assert (len(hub.commits), hub.tags, hub.private) == (2, {"1.0.0": hub.main}, False)
    assert published(existing) == ["lab/demo"]


def test_a_refused_token_is_explained_and_not_shown(existing, user):
    status, output = user.publish(existing, token="not-the-token")
    assert (status, "HF_TOKEN" in output, "not-the-token" in output) == (2, True, False)
