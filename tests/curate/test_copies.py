import random

import polars as pl
import pytest

FARE = "Nauli ya kutoka Rongai hadi town imepanda tena leo asubuhi na hakuna mtu anaeleza sababu"
DRIVER = "The driver cancelled my trip twice and I was still charged the full cancellation fee"
OTHER = "Mvua imenyesha usiku kucha na barabara zote za mtaa zimejaa maji"
HUMAN = {"tone": {"column": "tone", "by": "human"}}


def post(key, text, **more):
    return {"id": key, "text": text, **more}


def test_the_original_stays_and_never_its_retweet(curator):
    rows = [
        post("retweet", f"RT @juma_k: {FARE}", date="2024-03-01 08:00"),
        post("later", f"{FARE} https://t.co/Zx81kLmQ", date="2024-03-03 08:00"),
        post("first", FARE, date="2024-03-02 08:00"),
        post("near", f"{FARE} aki", date="2024-03-04 08:00"),
    ]
    curator.add(rows).run()
    assert curator.kept == ["first"]
    reasons = {"retweet": "retweet", "later": "same text", "near": "nearly the same text"}
    assert curator.reasons() == reasons
    assert set(curator.decisions["kept_id"]) == {"first"}


def test_a_retweet_with_no_words_follows_its_reference(curator):
    original, retweet = "1760000000000000001", "1760000000000000002"
    rows = [
        {"tweet_id": retweet, "text": "RT @juma_k: 😂😂", "retweeted_status_id": original},
        {"tweet_id": original, "text": "😂😂", "retweeted_status_id": None},
    ]
    assert curator.add(rows).run().kept == [original]


def test_the_released_copy_stays(curator):
    curator.add([post("first", FARE), post("second", FARE), post("other", OTHER)]).run()
    curator.release(["second"])
    assert curator.run().kept == ["second", "other"]


def test_near_duplicates_that_were_both_released_both_stay(curator):
    curator.add([post("a", FARE), post("b", f"{FARE} aki"), post("c", f"{FARE} sasa")]).run()
    curator.release(["a", "b"])
    assert curator.run().kept == ["a", "b"]
    assert curator.records["duplicate_group"].to_list() == [0, 0]


def test_votes_move_to_the_kept_row_and_conflicts_are_reported(curator):
    rows = [
        post("a", FARE, tone=None),
        post("b", FARE, tone="negative"),
        post("c", FARE, tone="neutral"),
        post("d", DRIVER, tone="negative"),
        post("e", DRIVER, tone="Negative"),
    ]
    summary = curator.add(rows).run(HUMAN).summary
    assert curator.votes["id"].to_list() == ["a", "a", "d", "d"]
    assert (summary.moved_votes, summary.votes) == (3, {"tone": {"negative": 3, "neutral": 1}})
    conflicts = curator.listing("label-conflicts").rows()
    assert conflicts == [("a", "tone: “negative” ×1, “neutral” ×1")]


@pytest.mark.parametrize(
    ("by", "second", "kept"),
    [("human", "positive", ["a", "b"]), ("human", "negative", ["a"]), ("llm", "positive", ["a"])],
)
def test_near_duplicates_stay_only_when_people_labelled_them_differently(curator, by, second, kept):
    rows = [post("a", FARE, tone="negative"), post("b", f"{FARE} aki", tone=second)]
    assert curator.add(rows).run({"tone": {"column": "tone", "by": by}}).kept == kept


def test_an_official_test_set_is_untouched_and_no_vote_crosses_splits(curator):
    train = [post("t1", FARE, tone="neutral"), post("t2", FARE, tone="neutral")]
    test = [
        post("e1", FARE, tone="negative"),
        post("e2", FARE, tone="positive"),
        post("e3", DRIVER, tone="negative"),
        post("e4", "", tone="neutral"),
    ]
    curator.add(train, "train", split="train").add(test, "test", split="test")
    curator.run(HUMAN, languages=["sw"])
    assert curator.kept == ["t1", "e1", "e2", "e3", "e4"]
    on_test = curator.votes.filter(pl.col("id") != "t1").select("id", "value").rows()
    assert on_test == [(row["id"], row["tone"]) for row in test]
    assert curator.records["duplicate_group"].to_list() == [0, 0, 0, 4, 5]
    overlap = {(o.part, o.other): (o.same_text, o.same_author) for o in curator.summary.overlaps}
    assert overlap == {("train", "test"): (2, None), ("test", "train"): (2, None)}
    assert curator.run(HUMAN, languages=["sw"], protect_test=False).kept == ["t1", "e1"]


