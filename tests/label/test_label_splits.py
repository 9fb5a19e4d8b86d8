import random
from collections import Counter

import polars as pl
import pytest

from mavuno.label.report import sections
from mavuno.runtime.blocks import Bullets

CLASSES = ["negative"] * 6 + ["neutral"] * 3 + ["positive"]
SPLITS = ("train", "validation", "test")


def messy_corpus(desk, seed, ids):
    """Shared authors and texts, with human, tied, LLM and missing labels."""
    rng = random.Random(seed)
    for id in ids:
        by = rng.choice(["human", "human", "llm", None])
        text = f"Dereva {rng.randrange(4 * max(ids))}"
        author = f"a{rng.randrange(max(ids))}"
        desk.add(id, by and rng.choice(CLASSES), by, author=author, clean_text=text)
        if by == "human" and rng.random() < 0.3:
            desk.vote(id, "baraka", rng.choice(CLASSES))


def outputs(desk):
    splits = desk.table("splits").drop("row", "group").sort("id")
    return splits.rows(), desk.table("labels").rows()


def assert_no_leak(desk):
    placed = desk.table("splits").join(desk.project.table("curate", "records"), on="id")
    for key in ("author", "clean_text"):
        for splits in placed.group_by(key).agg("split")["split"].to_list():
            released = set(splits) - {"withheld"}
            assert len(released) <= 1 or released == {"train", "unlabelled"}


@pytest.mark.parametrize("seed", range(3))
def test_splits_never_leak_move_or_depend_on_row_order(desk, seed):
    messy_corpus(desk, seed, range(300))
    desk.run()
    first = outputs(desk)
    assert_no_leak(desk)
    scored = desk.table("labels").join(
        desk.table("splits").filter(pl.col("split") != "train"), "id"
    )
    assert set(scored["origin"]) == {"human"} and "tie" not in scored["method"]
    withheld = desk.table("splits").filter(split="withheld")
    assert withheld["id"].to_list() == desk.table("decisions")["id"].to_list() != []

    desk.release("1.0.0")
    random.Random(0).shuffle(desk.records)
    random.Random(0).shuffle(desk.votes)
    desk.run()
    assert outputs(desk) == first

    before = desk.column("split")
    messy_corpus(desk, seed + 10, range(300, 400))
    desk.content["label"]["seed"] = 7
    desk.run()
    after, grown = desk.column("split"), outputs(desk)
    assert_no_leak(desk)
    assert all(after[id] in (split, "withheld") for id, split in before.items() if split in SPLITS)
    assert all(after[id] == "test" for id, split in before.items() if split == "test")
    desk.release("1.1.0")
    desk.run()
    assert outputs(desk) == grown


def test_classes_and_attributes_get_their_share(desk):
    rng = random.Random(1)
    for id in range(1000):
        desk.add(id, CLASSES[id % 10], attr_gender=rng.choice("FFM"))
    summary = desk.run()
    assert summary.reports[0].classes["test"] == {"negative": 120, "neutral": 60, "positive": 20}
    assert summary.splits.rows == {"train": 700, "validation": 100, "test": 200}
    assert summary.splits.attribute_gaps["gender"] < 0.01
    assert set(Counter(desk.column("fold").values()).values()) == {200}
    first = desk.column("split")
    desk.content["label"]["seed"] = 1
    desk.run()
    assert desk.column("split") != first


def test_a_bridging_post_leaves_test_alone_and_withholds_the_rest(desk):
    for id in range(40):
        desk.add(id, "negative", author=f"a{id}")
    desk.run()
    desk.release("1.0.0")
    by_split = {split: id for id, split in desk.column("split").items()}
    test, train = by_split["test"], by_split["train"]
    desk.add("new", author=f"a{test}", clean_text=f"Safari namba {train}")
    desk.run()
    splits = desk.column("split")
    assert (splits[test], splits[train], splits["new"]) == ("test", "withheld", "withheld")
    assert "released in another split" in desk.column("reason", "decisions")[train]


