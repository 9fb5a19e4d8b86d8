import json

import polars as pl
import pytest
from release.made_up import make_posts, write_posts
from standins.x_api import XStandIn, make_post, serving

from mavuno import pipeline
from mavuno.errors import InputError
from mavuno.release.hydrate import hydrate
from mavuno.text.redaction import redact_column

POSTS = make_posts(120)


@pytest.fixture(scope="module")
def ids_only(evaluated, tmp_path_factory):
    made = evaluated.copy(tmp_path_factory.mktemp("ids"))
    del made.content["sources"][0]["share"]
    assert not made.stops()
    return made


def test_a_dump_gives_the_text_and_what_is_missing_by_label(ids_only, cli, tmp_path, load):
    kept = [post | {"rawContent": post["rawContent"] + " 0712345678"} for post in POSTS[::2]]
    write_posts(tmp_path / "dump.jsonl", [*kept, *kept, *make_posts(5, start=900)])
    result = cli("hydrate", ids_only.folder, "--dump", "dump.jsonl", "--output", "text")
    assert result.returncode == 0, result.stderr

    posts = ids_only.rows().filter(source="posts")
    yes, no = (posts.filter(split="train", happy=index).height for index in (1, 0))
    train = " ".join(result.stdout.partition("validation")[0].split())
    assert f"happy: no 0 of {no} missing (0.0%) happy: yes {yes} of {yes} missing (100.0%)" in train
    assert train.startswith(f"train {yes} of {yes + no} missing")  # not the survey's own text
    dataset = load(tmp_path / "text")
    texts = {row["id"]: row["text"] for split in dataset.values() for row in split}
    redacted = redact_column(pl.Series([post["rawContent"] for post in kept]))["text"]
    assert redacted.str.ends_with(" <phone>").all()
    wanted = {str(post["id"]): text for post, text in zip(kept, redacted, strict=True)}
    answers = dict(ids_only.rows().filter(source="survey").select("id", "text").rows())
    assert texts == {id: wanted[id] for id in posts["id"] if id in wanted} | answers
    assert dataset["train"].features["happy"].names == ["no", "yes"]
    assert (tmp_path / "text/README.md").read_text().startswith("---\n")
    missing = pl.read_csv(tmp_path / "text/missing.csv", infer_schema=False)
    assert set(missing["id"]) == set(posts["id"]) - set(wanted)
    assert json.dumps("./text") in result.stdout  # "text" alone is a loader of `datasets`


def test_what_curation_hid_stays_hidden_and_the_release_does_not_say_it(fresh, tmp_path):
    said = ["@fulani duka la Tumbo Kubwa, nyumba 417, tumbo", "poa mama mboga wa kona", "sawa kona"]
    new = zip(make_posts(3, start=900), said, strict=True)
    posts = [post | {"rawContent": text} for post, text in new] + POSTS
    ids = [str(post["id"]) for post in posts]
    write_posts(fresh.root / "posts.jsonl", posts)
    rulings = (
        f"id,mask,new_text\n*,tumbo kubwa,\n{ids[0]},417,\n{ids[1]},,poa mama\n{ids[2]},kona,\n"
    )
    (fresh.root / "overrides.csv").write_text(rulings)
    del fresh.content["sources"][0]["share"]
    pipeline.run(fresh.recipe, fresh.workspace, "release", pipeline.Options(workers=1))
    masks = pl.read_parquet(fresh.folder / "tables/masks.parquet")
    assert masks.rows() == [(ids[0], 7, [2, 3, 5, 6]), (ids[1], 5, [2, 3, 4]), (ids[2], 2, [1])]

    posts[0]["rawContent"] = "@mwingine " + said[0] + " https://t.co/abc"
    posts[2]["rawContent"] = "ni sawa kona"  # its second word is no longer the one to hide
    write_posts(tmp_path / "dump.jsonl", posts)
    assert hydrate(fresh.folder, tmp_path / "text", [tmp_path / "dump.jsonl"], None).not_found == 1
    texts = dict(pl.read_parquet(tmp_path / "text/data").select("id", "text").rows())
    assert [texts.get(id) for id in ids[:3]] == [
        "@user @user duka la <name> <name>, nyumba <name>, <name> <url>",
        "poa mama <name> <name> <name>",
        None,
    ]


def test_the_api_stays_within_the_budget_and_sells_nothing_twice(ids_only, tmp_path, monkeypatch):
    ids = ids_only.rows().filter(source="posts")["id"].to_list()
    deleted, dumped = ids[:7], [post for post in POSTS if str(post["id"]) in ids[7:17]]
    write_posts(tmp_path / "dump.jsonl", dumped)
    alive = [make_post(p["id"], p["rawContent"]) for p in POSTS if str(p["id"]) not in deleted]
    with serving(XStandIn(alive)) as api:
        for name, value in api.environment.items():
            monkeypatch.setenv(name, value)
        first = hydrate(ids_only.folder, tmp_path / "text", [tmp_path / "dump.jsonl"], 0.2)
        assert first.cut_short
        assert first.not_found
        assert 0 < api.billed <= 0.2
        second = hydrate(ids_only.folder, tmp_path / "text", [tmp_path / "dump.jsonl"], 10)
    assert (second.gone, second.not_found, second.cut_short) == (7, 0, None)
    assert sorted(api.sold) == sorted(ids[17:])


@pytest.mark.parametrize("new_vocabulary", [False, True])
def test_a_server_error_deletes_nothing_and_no_author_is_bought(
    ids_only, tmp_path, monkeypatch, new_vocabulary
):
    ids = ids_only.rows().filter(source="posts")["id"].to_list()
    alive = [make_post(post["id"], post["rawContent"]) for post in POSTS]
    with serving(XStandIn(alive, new_vocabulary)) as api:
        for name, value in api.environment.items():
            monkeypatch.setenv(name, value)
        api.failing_ids = set(ids[:3])
        first = hydrate(ids_only.folder, tmp_path / "text", [], 10)
        assert (first.gone, first.not_found) == (0, 3)
        assert "failed to answer for 3" in first.cut_short
        api.failing_ids = set()
        second = hydrate(ids_only.folder, tmp_path / "text", [], 10)
    assert (second.gone, second.not_found, second.cut_short) == (0, 0, None)
    assert api.billed == pytest.approx(0.005 * len(ids))


def test_it_says_what_is_needed_and_overwrites_nothing(ids_only, released, tmp_path):
    with pytest.raises(InputError, match=r"--budget DOLLARS .* cost up to \$"):
        hydrate(ids_only.folder, tmp_path / "text", [], None)
    with pytest.raises(InputError, match="holds other files"):
        hydrate(ids_only.folder, ids_only.folder, [ids_only.root / "posts.jsonl"], None)
    with pytest.raises(InputError, match="nothing to fetch"):
        hydrate(released.folder, tmp_path / "text", [], 1)
    with pytest.raises(InputError, match="is not a release"):
        hydrate(tmp_path, tmp_path / "text", [], 1)