def test_an_id_in_train_and_test_stays_in_test_with_its_own_label(curator):
    curator.add([post("x", FARE, tone="neutral")], "train", split="train")
    curator.add([post("x", FARE, tone="negative")], "test", split="test").run(HUMAN)
    assert curator.records["official_split"].to_list() == ["test"]
    assert curator.votes["value"].to_list() == ["negative"]


def test_texts_with_no_words_do_not_collapse(curator):
    rows = [post("a", "😂😂"), post("b", "😢"), post("c", "@juma_k 🙏"), post("d", " ")]
    assert curator.add(rows).run().kept == ["a", "b", "c"]
    assert curator.reasons() == {"d": "fails “clean_text is not blank”"}


@pytest.mark.parametrize(("remove", "kept"), [("exact", ["a", "c"]), ("ids", ["a", "b", "c"])])
def test_the_recipe_limits_what_is_removed(curator, remove, kept):
    curator.add([post("a", FARE), post("b", FARE), post("c", f"{FARE} aki")])
    assert curator.run(duplicates={"remove": remove}).kept == kept
    assert curator.records["duplicate_group"].n_unique() == 1


def tangled_posts(seed):
    chance = random.Random(seed)
    forms = ("{}", "{}", "RT @juma_k: {}", "{} aki", "{} sasa", "😂")
    return [
        post(
            f"p{number}",
            chance.choice(forms).format(chance.choice([FARE, DRIVER, OTHER])),
            tone=chance.choice([None, None, None, "negative", "positive"]),
            split=chance.choice([None, None, None, "train", "train", "test"]),
            location=chance.choice(["Nairobi", "Kisumu", "Nakuru", "Kampala"]),
        )
        for number in range(60)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_neither_shard_size_nor_its_own_ledger_changes_the_output(curator, seed):
    (curator.project.root / "overrides.csv").write_text("id,action\np5,keep\np40,keep\np7,drop\n")
    curator.add(tangled_posts(seed)).run(HUMAN, countries=["KE"])
    first = (curator.records, curator.decisions, curator.votes, curator.summary)
    curator.release(random.Random(seed).sample(curator.kept, len(curator.kept) * (seed + 1) // 3))
    (curator.project.workspace.folder("collect") / ".stamp.json").unlink()
    curator.run(HUMAN, {"shard_rows": 17}, countries=["KE"])
    assert curator.records.equals(first[0]) and curator.decisions.equals(first[1])
    assert curator.votes.equals(first[2]) and curator.summary == first[3]


def test_an_unsplit_repeat_does_not_relabel_a_test_row_but_a_vote_file_may(curator):
    test = [post("x", FARE, tone="negative"), post("y", DRIVER, tone=None)]
    more = [post("x", FARE, tone="neutral"), post("y", DRIVER, tone="positive")]
    curator.add(more, "more").add(test, "test", split="test").run(HUMAN)
    assert sorted(curator.votes.select("id", "value").rows()) == [
        ("x", "negative"),
        ("y", "positive"),
    ]
    assert curator.summary.barred_votes == 1
    curator.write([{"id": "x", "annotator": "amina", "tone": "positive"}], "votes")
    curator.project.content["votes"] = {"files": [{"path": "votes.csv", "by": "human"}]}
    assert curator.run(HUMAN).votes.filter(id="x")["value"].to_list() == ["negative", "positive"]
    assert curator.run(HUMAN, protect_test=False).votes.filter(id="x").height == 3