def test_an_author_stays_in_test_after_their_released_post_is_gone(desk):
    for id in range(40):
        desk.add(id, "negative", author=f"a{id}")
    desk.run()
    desk.release("1.0.0")
    tested = [id for id, split in desk.column("split").items() if split == "test"]
    desk.records = [record for record in desk.records if record["id"] not in tested]
    for id in tested:
        desk.add(f"new{id}", "neutral", author=f"a{id}")
    desk.run()
    assert {desk.column("split")[f"new{id}"] for id in tested} == {"test"}


def test_official_test_rows_stay_and_their_duplicates_go(desk):
    for id, split in enumerate(["train", "train", "validation", "test", "test"]):
        text = "Asante" if id in (0, 2, 3) else f"Pole {id}"
        desk.add(id, "positive", official_split=split, clean_text=text)
    summary = desk.run()
    assert list(desk.column("split").values()) == ["withheld", "train", "withheld", "test", "test"]
    assert summary.splits.folds == 0


def test_near_duplicates_in_two_splits_stop_the_run(desk, monkeypatch):
    monkeypatch.setattr(
        "mavuno.label.corpus.group_rows", lambda r: r.select(group="row").collect()["group"]
    )
    for number in range(30):
        desk.add(number, "positive", duplicate_group=0)
    assert "1 texts are in two splits" in desk.run().stops[0]


def test_a_retweet_joins_whoever_wrote_it(desk):
    for id in range(4):
        desk.add(id, author="a" if id < 3 else "b", is_retweet=id > 1)
    desk.run()
    assert list(desk.column("group").values()) == [0, 0, 0, 3]


def test_an_unlabelled_corpus_reserves_rows_outside_the_pool(desk):
    for id in range(200):
        desk.add(id)
    summary = desk.run()
    assert summary.splits.reserved == {"validation": 20, "test": 40}
    assert desk.table("splits").filter("in_pool")["reserved"].to_list() == [None] * 140
    desk.content["tasks"] = {}
    assert desk.run().splits.pool == 200


def test_a_tie_waits_outside_the_test_set_until_the_adjudicator_rules(desk):
    for id in range(50):
        desk.add(id, "negative")
        desk.vote(id, "baraka", "negative" if id % 2 else "neutral")
    report = desk.run().reports[0]
    assert (report.open_ties, report.test_tie_share) == (25, pytest.approx(0.5, abs=0.11))
    waiting = [id for id, group_split in desk.column("reserved").items() if group_split == "test"]
    assert len(waiting) == report.test_ties and all(int(id) % 2 == 0 for id in waiting)
    desk.release("1.0.0")
    desk.content["label"]["adjudicators"] = ["lead"]
    desk.vote(waiting[0], "lead", "positive")
    desk.run()
    assert desk.column("split")[waiting[0]] == "test"
    ruled = desk.table("labels").filter(id=waiting[0]).row(0)
    assert ruled[2:6] == ("positive", "human", "adjudicator", 1.0)


@pytest.mark.parametrize("by", ["llm", "unstated"])
def test_without_humans_the_test_set_says_what_it_holds(desk, by):
    for id in range(30):
        desk.add(id, CLASSES[id % 10], by)
    summary = desk.run()
    assert (summary.tasks[0].truth, summary.splits.rows["test"]) == (by, 6)
    labels, splits = sections(summary, public=True)
    assert "agreement with" in str(labels)
    assert "not checked" in next(b for b in splits.blocks if isinstance(b, Bullets)).items[0]


def test_a_giant_group_stays_in_train_and_rare_classes_are_reported(desk):
    for id in range(100):
        desk.add(id, "positive" if id == 99 else CLASSES[id % 9], author=f"a{max(id, 39)}")
    summary = desk.run()
    assert summary.splits.oversized_groups == [40]
    assert {desk.column("split")[str(id)] for id in range(40)} == {"train"}
    assert summary.splits.rows["test"] in range(18, 23)
    assert summary.reports[0].rare_classes == ["positive"]


