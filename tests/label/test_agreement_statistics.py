import json
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from mavuno.label.report import sections
from mavuno.stats.agreement import cohen_kappa, fleiss_kappa, interval_alpha, nominal_alpha
from mavuno.stats.alt_test import alt_test

CLASSES = ["negative", "neutral", "positive"]


def noisy(truth, accuracy, rng):
    return np.where(rng.random(truth.shape) < accuracy, truth, rng.integers(3, size=truth.shape))


def alpha_by_definition(items, values, distance):
    units = [values[items == item] for item in set(items) if (items == item).sum() > 1]
    pooled = np.concatenate(units)
    within = sum(distance(*p) / (len(u) - 1) for u in units for p in permutations(u, 2))
    return 1 - (len(pooled) - 1) * within / sum(distance(*p) for p in permutations(pooled, 2))


def test_coefficients_match_independent_implementations():
    inter_rater = pytest.importorskip("statsmodels.stats.inter_rater")
    rng = np.random.default_rng(0)
    grid = noisy(np.repeat(rng.integers(3, size=(50, 1)), 3, axis=1), 0.7, rng)
    items, votes = np.repeat(np.arange(50), 3), grid.ravel()
    assert cohen_kappa(*grid.T[:2]).value == pytest.approx(cohen_kappa_score(*grid.T[:2]))
    table = inter_rater.aggregate_raters(grid)[0]
    assert fleiss_kappa(items, votes).value == pytest.approx(inter_rater.fleiss_kappa(table))
    kept = rng.random(150) < 0.7
    items, votes = items[kept], votes[kept]
    nominal = alpha_by_definition(items, votes, lambda a, b: a != b)
    assert nominal_alpha(items, votes).value == pytest.approx(nominal)
    interval = alpha_by_definition(items, votes, lambda a, b: (a - b) ** 2)
    assert interval_alpha(items, votes.astype(float)).value == pytest.approx(interval)


def test_kappa_intervals_cover_the_true_value():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        truth = rng.integers(3, size=120)
        kappa = cohen_kappa(noisy(truth, 0.8, rng), noisy(truth, 0.8, rng))
        covered += kappa.low <= 0.64 <= kappa.high
    assert 180 <= covered < 200


def test_agreement_is_undefined_when_every_vote_is_the_same():
    same = np.zeros(10, int)
    assert cohen_kappa(same, same).reason == "every vote is the same"
    assert nominal_alpha(np.arange(10), same).value is None


def test_kinyarwanda_kappa(reference_data):
    votes = pl.read_csv(reference_data / "votes" / "afrisenti-kinyarwanda.csv", infer_schema=False)
    pair = votes["label_1", "label_2"].drop_nulls().to_numpy()
    codes = np.unique(pair, return_inverse=True)[1].reshape(pair.shape)
    assert cohen_kappa(*codes.T).value == pytest.approx(0.3211, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "epsilon", "published"),
    [
        ("framing", 0.15, [(1.0, 0.92), (0.5, 0.8), (0.25, 0.8)]),
        ("cebab_stars", 0.1, [(0.9, 0.9), (0.6, 0.85), (0.5, 0.83)]),
    ],
)
def test_alt_test_gives_its_authors_values(reference_data, name, epsilon, published):
    humans, llms = (
        json.loads((reference_data / "votes" / f"{name}-{kind}.json").read_bytes())
        for kind in ("human", "llm")
    )
    ids, names, votes = zip(*[(i, h, v) for h in humans for i, v in humans[h].items()], strict=True)
    items, people = (np.unique(column, return_inverse=True)[1] for column in (ids, names))
    for model, expected in zip(["gpt-4o", "llama-31", "mistral-v03"], published, strict=True):
        codes = np.unique([*votes, *map(llms[model].get, ids)], return_inverse=True)[1]
        result = alt_test(items, people, *np.split(codes, 2), epsilon, name == "cebab_stars")
        assert (result.winning_rate, round(result.advantage, 2)) == expected


def test_the_report_shows_an_llm_failing_on_sheng_and_the_card_names_nobody(desk):
    desk.content["tasks"]["sentiment"]["random_sample"] = True
    for id in range(300):
        sheng = id % 4 == 0
        desk.add(id, language_group="Sheng" if sheng else "English")
        desk.vote(id, "gpt", "neutral" if sheng else CLASSES[id % 3], "llm")
        for name in ("amina", "baraka") if id < 120 else ():
            desk.vote(id, name, CLASSES[id % 3])
    summary = desk.run()
    (agreement,), (llm,) = summary.reports[0].agreement, summary.reports[0].llms
    assert agreement.pairs[0].confusion == (40 * np.eye(3)).tolist()
    matches = {each.group: round(each.match.value, 2) for each in llm.against_humans}
    assert matches == {"all": 0.83, "English": 1.0, "Sheng": 0.33}
    coding = desk.table("coding")
    assert (coding["random"].sum(), coding["machine"].list.get(1).mean()) == (120, 0.5)
    assert llm.alt_test.winning_rate == 0
    assert "amina" in str(sections(summary, public=False))
    assert "amina" not in str(sections(summary, public=True))


def test_one_human_is_too_few_and_an_unknown_sample_corrects_nothing(desk):
    for id in range(80):
        desk.add(id, CLASSES[id % 3] if id < 40 else None)
        desk.vote(id, "gpt", "neutral", "llm")
    card = str(sections(desk.run(), public=True))
    assert "too few humans" in card and not desk.table("coding")["random"].any()
