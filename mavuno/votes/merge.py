"""Merges one task's votes: the adjudicator, then humans, and LLMs only where nobody else voted.

Votes come as `id`, `annotator`, `kind`, a canonical `value` and `codebook`; an adjudicator's have
the kind RULING. No result depends on their order.
"""

import json
from itertools import compress

import numpy as np
import polars as pl

from mavuno.recipe.label import MergeMethod
from mavuno.runtime.schemas import VOTES, Schema
from mavuno.runtime.tables import conform
from mavuno.stats.bootstrap import Floats
from mavuno.tasks import Task, encode_labels, is_coded
from mavuno.votes.skill import Ballots, anchored_scores, peer_scores, softmax

RULING = "adjudicator"
PRECEDENCE = (RULING, "human", "survey", "unstated", "llm")
TIE = "tie"  # the method of a label that awaits a ruling; its value is a guess, or null

MERGED: Schema = {
    "id": pl.String,
    "value": pl.String,
    "origin": pl.String,
    "method": pl.String,
    "confidence": pl.Float64,
    "codebook": pl.String,
}

_METHODS = (RULING, "single vote", "unanimous", "majority", "skill", TIE)  # from most settled
_EQUAL = 1e-9
_ORIGIN = pl.col("kind").replace(RULING, "human")


def merge_task(votes: pl.DataFrame, task: Task, method: MergeMethod) -> pl.DataFrame:
    """One row of MERGED for each id, in the order of ids."""
    if votes.is_empty():
        return pl.DataFrame(schema=MERGED)
    votes = conform(votes, VOTES)
    if task.type == "continuous":
        return conform(merge_scores(votes, task.range, method), MERGED)
    if task.type == "multi":
        return _merge_sets(fullest(votes, "id", "annotator", _ORIGIN), task.labels, method)
    # A choice among fewer classes says little against a choice among them all.
    votes = fullest(votes, "id", _ORIGIN)
    codebooks = votes.sort(_tier(), "codebook").unique("id", keep="first").select("id", "codebook")
    return merge_classes(votes, method).join(codebooks, on="id", maintain_order="left")


def fullest(votes: pl.DataFrame, *keys: str | pl.Expr) -> pl.DataFrame:
    """Of the votes that share the keys, those cast under the codebook with most labels."""
    if not votes["codebook"].count():
        return votes
    size = pl.col("codebook").str.json_decode(pl.List(pl.String)).list.len().fill_null(2**31)
    return votes.filter(size == size.max().over(*keys))


def _tier() -> pl.Expr:
    return pl.col("kind").cast(pl.Enum(PRECEDENCE)).to_physical().cast(pl.Int64)


def _with_tier(votes: pl.DataFrame) -> pl.DataFrame:
    """Votes in a fixed order, so that sums round alike. Someone who voted twice counts once."""
    coded = votes.with_columns(
        tier=_tier(),
        item=pl.col("id").rank("dense").cast(pl.Int64) - 1,
        voter=pl.col("annotator").rank("dense").cast(pl.Int64) - 1,
    )
    weight = 1 / pl.len().over("item", "tier", "voter")
    return coded.with_columns(weight=weight).sort("item", "tier", "voter", "value")


def _origins(tiers: pl.Series) -> pl.Series:
    return pl.Series(PRECEDENCE).replace(RULING, "human").gather(tiers)


def merge_classes(votes: pl.DataFrame, method: MergeMethod) -> pl.DataFrame:
    """Merge votes that each name one class."""
    coded = _with_tier(votes)
    return _merge_coded(coded, coded["value"], method)


