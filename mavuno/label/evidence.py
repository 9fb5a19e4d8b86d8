"""What the labels are worth: agreement among annotators, and each LLM against the humans."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from mavuno.label import comparison
from mavuno.label.assignment import PEOPLE
from mavuno.label.coding import peoples_answers
from mavuno.label.comparison import MOST_CLASSES_SHOWN, codes, pair_alpha, paired
from mavuno.label.corpus import Corpus
from mavuno.label.summary import (
    Agreement,
    LlmEvidence,
    PairAgreement,
)
from mavuno.runtime.stage import Context
from mavuno.stats.agreement import cohen_kappa, fleiss_kappa, interval_alpha, nominal_alpha
from mavuno.tasks import Task, is_coded
from mavuno.votes.merge import fullest

_MOST_PAIRED_ANNOTATORS = 30
_MOST_PAIRS = 15
_MOST_LLMS = 12
_VOTER = ["id", "annotator"]


@dataclass(frozen=True)
class LabelQuality:
    context: Context
    corpus: Corpus
    rows: pl.DataFrame  # placed in their splits
    votes: pl.DataFrame  # rulings marked; a null value is an abstention
    labels: pl.DataFrame  # every merged label, ties included

    def _votes(self, task: Task, kind: str) -> pl.DataFrame:
        """One vote for each annotator and row. Someone who contradicted themself is left out."""
        own = fullest(self.votes.filter(task=task.name, kind=kind).drop_nulls("value"), *_VOTER)
        distinct = own.select(*_VOTER, "value", "codebook").unique([*_VOTER, "value"])
        return distinct.filter(pl.len().over(_VOTER) == 1).sort(_VOTER)

    def among_annotators(self, task: Task) -> list[Agreement]:
        """Among the humans or, where there are none, the voters of unstated origin."""
        votes = self._votes(task, "human")
        votes = votes if votes.height else self._votes(task, "unstated")
        parts: dict[str | None, pl.DataFrame] = {}
        if task.type != "multi":
            parts[None] = fullest(votes.with_columns(code=codes(votes["value"], task)), "id")
        for label in task.labels[:MOST_CLASSES_SHOWN] if task.type == "multi" else ():
            chosen = task.classes(votes["value"]).list.contains(label).cast(int)
            parts[label] = votes.with_columns(code=chosen).filter(
                is_coded(votes["codebook"], label)
            )
        return [
            _agreement(shared.with_columns(item=pl.col("id").rle_id()), task, label)
            for label, part in parts.items()
            if (shared := part.filter(pl.len().over("id") > 1)).height
        ]

    def _llms(self, task: Task) -> dict[str, pl.DataFrame]:
        machines = self._votes(task, "llm")
        names = machines["annotator"].unique().sort().head(_MOST_LLMS)
        return {name: machines.filter(annotator=name) for name in names}

    def among_llms(self, task: Task) -> list[PairAgreement]:
        return list(comparison.among_llms(self._llms(task), task))

    def of_llms(self, task: Task) -> list[LlmEvidence]:
        if not (llms := self._llms(task)):
            return []
        by_people = self.labels.filter(pl.col("origin").is_in(PEOPLE))
        truth = peoples_answers(self.votes, by_people, task)
        groups = self.corpus.details(truth["id"], "language_group").select("id", "language_group")
        truth = common = truth.join(groups, on="id", maintain_order="left")
        pairs = {name: paired(truth, own) for name, own in llms.items()}
        if len(compared := [both for both in pairs.values() if both.height]) < 2:
            common = truth.clear()
        for both in compared:
            common = common.join(both, "id", "semi", maintain_order="left")
        humans, epsilon = self._votes(task, "human"), self.context.recipe.label.epsilon
        return [
            LlmEvidence(
                name=name,
                against_humans=comparison.by_language(pairs[name], task),
                by_class=list(comparison.by_class(pairs[name], task)),
                on_common_rows=comparison.agreement(paired(common, own), task),
                alt_test=comparison.alternative_annotator(paired(humans, own), task, epsilon),
            )
            for name, own in llms.items()
        ]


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
            pair.alpha = pair_alpha(first, second)
        else:
            pair.kappa = cohen_kappa(first, second)
        if task.type == "single" and (k := len(task.labels)) <= MOST_CLASSES_SHOWN:
            pair.confusion = np.bincount(first * k + second, minlength=k * k).reshape(k, k).tolist()
        pairs.append(pair)
    return pairs
