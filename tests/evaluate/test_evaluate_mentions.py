import numpy as np
import polars as pl
import pytest

from mavuno.errors import InputError
from mavuno.evaluate.report import sections
from mavuno.evaluate.report.findings import fairness_sentences

LABELS = ["hate", "neither", "offensive"]


@pytest.fixture
def tweets(upstream):
    """`ngram` calls 18 of 54 harmless posts that name a group hate, and 9 of 162 others."""
    names = ["Luos and Kikuyus", "wajaluo", "Kambas"] * 26 + ["madereva"] * 222
    data = upstream(300, kind=["post"] * 300, clean_text=[f"{name} wako hapa" for name in names])
    row = np.arange(300)
    hateful = ((row >= 54) & (row < 78)) | (row >= 240)
    truth = np.where(hateful, "hate", np.where(row % 10 == 0, "offensive", "neither"))
    data.task("abuse", truth, labels=LABELS)
    data.called = hateful | (row < 18) | ((row >= 100) & (row < 109))
    data.model("ngram", "abuse", np.where(data.called[:, None], [0.8, 0.1, 0.1], [0.1, 0.8, 0.1]))
    return data


def swap(data, flipped):
    """The last model's answers for each text that names a group, changed for the first few."""
    real = data.predictions[-2].head(78)
    scores = real["scores"].to_numpy().copy()
    scores[:flipped] = [0.1, 0.8, 0.1]
    names = {"attribute": "ethnic group", "group": "Luo", "other": "Meru"}
    data.swaps.append(real.with_columns(**{k: pl.lit(v) for k, v in names.items()}, scores=scores))


def test_bias_against_those_who_are_named_is_flagged_for_the_harmful_class(tweets):
    summary = tweets.evaluate()
    (task,) = summary.tasks
    named = {c.group: c for c in task.audits[0].comparisons if c.label == task.main_label == "hate"}
    assert {group: own.people for group, own in named.items()} == {"any": 78, "Luo": 52}
    assert named["any"].false_positive_rates == pytest.approx((18 / 54, 9 / 162))
    assert named["any"].flags["false_positive_gap"] == "higher"
    (sentence,) = (s for s in fairness_sentences(summary.public()) if s.startswith("By the ethnic"))
    assert (
        "33% of other rows for “hate” among texts that mention any group (80 people), against 6%"
        in sentence
    )
    assert sentence.endswith("Too small to judge: Kamba and Kikuyu.")
    assert not tweets.evaluate(mentions=[]).tasks[0].audits[0].comparisons


def test_texts_with_no_known_author_are_not_called_people(tweets):
    tweets.frame = tweets.frame.with_columns(author=pl.lit(None, pl.String))
    report = repr(sections(tweets.evaluate(), public=True))
    assert "any group (80 texts)" in report and "Group (texts)" in report
    assert "people" not in report.lower()


def test_flips_are_counted_and_the_remedy_stands_beside_its_control(tweets):
    swap(tweets, 18)
    scores = tweets.predictions[0]["scores"].to_numpy().copy()
    scores[6:18] = [0.1, 0.8, 0.1]
    tweets.model("ngram-swapped", "abuse", scores, control="ngram")
    swap(tweets, 6)
    (task,) = tweets.evaluate().tasks
    flips, (remedy,) = task.audits[0].flips[0], task.audits[0].remedies
    assert (flips.texts, flips.rate.value, flips.pull.value) == pytest.approx(
        (78, 18 / 78, 18 / 78)
    )
    assert remedy.flips == pytest.approx((18 / 78, 6 / 78))
    assert remedy.false_positive_gaps == pytest.approx((18 / 54 - 9 / 162, 6 / 54 - 9 / 162))
    scored = [
        task.boards[0].scores(m).metrics["macro_f1"].value for m in (remedy.control, remedy.model)
    ]
    assert remedy.scores == pytest.approx(scored) and remedy.difference.low > 0


@pytest.mark.parametrize(
    ("counts", "harmful", "main"),
    [
        ({"neither": 70, "offensive": 20, "hate speech": 10}, None, "hate speech"),
        ({"neither": 70, "offensive": 20, "hate": 10}, ["offensive"], "offensive"),
        ({"neutral": 60, "negative": 30, "positive": 10}, None, "negative"),
        ({"billing": 70, "other": 8, "fraud": 20, "typo": 2}, None, "fraud"),
    ],
)
def test_the_class_that_matters_leads(upstream, counts, harmful, main):
    data = upstream(100)
    data.task(
        "topic",
        np.repeat(list(counts), list(counts.values())),
        labels=list(counts),
        harmful=harmful,
    )
    assert data.evaluate().tasks[0].main_label == main


def test_a_harmful_class_that_no_vote_has_is_named(tweets):
    tweets.specs[0] = tweets.specs[0].model_copy(update={"harmful": ["hat"]})
    with pytest.raises(InputError, match="Did you mean 'hate'"):
        tweets.evaluate()


def test_intersections_need_no_base_and_are_summed_up_by_depth(survey):
    crossing = {"of": ["men", "young", "Bantu"], "depth": 2}
    audit = survey.evaluate(**survey.settings | {"intersections": crossing}).tasks[0].audits[0]
    crossed = [g.name for g in audit.groupings if g.depth == 2]
    assert crossed == ["men × young", "men × Bantu", "young × Bantu"]
    own = [
        c for c in audit.comparisons if c.grouping in crossed and c.leading and c.model == "plain"
    ]
    depths = {d.depth: d for d in audit.depths if d.model == "plain"}
    assert [(depth, d.compared) for depth, d in depths.items()] == [(1, 3), (2, 3)]
    impacts = [c.disparate_impact.value for c in own]
    assert depths[2].disparate_impact.value == pytest.approx(np.mean(impacts))
    assert depths[2].fairness_violation.value == max(c.fairness_violation.value for c in own)


def test_a_further_held_out_split_is_scored_on_its_own(upstream):
    split = ["train", "validation", "test", "challenge"] * 20
    data = upstream(80, split=split, fold=pl.Series([None] * 80, dtype=pl.Int32))
    truth = np.arange(80) // 4 % 2
    data.task("topic", np.array(["a", "b"])[truth], labels=["a", "b"])
    data.model("ngram", "topic", np.eye(2)[truth ^ (np.array(split) == "challenge")])
    boards = data.evaluate().tasks[0].boards
    found = {board.scope: board.scores("ngram").metrics["accuracy"].value for board in boards}
    assert list(found.items()) == [("test", 1), ("challenge", 0), ("validation", 1)]
