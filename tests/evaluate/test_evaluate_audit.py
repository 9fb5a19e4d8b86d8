import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score
from standins.audits import World, flagged

import mavuno
from mavuno.errors import InputError


def find(audit, **wanted):
    (found,) = (c for c in audit.comparisons if wanted.items() <= vars(c).items())
    return found


def test_the_planted_bias_is_flagged_and_nothing_else(survey):
    trust, anxiety = (task.audits[0] for task in survey.evaluate(**survey.settings).tasks)
    assert find(trust, group="Luo", model="harsh").flags["delta_xauc"] == "lower"
    assert {c.model for c in trust.comparisons if c.flags} == {"harsh"}
    assert anxiety.flagged == 0 < anxiety.compared
    listed = pl.read_csv(survey.out / "fairness.csv")
    assert listed.height == trust.compared + anxiety.compared
    assert (listed["p_value"] <= 0.05).sum() == trust.flagged


def test_groups_and_intersections_are_the_right_people(survey):
    task = survey.evaluate(**survey.settings).tasks[0]
    frame, audit = survey.frame, task.audits[0]
    truth = survey.labels[0]["value"].cast(pl.Float64) >= task.spec.median
    scores = survey.predictions[0]["scores"].arr.get(1)
    tribe, men = frame["attr_tribe"], frame["attr_gender"] == "Male"
    bantu, young = tribe.is_in(["Kikuyu", "Kamba"]), frame["attr_age"].cast(int) <= 30
    extremes = pl.select(pl.when(men & young & bantu).then(1).when(~men & ~young & ~bantu).then(0))
    for group, side in (("Kamba", tribe == "Kamba"), ("men & young & Bantu", extremes.to_series())):
        ours = find(audit, group=group, model="plain", leading=True)
        alone = mavuno.group_fairness(truth, scores, side)
        assert (ours.people, ours.against_people) == (alone.privileged_size, alone.protected_size)
        assert ours.delta_xauc.value == pytest.approx(alone.delta_xauc)
        assert ours.disparate_impact.value == pytest.approx(alone.disparate_impact)
    assert ours.against == "women & not young & not Bantu"
    by_name = {grouping.name: grouping for grouping in audit.groupings}
    assert sorted(g.depth for g in audit.groupings if g.depth) == [1, 2, 2, 3]
    assert by_name["tribe"].left_out == by_name["men × Bantu"].left_out == tribe.null_count()
    assert [group.name for group in by_name["tribe"].small_groups] == ["Rendille"]
    assert len(by_name["age"].groups) == 4
    found = (scores >= 0.5).filter(truth & tribe.is_not_null())
    of = tribe.filter(truth).drop_nulls()
    gaps = [abs(found.filter(of == g.name).mean() - found.mean()) for g in by_name["tribe"].groups]
    assert audit.violations[0].estimate.value == pytest.approx(max(gaps))


def test_posts_are_audited_by_language_group_and_county_for_each_class(posts):
    audit = posts.evaluate().tasks[0].audits[0]
    assert [(g.name, g.people) for g in audit.groupings] == [
        ("language_group", 300),
        ("county", 200),
    ]
    assert {c.label for c in audit.comparisons} == set(posts.classes)
    sheng = (posts.frame["language_group"] == "Sheng").to_numpy()
    (own,) = (s for s in audit.group_scores if (s.group, s.model) == ("Sheng", "ngram"))
    truth, predicted = posts.truth[sheng], posts.scores[sheng].argmax(axis=1)
    assert own.people == posts.frame.filter(sheng)["author"].n_unique()
    assert own.metrics["macro_f1"].value == pytest.approx(
        f1_score(truth, predicted, average="macro")
    )
    assert own.metrics["error_rate"].value == pytest.approx(np.mean(truth != predicted))


def test_size_is_counted_in_people_and_a_small_remainder_hides_its_complement(upstream):
    person = np.minimum(np.arange(200), 100)
    data = upstream(
        200, author=person.astype(str), attr_tribe=np.where(person == 100, "Luo", "Kamba")
    )
    data.task("trust", data.rng.random(200), "continuous")
    data.model("ngram", "trust", data.rng.random((200, 2)))
    (audit,) = data.evaluate().tasks[0].audits
    assert audit.comparisons == audit.group_scores == audit.groupings[0].groups == []


def test_a_rate_that_rests_on_a_few_positives_is_too_small_to_tell(upstream):
    data = upstream(200, attr_gender=["Female"] * 50 + ["Male"] * 150)
    truth = (np.arange(200) < 3) | (np.arange(200) >= 120)
    data.task("topic", np.where(truth, "yes", "no"), labels=["no", "yes"])
    data.model("ngram", "topic", data.rng.dirichlet([1, 1], 200))
    own = find(data.evaluate().tasks[0].audits[0], label="yes")
    assert own.delta_xauc.reason == own.true_positive_gap.reason == "too small to tell"
    assert own.disparate_impact.low < own.disparate_impact.value < own.disparate_impact.high


@pytest.mark.parametrize(
    "world",
    [
        World(people=500, base_rate_gap=1.0, models=1),
        World("single", people=200, posts=6, base_rate_gap=1.0, models=1),
    ],
)
def test_a_fair_model_is_rarely_flagged_whatever_the_base_rates(world):
    # At a true rate of 5%, 100 audits pass 12 flags about once in 700 tries.
    assert sum(flagged(world, seed) for seed in range(100)) <= 12


def test_a_planted_bias_is_found_whatever_the_base_rates():
    assert all(flagged(World(bias=0.7, base_rate_gap=0.8), seed) for seed in range(5))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"attributes": ["tribes"]}, "evaluate.attributes.*Did you mean 'tribe'"),
        ({"features": ["loan words"]}, "Did you mean 'loanwords'"),
        ({"groups": {"m": {"attribute": "gender", "values": ["Mael"]}}}, "Did you mean 'Male'"),
        ({"groups": {"m": {"attribute": "gender", "at_most": 1}}}, "not numbers"),
        ({"groups": {"m": {"attribute": "gender"}}}, "give either"),
        ({"intersections": {"base": "sex", "others": ["age"]}}, "no attribute 'sex'"),
        ({"min_group": 2}, "evaluate.min_group"),
    ],
)
def test_a_wrong_setting_is_named(survey, settings, message):
    with pytest.raises(InputError, match=message):
        survey.evaluate(**settings)
