import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mavuno import merge_votes
from mavuno.errors import InputError
from mavuno.label.report import sections
from mavuno.tasks import Task
from mavuno.votes.merge import merge_task
from mavuno.votes.values import canonical_votes

COLUMNS = ["id", "annotator", "kind", "label"]


def merged(rows, **options):
    return merge_votes(pd.DataFrame(rows, columns=COLUMNS), **options).set_index("id")


def simulated(accuracies, kind, truth, seed=0):
    rng = np.random.default_rng(seed)
    return [
        (id, f"{kind}{voter}", kind, label if rng.random() < accuracy else int(rng.integers(3)))
        for id, label in enumerate(truth)
        for voter, accuracy in enumerate(accuracies)
    ]


@pytest.mark.parametrize("method", ["skill", "majority"])
def test_the_adjudicator_wins_then_humans_then_llms(method):
    rows = [
        *[("ruled", name, "human", "sad") for name in "ab"],
        ("ruled", "lead", "human", "angry"),
        ("human", "a", "human", "sad"),
        *[("human", name, "llm", "angry") for name in "xyz"],
        ("llm", "x", "llm", "happy"),
        ("llm", "a", "human", None),
    ]
    labels = merged(rows, method=method, adjudicators=["lead"])["label"]
    assert labels.to_dict() == {"ruled": "angry", "human": "sad", "llm": "happy"}


def test_a_tie_that_nothing_tells_apart_has_no_label():
    result = merged([(1, "a", "human", "sad"), (1, "b", "human", "angry")])
    assert result["label"].isna().all() and result["confidence"].tolist() == [0.5]


def test_two_of_three_win_on_a_single_item():
    rows = [(1, "a", "human", 2), (1, "b", "human", 5), (1, "c", "human", 5)]
    assert merged(rows)["label"].tolist() == [5]


@given(
    st.lists(
        st.tuples(
            st.integers(0, 4),
            st.sampled_from("abcd"),
            st.sampled_from(["human", "llm"]),
            st.sampled_from("xyz"),
        ),
        max_size=25,
    ),
    st.randoms(),
)
def test_row_order_changes_nothing_and_a_human_label_is_a_human_vote(rows, rng):
    result = merged(rows).sort_index()
    pd.testing.assert_frame_equal(result, merged(rng.sample(rows, len(rows))).sort_index())
    assert result["confidence"].between(0, 1).all()
    for id, label in result["label"].dropna().items():
        own = [row for row in rows if row[0] == id]
        assert label in [row[3] for row in [r for r in own if r[2] == "human"] or own]


def test_skill_finds_the_careful_annotators():
    truth = np.random.default_rng(1).integers(3, size=400).tolist()
    rows = simulated([0.9, 0.9, 0, 0, 0], "human", truth)
    assert (merged(rows)["label"] == truth).mean() > 0.88
    assert (merged(rows, method="majority")["label"] == truth).mean() < 0.75


def test_an_llm_that_agrees_with_humans_outweighs_two_that_share_their_mistakes():
    truth = np.random.default_rng(1).integers(3, size=400).tolist()
    weak = simulated([0.3], "llm", truth, seed=2)
    rows = [
        *simulated([1], "human", truth[:100]),
        *[(id, "good", kind, label) for id, _, kind, label in simulated([0.9], "llm", truth)],
        *weak,
        *[(id, "copy", kind, label) for id, _, kind, label in weak],
    ]
    assert (merged(rows)["label"] == truth)[100:].mean() > 0.88


def test_spellings_of_one_id_voter_or_label_are_one():
    rows = [(7, "a", "human", "Sad "), ("7", "b", "Human", "sad"), (7.0, "c", "human", "angry")]
    rows += [(8, "a", "human", "angry"), (8, "Lead", "human", "sad"), (9, "a", "human", " ")]
    labels = merged(rows, method="majority", adjudicators="lead")["label"]
    assert labels.fillna("").tolist() == ["sad", "sad", ""]


def test_integers_stay_integers_and_fractions_are_averaged():
    rows = [(2**60 + 1, 1, "human", 4), (2**60 + 1, 2, "human", 5), (2**60, 1, "human", 3)]
    labels = merged(rows, adjudicators=[2])["label"]
    assert labels.to_dict() == {2**60 + 1: 5, 2**60: 3} and labels.dtype == np.int64
    rows = [
        (1, "a", "human", 0.2),
        (1, "b", "human", 0.4),
        (1, "x", "llm", 1),
        (2, "x", "llm", None),
    ]
    assert merged(rows)["label"].fillna(-1).tolist() == [0.3, -1]


