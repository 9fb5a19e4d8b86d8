import numpy as np
import polars as pl

from mavuno.recipe.train import model_settings
from mavuno.runtime.schemas import PREDICTIONS
from mavuno.runtime.tables import conform
from mavuno.tasks import Task
from mavuno.text.mentions import mentions
from mavuno.train import swaps
from mavuno.train.examples import Examples
from mavuno.train.learner import Learner
from mavuno.train.model import Setup


def examples(*texts):
    made = Examples.of(list(texts), {"hate": np.arange(len(texts), dtype=float)[:, None]})
    return Examples(made.rows.with_columns(id=pl.format("row {}", "group")), made.targets)


def test_copies_keep_their_label_and_group_and_two_names_stay_two():
    found = swaps.with_swapped_copies(examples("habari", "Luos and Kikuyus", "wanawake"), seed=1)
    assert found.texts[:3].to_list() == ["habari", "Luos and Kikuyus", "wanawake"]
    assert found.texts.is_unique().all() and found.texts[-1] == "wanaume"
    assert (found.targets["hate"][:, 0] == found.groups).all()
    assert np.bincount(found.groups, found.rows["weight"]).round(9).tolist() == [1, 1, 1]
    copies = found.texts.filter(found.groups == 1)
    assert len(copies) == 4 and mentions(copies).height == 2 * len(copies)


def test_probes_are_set_apart_under_their_record_and_names():
    asked = examples("habari", "Women and men", "Luos wamekuja")
    probes = swaps.probes(asked)
    assert probes.texts.to_list().count("Men and women") == 2
    real, table = swaps.set_apart(conform(asked.joined(probes).rows, PREDICTIONS))
    assert real["id"].equals(asked.rows["id"])
    luo = table.with_columns(probes.texts).filter(group="Luo", id="row 2")
    assert luo.height == 3 and (luo["text"] == luo["other"] + "s wamekuja").all()


def test_texts_without_names_change_nothing():
    for plain in (examples("habari"), examples()):
        assert len(swaps.probes(plain)) == 0
        assert swaps.with_swapped_copies(plain, 0).texts.equals(plain.texts)
        assert swaps.set_apart(conform(plain.rows, PREDICTIONS))[1].is_empty()


def test_the_remedy_stops_a_name_from_deciding(tmp_path):
    rng, task = np.random.default_rng(0), Task(name="abuse", labels=["hate", "none"])
    hateful = rng.random(400) < 0.5
    names = np.where(rng.random(400) < np.where(hateful, 0.9, 0.1), "Luos", "Kambas")
    verbs = np.where(rng.random(400) < np.where(hateful, 0.8, 0.2), "waondoke", "karibuni")
    texts = [
        f"{name} {verb} neno{n}" for n, (name, verb) in enumerate(zip(names, verbs, strict=True))
    ]
    train = Examples.of(texts, {"abuse": np.eye(2)[1 - hateful]})
    asked, gaps = Examples.of(["Luos karibuni", "Kambas karibuni"]), []
    for name_swaps in (False, True):
        settings = model_settings({"model": "ngram", "name_swaps": name_swaps})
        model = Learner(settings, Setup([task], 0, tmp_path))
        model.fit(train, Examples.of([]))
        luo, kamba = model.predict(asked, {"abuse": np.ones(2, bool)})["abuse"][:, 0]
        gaps.append(luo - kamba)
    assert gaps[0] > 0.4 and gaps[1] < 0.5 * gaps[0]