def _merge_coded(coded: pl.DataFrame, values: pl.Series, method: MergeMethod) -> pl.DataFrame:
    items = coded.filter(pl.col("item").is_first_distinct())  # each with its best tier
    classes = values.unique().sort()
    ballots = Ballots(
        coded["item"].to_numpy(),
        coded["voter"].to_numpy(),
        values.rank("dense").cast(pl.Int64).to_numpy() - 1,
        coded["weight"].to_numpy(),
        items.height,
        coded["voter"].n_unique(),
        len(classes),
    )
    best = items["tier"].to_numpy()
    counts, shares = _tally(ballots, coded["tier"].to_numpy(), best, method)
    leaders, by_people = _leaders(counts), best != PRECEDENCE.index("llm")
    winner, top = shares.argmax(axis=1), shares.max(axis=1)
    undecided = _leaders(shares).sum(axis=1) > 1
    tied = undecided | ((leaders.sum(axis=1) > 1) & by_people)
    alone = leaders[np.arange(len(winner)), winner] & (leaders.sum(axis=1) == 1)
    agreed = (counts > 0).sum(axis=1) == 1
    cases = {
        TIE: tied,
        RULING: best == PRECEDENCE.index(RULING),
        "single vote": agreed & (counts.sum(axis=1) < 1.5),
        "unanimous": agreed,
        "majority": alone,
    }
    how = np.select(list(cases.values()), list(map(_METHODS.index, cases)), _METHODS.index("skill"))
    return items.select(
        "id",
        value=pl.when(pl.Series(~undecided)).then(classes.gather(winner)),
        origin=_origins(items["tier"]),
        method=pl.Series(_METHODS).gather(how),
        confidence=pl.Series(np.where(tied, np.minimum(top, 0.5), top).round(6)),
    )


def _leaders(counts: Floats) -> np.ndarray:
    return counts > counts.max(axis=1, keepdims=True) - _EQUAL


def _tally(
    ballots: Ballots, tiers: np.ndarray, best: np.ndarray, method: MergeMethod
) -> tuple[Floats, Floats]:
    """By item and class: the deciding tier's votes, and the probability of each class voted for."""
    counts = ballots.where(tiers == best[ballots.item]).counts
    shares = counts / counts.sum(axis=1, keepdims=True)
    if method == "majority" or ballots.labels == 1:
        return counts, shares
    llm = PRECEDENCE.index("llm")
    for tier in range(PRECEDENCE.index(RULING) + 1, llm):
        peers = ballots.where(tiers == tier)
        if (peers.voters > 1).any():
            shares[best == tier] = softmax(peer_scores(peers)[best == tier])
    machines = ballots.where(tiers == llm)
    tied = (best < llm) & (_leaders(counts).sum(axis=1) > 1)
    anchors = (best < llm) & ~tied & (machines.voters > 0)
    guessed = tied & (machines.voters > 0)
    if anchors.any() and (guessed.any() or (best == llm).any()):
        truth = counts / counts.sum(axis=1, keepdims=True) * anchors[:, None]
        predicted = softmax(anchored_scores(machines, truth))
        shares[best == llm] = predicted[best == llm]
        # Two people who disagree say little about which is right, so their odds count by half.
        guess = predicted[guessed] * np.sqrt(shares[guessed] / (truth.sum(axis=0) + 1))
        shares[guessed] = guess / guess.sum(axis=1, keepdims=True)
    elif not anchors.any() and (machines.voters > 1).any():
        shares[best == llm] = softmax(peer_scores(machines)[best == llm])
    return counts, shares * (counts > 0)