def test_all_kinds_of_task_share_one_split(desk):
    desk.content["tasks"] = {"topics": {"type": "multi"}, "trust": {"type": "continuous"}}
    for id in range(100):
        desk.add(id)
        desk.vote(id, "amina", ["fare; Safety", "none", '["fare"]', "fare"][id % 4], task="topics")
        desk.vote(id, "survey", id / 100, "survey", task="trust")
    topics, trust = desk.run().tasks
    assert (topics.labels, trust.median, trust.truth) == (["fare", "Safety"], 0.495, "survey")
    tested = desk.table("labels").join(desk.table("splits").filter(split="test"), on="id")
    assert Counter(tested.filter(task="topics")["value"]) == pytest.approx(
        {'["fare", "Safety"]': 5, "[]": 5, '["fare"]': 10}, abs=1
    )


def test_a_label_outside_the_set_stops_the_run_with_its_rows(desk):
    desk.add("p1", "postive")
    desk.add("p2", " Hasi ")
    desk.add("p3", "call 0712345678")
    desk.add("p4", "great", by="llm")
    messages = [f.message for f in desk.run().findings if f.level == "stop"]
    assert "ids p1" in messages[1] and "Did you mean 'positive'?" in messages[1]
    assert len(messages) == 3 and "0712345678" not in messages[0]


def test_a_respondents_other_answers_go_out_beside_the_coded_one(desk):
    desk.content["sources"][0]["survey"] = {"questions": {"problem": "Q1", "praise": "Q2"}}
    desk.content["tasks"]["sentiment"]["question"] = "problem"
    for id in range(50):
        desk.add(f"a{id}", CLASSES[id % 10], author=f"r{id}", question="problem")
        desk.add(f"b{id}", author=f"r{id}", question="praise")
    assert desk.run().splits.rows == {"train": 35, "unlabelled": 35, "validation": 10, "test": 20}
    splits = desk.column("split")
    assert all(splits[f"b{n}"] in (splits[f"a{n}"], "unlabelled") for n in range(50))
    assert_no_leak(desk)

    desk.release("1.0.0")
    desk.content["tasks"]["tone"] = {"preset": "sentiment", "question": "praise"}
    for id in range(50):
        desk.vote(f"b{id}", "gpt", "neutral", "llm", task="tone")
        desk.vote(f"b{id % 2}", "amina", "neutral", task="tone")
    desk.run()
    assert all(desk.column("split")[id] == "test" for id in splits if splits[id] == "test")
    tested = desk.table("labels").join(desk.table("splits").filter(split="test"), on="id")
    assert set(tested["origin"]) == {"human"}


@pytest.mark.parametrize(("humans", "held_out"), [(60, 60), (180, 120), (300, 90)])
def test_scarce_human_labels_fill_validation_and_test_first(desk, humans, held_out):
    for id in range(400):
        desk.add(id, CLASSES[id % 10], "human" if id < humans else "llm")
    origins = desk.run().reports[0].origins
    assert origins["test"] == {"human": held_out * 2 / 3}
    assert origins["validation"] == {"human": held_out / 3}


def test_a_task_with_only_human_labels_keeps_its_training_rows(desk):
    desk.content["tasks"]["tone"] = {"preset": "sentiment"}
    for id in range(200):
        desk.add(id, CLASSES[id % 10], "human" if id < 30 else "llm")
        desk.vote(id % 30, "amina", "neutral", task="tone")
    assert desk.run().reports[1].origins["train"] == {"human": 21}


def test_folds_stay_across_versions_and_new_rows_fill_them_evenly(desk):
    def grow(ids):
        for id in ids:
            desk.add(id, ("positive", "negative")[id % 2])
        desk.run()
        return desk.column("fold")

    first = grow(range(23))
    desk.release("1.0.0")
    second = grow(range(23, 60))
    assert first.items() <= second.items()
    assert [list(second.values()).count(fold) for fold in range(5)] == [12] * 5
    desk.content["label"]["folds"] = 3
    assert {*grow(()).values()} == {0, 1, 2}
