"""What the labels are worth: agreement among annotators, and each LLM against the humans."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from mavuno.label.assignment import PEOPLE
from mavuno.label.corpus import Corpus
from mavuno.label.summary import (
    Agreement,
    AltTest,
    ClassShare,
    LlmAgreement,
    LlmEvidence,
    PairAgreement,
)
from mavuno.runtime.stage import Context
from mavuno.stats.agreement import cohen_kappa, fleiss_kappa, interval_alpha, nominal_alpha
from mavuno.stats.alt_test import alt_test
from mavuno.stats.bootstrap import Bootstrap, estimate
from mavuno.stats.estimate import Estimate
from mavuno.stats.ppi import corrected_share, sample_share
from mavuno.tasks import Task
from mavuno.votes.merge import TIE

_MOST_PAIRED_ANNOTATORS = 30
_MOST_PAIRS = 15
_MOST_LLMS = 12
_MOST_CLASSES_SHOWN = 30
_FEWEST_SAMPLE_ROWS = 30
_FULL_COVERAGE = 0.9


@dataclass(frozen=True)
class LabelQuality:
    context: Context
    corpus: Corpus
    rows: pl.DataFrame  # placed in their splits
    votes: pl.DataFrame  # rulings marked; a null value is an abstention
    labels: pl.DataFrame  # every merged label, ties included
    assigned: pl.DataFrame
    scopes: Mapping[str, pl.Expr]

    def _votes(self, scheme: Task, kind: str) -> pl.DataFrame:
        """One vote for each annotator and row. Someone who contradicted themself is left out."""
        own = self.votes.filter(task=scheme.name, kind=kind).drop_nulls("value")
        distinct = own.select("id", "annotator", "value").unique()
        return distinct.filter(pl.len().over("id", "annotator") == 1).sort("id", "annotator")

    def among_annotators(self, scheme: Task) -> list[Agreement]:
        """Among the humans or, where there are none, the voters of unstated origin."""
        votes = self._votes(scheme, "human")
        votes = votes if votes.height else self._votes(scheme, "unstated")
        shared = votes.filter(pl.len().over("id") > 1).with_columns(item=pl.col("id").rle_id())
        if shared.is_empty():
            return []
        if scheme.type != "multi":
            return [_agreement(shared.with_columns(code=_codes(shared["value"], scheme)), scheme)]
        chosen = scheme.classes(shared["value"])
        return [
            _agreement(
                shared.with_columns(code=chosen.list.contains(label).cast(int)), scheme, label
            )
            for label in scheme.labels[:_MOST_CLASSES_SHOWN]
        ]

    def of_llms(self, scheme: Task) -> list[LlmEvidence]:
        machines = self._votes(scheme, "llm")
        if machines.is_empty():
            return []
        truth = self.labels.filter(pl.col("origin").is_in(PEOPLE), task=scheme.name)
        settled = truth.filter(pl.col("method") != TIE).select("id", truth="value")
        described = self.corpus.details(settled["id"], "language_group").join(settled, on="id")
        humans = self._votes(scheme, "human")
        evidence = []
        for name in machines["annotator"].unique().sort().head(_MOST_LLMS):
            own = machines.filter(annotator=name).select("id", llm="value")
            evidence.append(
                LlmEvidence(
                    name=name,
                    against_humans=_by_language(described.join(own, on="id").sort("id"), scheme),
                    alt_test=_alt_test(humans.join(own, on="id"), scheme, self.context),
                    **self._shares(scheme, name, own, truth, humans),
                )
            )
        return evidence

    def _shares(
        self,
        scheme: Task,
        name: str,
        own: pl.DataFrame,
        truth: pl.DataFrame,
        humans: pl.DataFrame,
    ) -> dict[str, Any]:
        if scheme.type == "continuous":
            return {}
        drawn = self.assigned.filter(task=scheme.name, pick="random")
        sample = truth if scheme.random_sample else truth.join(drawn, on="id", how="semi")
        voted = own.join(self.rows.select("id", "group"), on="id").sort("id")
        sampled = pl.col("id").is_in(sample["id"].implode())
        inside, rest = voted.filter(sampled), voted.filter(~sampled)
        asked_at_random = name in [llm.annotator for llm in self.context.recipe.label.llms]
        unlabelled = self.rows.filter(self.scopes[scheme.name]).join(truth, on="id", how="anti")
        covered = unlabelled.join(own, on="id", how="semi").height
        if sample.is_empty():
            return {"no_shares_because": "no human labels are known to be a random sample"}
        if min(inside.height, rest.height) < _FEWEST_SAMPLE_ROWS:
            reason = (
                f"it needs votes on {_FEWEST_SAMPLE_ROWS} rows of the sample, and as many others"
            )
            return {"no_shares_because": reason}
        if not asked_at_random and covered < _FULL_COVERAGE * unlabelled.height:
            return {"no_shares_because": "it voted on some rows only, which may not be random"}
        # Dropping ties would drop the hard rows, so each counts by its humans' votes.
        tied = humans.join(sample.filter(method=TIE), on="id", how="semi")
        answers = pl.concat(
            [sample.join(tied, on="id", how="anti").select("id", "value"), tied.drop("annotator")]
        )
        shares = _class_shares(inside, rest, answers, scheme)
        return {"shares": shares, "sample_rows": inside.height}


def _codes(values: pl.Series, scheme: Task) -> pl.Series:
    if scheme.type == "continuous":
        return values.cast(pl.Float64)
    if scheme.type == "multi":  # each set of labels is one class
        return values.rank("dense").cast(pl.Int64) - 1
    return values.cast(pl.Enum(scheme.labels)).to_physical().cast(pl.Int64)


def _paired_codes(one: pl.Series, other: pl.Series, scheme: Task) -> list[np.ndarray]:
    return np.split(_codes(pl.concat([one, other.rename(one.name)]), scheme).to_numpy(), 2)


def _pair_alpha(first: np.ndarray, second: np.ndarray) -> Estimate:
    return interval_alpha(np.tile(np.arange(len(first)), 2), np.concatenate([first, second]))


def _agreement(votes: pl.DataFrame, scheme: Task, label: str | None = None) -> Agreement:
    items, codes = votes["item"].to_numpy(), votes["code"].to_numpy()
    scores = scheme.type == "continuous"
    return Agreement(
        label=label,
        rows=votes["item"].n_unique(),
        alpha=interval_alpha(items, codes) if scores else nominal_alpha(items, codes),
        fleiss=None if scores else fleiss_kappa(items, codes),
        pairs=_pairs(votes, scheme),
    )


def _pairs(votes: pl.DataFrame, scheme: Task) -> list[PairAgreement]:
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
        if scheme.type == "continuous":
            pair.alpha = _pair_alpha(first, second)
        else:
            pair.kappa = cohen_kappa(first, second)
        if scheme.type == "single" and (k := len(scheme.labels)) <= _MOST_CLASSES_SHOWN:
            pair.confusion = np.bincount(first * k + second, minlength=k * k).reshape(k, k).tolist()
        pairs.append(pair)
    return pairs


def _by_language(compared: pl.DataFrame, scheme: Task) -> list[LlmAgreement]:
    groups = compared["language_group"].drop_nulls().unique().sort()
    parts = {"all": compared, **{group: compared.filter(language_group=group) for group in groups}}
    found = []
    for group, part in parts.items() if compared.height else ():
        truth, llm = _paired_codes(part["truth"], part["llm"], scheme)
        bootstrap = Bootstrap(np.arange(part.height))
        if scheme.type == "continuous":
            match, beyond = np.sqrt(bootstrap.means((truth - llm) ** 2)[0]), _pair_alpha(truth, llm)
        else:
            match, beyond = bootstrap.means(truth == llm)[0], cohen_kappa(truth, llm)
        found.append(
            LlmAgreement(group=group, rows=part.height, match=estimate(match), beyond_chance=beyond)
        )
    return found


def _alt_test(votes: pl.DataFrame, scheme: Task, context: Context) -> AltTest | None:
    if votes.is_empty():
        return None
    items, humans = (votes[column].rank("dense").to_numpy() for column in ("id", "annotator"))
    own, llm = _paired_codes(votes["value"], votes["llm"], scheme)
    epsilon, scores = context.recipe.label.epsilon, scheme.type == "continuous"
    result = alt_test(items, humans, own, llm, epsilon, scores)
    return AltTest(**asdict(result)) if result else None


def _class_shares(
    inside: pl.DataFrame, rest: pl.DataFrame, answers: pl.DataFrame, scheme: Task
) -> list[ClassShare]:
    answers = inside.join(answers.drop_nulls("value"), on="id", maintain_order="left")
    inside = inside.join(answers, on="id", how="semi", maintain_order="left")
    item = answers["id"].rle_id().to_numpy()
    listed = [scheme.classes(values) for values in (answers["value"], inside["llm"], rest["llm"])]
    groups, rest_groups = inside["group"].to_numpy(), rest["group"].to_numpy()
    shares = []
    for label in scheme.labels[:_MOST_CLASSES_SHOWN]:
        said, predicted, elsewhere = (c.list.contains(label).cast(float).to_numpy() for c in listed)
        truth = np.bincount(item, said) / np.bincount(item)
        shares.append(
            ClassShare(
                label=label,
                llm=float(np.concatenate([predicted, elsewhere]).mean()),
                humans=sample_share(truth, groups),
                corrected=corrected_share(truth, predicted, groups, elsewhere, rest_groups),
            )
        )
    return shares