def _merge_sets(votes: pl.DataFrame, labels: list[str], method: MergeMethod) -> pl.DataFrame:
    """Each label is a yes-or-no vote of its own. A row is as settled as its least settled label."""
    coded = _with_tier(votes)
    rows = coded.filter(pl.col("item").is_first_distinct())
    rows = rows.select("id", origin=_origins(rows["tier"]))
    sets = {value: json.loads(value) for value in coded["value"].unique()}
    merged = []
    for label in labels or ("",):
        offered = is_coded(coded["codebook"], label)
        own = coded if offered.all() else _with_tier(coded.filter(offered))
        ticked = own["value"].is_in([value for value, chosen in sets.items() if label in chosen])
        found = _merge_coded(own, ticked.cast(pl.String), method) if own.height else None
        found = pl.DataFrame(schema=MERGED) if found is None else found
        # Joined on the origin too, so that an LLM never fills a gap in people's label.
        merged.append(rows.join(found, ["id", "origin"], "left", maintain_order="left"))

    def listed(marks: list[pl.Series]) -> pl.Series:
        key = pl.select(pl.concat_str(mark.cast(pl.String).str.head(1) for mark in marks))
        encoded = {
            ticks: encode_labels(compress(labels, map("t".__eq__, ticks)), labels)
            for ticks in key.to_series().drop_nulls().unique()  # null if any mark is
        }
        return key.to_series().replace_strict(encoded, default=None, return_dtype=pl.String)

    voted = [each["method"].is_not_null() for each in merged]
    ticks = [
        pl.when(has).then(each["value"]).otherwise(pl.lit("false"))
        for each, has in zip(merged, voted, strict=True)
    ]
    methods = (each["method"].cast(pl.Enum(_METHODS)).to_physical() for each in merged)
    return rows.select(
        "id",
        value=listed([pl.select(tick).to_series() for tick in ticks]),
        origin="origin",
        method=pl.lit(pl.Series(_METHODS)).gather(pl.max_horizontal(methods)),
        confidence=pl.min_horizontal(each["confidence"] for each in merged),
        codebook=pl.when(~pl.all_horizontal(voted)).then(listed(voted)),
    ).drop_nulls("method")


def merge_scores(
    votes: pl.DataFrame, bounds: tuple[float, float] | None, method: MergeMethod
) -> pl.DataFrame:
    """The deciding tier's mean. Confidence falls from 1 as their spread nears half the scale."""
    score, weight = pl.col("score"), pl.col("weight")
    coded = _with_tier(votes).with_columns(score=pl.col("value").cast(pl.Float64))
    low, high = bounds or coded.select(low=score.min(), high=score.max()).row(0)
    deciding = coded.filter(pl.col("tier") == pl.col("tier").min().over("item"))
    if method == "skill":
        deciding = _weigh_llms(coded, deciding, (high - low) or 1)
    mean = (score * weight).sum() / weight.sum()
    merged = deciding.group_by("id", maintain_order=True).agg(
        pl.col("tier").first(),
        mean=pl.when(score.n_unique() == 1).then(score.first()).otherwise(mean.round_sig_figs(12)),
        spread=score.std(ddof=0),
        voters=pl.col("voter").n_unique(),
    )
    return merged.select(
        "id",
        value=pl.col("mean").cast(pl.String),
        origin=_origins(merged["tier"]),
        method=pl.when(pl.col("tier") == PRECEDENCE.index(RULING))
        .then(pl.lit(RULING))
        .when(pl.col("voters") == 1)
        .then(pl.lit("single vote"))
        .otherwise(pl.lit("mean")),
        confidence=(1 - 2 * pl.col("spread") / ((high - low) or 1)).clip(0, 1).round(6),
    )


def _weigh_llms(coded: pl.DataFrame, deciding: pl.DataFrame, scale: float) -> pl.DataFrame:
    """Weigh each LLM by the inverse of its squared error against the other voters."""
    by_llm = pl.col("kind") == "llm"
    truth = deciding.filter(~by_llm).group_by("item").agg(truth=pl.col("score").mean())
    squared = ((pl.col("score") - pl.col("truth")) / scale) ** 2
    chance = 1 / 6  # the squared error of one random score against another
    errors = coded.filter(by_llm).join(truth, on="item", maintain_order="left")
    trust = errors.group_by("voter").agg(trust=(pl.len() + 1) / (squared.sum() + chance))
    factor = pl.when(by_llm).then(pl.col("trust").fill_null(1 / chance)).otherwise(1.0)
    joined = deciding.join(trust, on="voter", how="left", maintain_order="left")
    return joined.with_columns(weight=pl.col("weight") * factor)
