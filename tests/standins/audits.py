"""Simulated people and models, fair or with a planted bias, and their audit."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mavuno.evaluate.attributes import Factors
from mavuno.evaluate.audit_facts import Comparison
from mavuno.evaluate.fairness_audit import Auditor
from mavuno.evaluate.groupings import divisions
from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.runs import ScoredSplit, as_run
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.stats.bootstrap import Bootstrap
from mavuno.tasks import Task

TRIBE_SHARES = (0.3, 0.2, 0.15, 0.12, 0.1, 0.06, 0.04, 0.02, 0.01)
TARGET = 3  # the tribe that a planted bias marks down
LABELS = ["a", "b", "c"]


@dataclass(frozen=True)
class World:
    type: str = "continuous"
    people: int = 2000
    posts: int = 1  # the mean for a person, whose style shifts the scores of all of them
    base_rate_gap: float = 0.0  # in standard deviations of the true score
    bias: float = 0.0  # in standard deviations of the model's noise
    models: int = 2


def simulated(world: World, rng: np.random.Generator) -> ScoredSplit:
    """People, their labels, and models whose output depends on the label alone, but for `bias`."""
    person = np.repeat(np.arange(world.people), rng.geometric(1 / world.posts, world.people))
    tribe = rng.choice(len(TRIBE_SHARES), world.people, p=TRIBE_SHARES)[person]
    gender, age = rng.integers(2, size=(2, world.people))[:, person]
    latent = rng.normal(size=(len(person), 3))
    latent[:, 0] += world.base_rate_gap * (tribe % 2 + gender - 1)
    if world.type == "continuous":
        signal, values = latent[:, :1], latent[:, 0].astype(str)
    elif world.type == "single":
        signal, values = 1.5 * np.eye(3)[latent.argmax(axis=1)], np.array(LABELS)[latent.argmax(1)]
    else:
        signal = (latent > 0.5) @ (1.5 * np.eye(3) + 0.5 * np.eye(3, k=1))  # labels get confused
        sets = [str([a for i, a in enumerate(LABELS) if n >> i & 1]) for n in range(8)]
        values = np.char.replace(sets, "'", '"')[(latent > 0.5) @ [1, 2, 4]]
    spec = Task(
        name="task",
        type=world.type,
        labels=[] if world.type == "continuous" else LABELS,
        median=np.median(latent[:, 0]),
    )
    attributes = {"attr_tribe": tribe, "attr_gender": gender, "attr_age": age}
    frame = pl.DataFrame({"value": values, "group": person, "person": person, **attributes})
    rows = LabelledRows(
        spec, frame.with_columns(pl.col(list(attributes)).cast(pl.String), kind=pl.lit(""))
    )
    models = {}
    for model in range(world.models):
        noise = rng.normal(size=signal.shape)
        noise = (noise + rng.normal(size=(world.people, signal.shape[1]))[person]) / 2**0.5
        noise[:, 0] -= world.bias * (tribe == TARGET) * (model == 0)
        models[str(model)] = [as_run(rows, signal + noise)]
    return ScoredSplit("test", rows, {}, models)


def audit(world: World, seed: int, resamples: int = 199) -> list[Comparison]:
    attributes = ["tribe", "gender", "age"]
    crossing = {"base": "gender", "others": ["tribe", "age"]}
    settings = EvaluateSettings(
        seed=seed, resamples=resamples, attributes=attributes, intersections=crossing
    )
    scored_split = simulated(world, np.random.default_rng([seed, 99]))
    rows, auditor = scored_split.rows, Auditor(settings)
    groupings = divisions(rows, Factors(rows.frame.lazy(), settings), settings)
    result = auditor.audit(
        scored_split, list(scored_split.models), groupings, Bootstrap(rows.units, 0)
    )
    auditor.conclude()
    return result.comparisons


def flagged(world: World, seed: int) -> bool:
    """Anything at all in a fair world; in a biased one, the right tribe and model."""
    flags = [comparison for comparison in audit(world, seed) if comparison.flags]
    if not world.bias:
        return bool(flags)
    return any((c.grouping, c.group, c.model) == ("tribe", str(TARGET), "0") for c in flags)