@pytest.mark.parametrize("task", [{"labels": [0, 1, 2]}, {"range": [0, 2]}])
def test_no_test_label_shapes_a_training_label(desk, task):
    desk.content["tasks"] = {"sentiment": task}
    truth = np.random.default_rng(1).integers(3, size=150).tolist()
    for id in range(150):
        desk.add(id, official_split="test" if id < 70 else "train")
    humans, llms = simulated([0.7] * 3, "human", truth[:100]), simulated([0.6] * 3, "llm", truth, 1)
    seen = []
    for shift in (0, 1):
        desk.votes.clear()
        for id, voter, kind, label in humans + llms:
            desk.vote(id, voter, (label + shift * (id < 70 and voter == "human0")) % 3, kind)
        summary = desk.run()
        seen.append(desk.table("labels").filter(pl.col("id").cast(int) >= 70).rows())
    assert seen[0] == seen[1] and len(seen[0]) > 70
    assert summary.reports[0].agreement[0].rows == 100


@pytest.mark.parametrize("synthetic", [True, False])
def test_the_humans_of_a_synthetic_source_are_called_stand_ins(desk, synthetic):
    desk.content["sources"][0]["synthetic"] = synthetic
    desk.add(1, "positive")
    assert ("stand-ins" in str(sections(desk.run(), public=True)[0])) == synthetic


def test_bad_votes_are_named():
    with pytest.raises(InputError, match="Did you mean 'human'"):
        merged([(1, "a", "humans", "sad")])
    with pytest.raises(InputError, match="no column 'kind'"):
        merge_votes(pd.DataFrame({"id": [1], "annotator": ["a"], "label": ["x"]}))


def stored(rows):
    return pl.DataFrame(rows, ["id", "annotator", "kind", "value"], orient="row")


def test_sets_are_merged_label_by_label():
    task = Task(name="t", type="multi", labels=["fare", "safety"])
    sets = ['["fare"]', '["fare", "safety"]', '["safety"]']
    rows = [("1", name, "human", value) for name, value in zip("abc", sets, strict=True)]
    rows += [("2", "a", "human", "[]"), ("2", "b", "human", '["fare"]')]
    result = merge_task(stored(rows), task, "majority")
    assert result["value", "method"].rows() == [(sets[1], "majority"), (None, "tie")]


def test_scores_are_the_humans_mean_or_lean_to_the_closer_llm():
    rows = [("0", "a", "human", "0.2"), ("0", "b", "human", "0.4")]
    for id in map(str, range(20)):
        rows += [(id, "near", "llm", "0.3"), (id, "far", "llm", "0.9")]
        rows += [(id, "a", "human", "0.3")] if id not in "09" else []
    result = merge_task(stored(rows), (Task(name="t", range=(0, 1))), "skill")
    values = dict(result["id", "value"].rows())
    assert values["0"] == "0.3" and float(values["9"]) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    ("task", "typed", "meant"),
    [
        ({"preset": "emotion"}, ["Angry", " ANGER\u00a0", "hasira", "N/A"], ["anger"] * 3),
        ({}, ["Fare", "fare ", "Fare", "1.0", "1"], ["Fare"] * 3 + ["1"] * 2),
        (
            {"labels": ["NA", True], "aliases": {"skip": None}},
            ["na", "TRUE", "skip"],
            ["NA", "true"],
        ),
        ({"columns": ["joy", "fear"]}, ["['Fear', 'joy']", "none"], ['["joy", "fear"]', "[]"]),
        ({"range": [0, 1]}, ["0,5", "1", "33.33", "nan", "inf"], ["0.5", "1.0"]),
        ({"type": "continuous"}, ["1,234", "0,234", "1e999"], ["0.234"]),
    ],
)
def test_votes_as_people_type_them(task, typed, meant):
    votes = stored([("1", "a", "human", value) for value in typed]).with_columns(task=pl.lit("t"))
    assert canonical_votes(votes, {"t": Task(**task)})["value"].to_list() == meant
