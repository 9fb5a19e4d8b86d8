"""LLMs against the humans, overall, by language and by class, and against each other."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import combinations

import numpy as np
import polars as pl

from mavuno.label.summary import AltTest, ClassAgreement, LlmAgreement, PairAgreement
from mavuno.stats.agreement import cohen_kappa, interval_alpha
from mavuno.stats.alt_test import alt_test
from mavuno.stats.bootstrap import Bootstrap, estimate, ratio
from mavuno.stats.estimate import Estimate
from mavuno.tasks import Task

MOST_CLASSES_SHOWN = 30


def codes(values: pl.Series, task: Task) -> pl.Series:
    if task.type == "continuous":
        return values.cast(pl.Float64)
    if task.type == "multi":  # each set of labels is one class
        return values.rank("dense").cast(pl.Int64) - 1
    return values.cast(pl.Enum(task.labels)).to_physical().cast(pl.Int64)


def pair_alpha(first: np.ndarray, second: np.ndarray) -> Estimate:
    return interval_alpha(np.tile(np.arange(len(first)), 2), np.concatenate([first, second]))


def paired(one: pl.DataFrame, llm: pl.DataFrame) -> pl.DataFrame:
    """The rows of `one` that the LLM voted on, with its vote as `llm` and `llm_codebook`."""
    return one.join(
        llm.select("id", llm="value", llm_codebook="codebook"), "id", maintain_order="left"
    )


def _whole_votes(both: pl.DataFrame, task: Task) -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """The pairs that were cast under one codebook, and the codes of each half."""
    both = both.filter(pl.col("codebook").eq_missing(pl.col("llm_codebook")))
    first, second = np.split(
        codes(pl.concat([both["value"], both["llm"].rename("value")]), task).to_numpy(), 2
    )
    return both, first, second


def agreement(both: pl.DataFrame, task: Task, group: str = "all") -> LlmAgreement | None:
    """`both` has people's answers with their `weight`, so that a tie counts as its votes."""
    both, truth, llm = _whole_votes(both, task)
    if both.is_empty():
        return None
    items, weights = both["id"].rle_id().to_numpy(), both["weight"].to_numpy()
    scores = task.type == "continuous"
    sums = Bootstrap(items).means(
        weights * ((truth - llm) ** 2 if scores else truth == llm), weights
    )
    match = sums[0] / sums[1]
    return LlmAgreement(
        group=group,
        rows=both["id"].n_unique(),
        match=estimate(np.sqrt(match) if scores else match),
        beyond_chance=pair_alpha(truth, llm) if scores else cohen_kappa(truth, llm, items, weights),
    )


def by_language(both: pl.DataFrame, task: Task) -> list[LlmAgreement]:
    groups = both["language_group"].drop_nulls().unique().sort()
    parts = {"all": both, **{group: both.filter(language_group=group) for group in groups}}
    return list(filter(None, (agreement(part, task, group) for group, part in parts.items())))


def by_class(both: pl.DataFrame, task: Task) -> Iterator[ClassAgreement]:
    """Each class on the rows where both had it to choose."""
    truths = task.encode(both["value"], both["codebook"])
    votes = task.encode(both["llm"], both["llm_codebook"])
    for index, label in enumerate(task.labels[:MOST_CLASSES_SHOWN]):
        if not (coded := ~np.isnan(truths[:, index] + votes[:, index])).any():
            continue
        truth, llm, own = truths[coded, index], votes[coded, index], both.filter(coded)
        weights, bootstrap = own["weight"].to_numpy(), Bootstrap(own["id"].rle_id().to_numpy())
        hits, said, present = bootstrap.means(weights * truth * llm, weights * llm, weights * truth)
        yield ClassAgreement(
            label=label,
            rows=round(weights @ truth),
            precision=estimate(ratio(hits, said), "it never chose this"),
            recall=estimate(ratio(hits, present), "no human chose this"),
            f1=estimate(ratio(2 * hits, said + present), "nobody chose this"),
        )


def among_llms(llms: Mapping[str, pl.DataFrame], task: Task) -> Iterator[PairAgreement]:
    for one, other in combinations(llms, 2):
        both, first, second = _whole_votes(paired(llms[one], llms[other]), task)
        pair = PairAgreement(first=one, second=other, rows=both.height)
        if both.height and task.type == "continuous":
            yield pair.model_copy(update={"alpha": pair_alpha(first, second)})
        elif both.height:
            yield pair.model_copy(update={"kappa": cohen_kappa(first, second)})


def alternative_annotator(both: pl.DataFrame, task: Task, epsilon: float) -> AltTest | None:
    both, own, llm = _whole_votes(both, task)
    if both.is_empty():
        return None
    items, humans = (both[column].rank("dense").to_numpy() for column in ("id", "annotator"))
    result = alt_test(items, humans, own, llm, epsilon, task.type == "continuous")
    return AltTest(**asdict(result)) if result else None
