"""What the labels are worth: agreement among annotators, and each LLM against the humans."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np
import polars as pl

from mavuno.label.assignment import PEOPLE
from mavuno.label.corpus import Corpus
from mavuno.label.summary import (
    Agreement,
    AltTest,
    LlmAgreement,
    LlmEvidence,
    PairAgreement,
)
from mavuno.runtime.stage import Context
from mavuno.stats.agreement import cohen_kappa, fleiss_kappa, interval_alpha, nominal_alpha
from mavuno.stats.alt_test import alt_test
from mavuno.stats.bootstrap import Bootstrap, estimate
from mavuno.stats.estimate import Estimate
from mavuno.tasks import Task
from mavuno.votes.merge import TIE

_MOST_PAIRED_ANNOTATORS = 30
_MOST_PAIRS = 15
_MOST_LLMS = 12
_MOST_CLASSES_SHOWN = 30


@dataclass(frozen=True)
class LabelQuality:
    context: Context
    corpus: Corpus
    rows: pl.DataFrame  # placed in their splits
    votes: pl.DataFrame  # rulings marked; a null value is an abstention
    labels: pl.DataFrame  # every merged label, ties included
    assigned: pl.DataFrame
    scopes: Mapping[str, pl.Expr]

    def _votes(self, task: Task, kind: str) -> pl.DataFrame:
        """One vote for each annotator and row. Someone who contradicted themself is left out."""
        own = self.votes.filter(task=task.name, kind=kind).drop_nulls("value")
        distinct = own.select("id", "annotator", "value").unique()
        return distinct.filter(pl.len().over("id", "annotator") == 1).sort("id", "annotator")

    def among_annotators(self, task: Task) -> list[Agreement]:
        """Among the humans or, where there are none, the voters of unstated origin."""
        votes = self._votes(task, "human")
        votes = votes if votes.height else self._votes(task, "unstated")
        shared = votes.filter(pl.len().over("id") > 1).with_columns(item=pl.col("id").rle_id())
        if shared.is_empty():
            return []
        if task.type != "multi":
            return [_agreement(shared.with_columns(code=_codes(shared["value"], task)), task)]
        chosen = task.classes(shared["value"])
        return [
            _agreement(shared.with_columns(code=chosen.list.contains(label).cast(int)), task, label)
            for label in task.labels[:_MOST_CLASSES_SHOWN]
        ]

    def of_llms(self, task: Task) -> list[LlmEvidence]:
        machines = self._votes(task, "llm")
        if machines.is_empty():
            return []
        truth = self.labels.filter(pl.col("origin").is_in(PEOPLE), task=task.name)
        settled = truth.filter(pl.col("method") != TIE).select("id", truth="value")
        described = self.corpus.details(settled["id"], "language_group").join(settled, on="id")
        humans = self._votes(task, "human")
        evidence = []
        for name in machines["annotator"].unique().sort().head(_MOST_LLMS):
            own = machines.filter(annotator=name).select("id", llm="value")
            evidence.append(
                LlmEvidence(
                    name=name,
                    against_humans=_by_language(described.join(own, on="id").sort("id"), task),
                    alt_test=_alt_test(humans.join(own, on="id"), task, self.context),
                )
            )
        return evidence


def _codes(values: pl.Series, task: Task) -> pl.Series:
    if task.type == "continuous":
        return values.cast(pl.Float64)
    if task.type == "multi":  # each set of labels is one class
        return values.rank("dense").cast(pl.Int64) - 1
    return values.cast(pl.Enum(task.labels)).to_physical().cast(pl.Int64)


def _paired_codes(one: pl.Series, other: pl.Series, task: Task) -> list[np.ndarray]:
    return np.split(_codes(pl.concat([one, other.rename(one.name)]), task).to_numpy(), 2)


def _pair_alpha(first: np.ndarray, second: np.ndarray) -> Estimate:
    return interval_alpha(np.tile(np.arange(len(first)), 2), np.concatenate([first, second]))


def _agreement(votes: pl.DataFrame, task: Task, label: str | None = None) -> Agreement:
    items, codes = votes["item"].to_numpy(), votes["code"].to_numpy()
    scores = task.type == "continuous"
    return Agreement(
        label=label,
        rows=votes["item"].n_unique(),
        alpha=interval_alpha(items, codes) if scores else nominal_alpha(items, codes),
        fleiss=None if scores else fleiss_kappa(items, codes),
        pairs=_pairs(votes, task),
    )


def _pairs(votes: pl.DataFrame, task: Task) -> list[PairAgreement]:
    """The pairs of annotators who share most rows."""
    busiest = votes.group_by("annotator").len().sort("len", "annotator", descending=True)
    own = {
        name: votes.filter(annotator=name).select("item", "code")
        for name in sorted(busiest["annotator"].head(_MOST_PAIRED_ANNOTATORS))
    }
    shared = {
        (one, other): own[one].join(own[other], "item", "semi").height
        for one, other in combinations(own, 2)
    }
    pairs = []
    for one, other in sorted(filter(shared.get, shared), key=lambda p: -shared[p])[:_MOST_PAIRS]:
        both = own[one].join(own[other], on="item", maintain_order="left")
        first, second = both["code"].to_numpy(), both["code_right"].to_numpy()
        pair = PairAgreement(first=one, second=other, rows=both.height)
        if task.type == "continuous":
            pair.alpha = _pair_alpha(first, second)
        else:
            pair.kappa = cohen_kappa(first, second)
        if task.type == "single" and (k := len(task.labels)) <= _MOST_CLASSES_SHOWN:
            pair.confusion = np.bincount(first * k + second, minlength=k * k).reshape(k, k).tolist()
        pairs.append(pair)
    return pairs


def _by_language(compared: pl.DataFrame, task: Task) -> list[LlmAgreement]:
    groups = compared["language_group"].drop_nulls().unique().sort()
    parts = {"all": compared, **{group: compared.filter(language_group=group) for group in groups}}
    found = []
    for group, part in parts.items() if compared.height else ():
        truth, llm = _paired_codes(part["truth"], part["llm"], task)
        bootstrap = Bootstrap(np.arange(part.height))
        if task.type == "continuous":
            match, beyond = np.sqrt(bootstrap.means((truth - llm) ** 2)[0]), _pair_alpha(truth, llm)
        else:
            match, beyond = bootstrap.means(truth == llm)[0], cohen_kappa(truth, llm)
        found.append(
            LlmAgreement(group=group, rows=part.height, match=estimate(match), beyond_chance=beyond)
        )
    return found


def _alt_test(votes: pl.DataFrame, task: Task, context: Context) -> AltTest | None:
    if votes.is_empty():
        return None
    items, humans = (votes[column].rank("dense").to_numpy() for column in ("id", "annotator"))
    own, llm = _paired_codes(votes["value"], votes["llm"], task)
    epsilon, scores = context.recipe.label.epsilon, task.type == "continuous"
    result = alt_test(items, humans, own, llm, epsilon, scores)
    return AltTest(**asdict(result)) if result else None
