"""`mavuno.merge_votes`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.recipe.label import MergeMethod
from mavuno.votes.merge import PRECEDENCE, RULING, merge_classes
from mavuno.votes.values import MOST_CLASSES

_COLUMNS = ["id", "annotator", "kind", "label"]


def merge_votes(
    votes: pd.DataFrame, *, method: MergeMethod = "skill", adjudicators: Iterable[str] = ()
) -> pd.DataFrame:
    """Merge a table of `id`, `annotator`, `kind` and `label` into `id`, `label` and `confidence`.

    An adjudicator wins, then the humans; LLMs decide only where no human voted. `skill` weighs
    votes by each annotator's measured skill, and `majority` counts them equally. Where humans
    tie, the confidence is at most 0.5, and the label is the likelier of theirs, or missing when
    nothing tells them apart. A missing label is an abstention. Ids come in order of appearance.
    """
    if method not in ("skill", "majority"):
        raise InputError(
            f"Unknown method {method!r}. {did_you_mean(method, ['skill', 'majority'])}"
        )
    votes = votes.to_pandas() if isinstance(votes, pl.DataFrame) else pd.DataFrame(votes)
    _check_columns(votes)
    items, ids = pd.factorize(votes["id"])
    try:
        classes, labels = pd.factorize(votes["label"])
    except TypeError as error:
        raise InputError("Each `label` must be one class. Merge each of several apart.") from error
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"`label` has {len(labels):,} different values; the limit is {MOST_CLASSES} classes."
        )
    rulers = [adjudicators] if isinstance(adjudicators, str) else list(adjudicators)
    voters, names = pd.factorize(votes["annotator"], sort=True)
    kinds = _kinds(votes["kind"]).scatter(np.flatnonzero(names.isin(rulers)[voters]), RULING)
    blanks = [-1, *(code for code, label in enumerate(labels) if not str(label).strip())]
    coded = pl.DataFrame(
        {"id": items, "annotator": voters, "kind": kinds, "value": classes}
    ).filter(~pl.col("value").is_in(blanks))
    winners, confidence = np.full(len(ids), -1), np.zeros(len(ids))
    if coded.height:
        merged = merge_classes(coded, method)
        winners[merged["id"].to_numpy()] = merged["value"].fill_null(-1).to_numpy()
        confidence[merged["id"].to_numpy()] = merged["confidence"].to_numpy()
    chosen = pd.Series(labels).reindex(winners).reset_index(drop=True)
    return pd.DataFrame({"id": ids, "label": chosen, "confidence": confidence})


def _check_columns(votes: pd.DataFrame) -> None:
    for column in _COLUMNS:
        if column not in votes.columns:
            raise InputError(f"The votes have no column {column!r}. They need: {_COLUMNS}.")
        if column != "label" and votes[column].isna().any():
            row = votes.index[votes[column].isna()][0]
            raise InputError(f"Row {row} of the votes has no {column!r}. Fill it in or drop it.")


def _kinds(typed: pd.Series) -> pl.Series:
    codes, spellings = pd.factorize(typed)
    kinds = [str(spelling).strip().lower() for spelling in spellings]
    for kind in kinds:
        if kind not in PRECEDENCE:
            raise InputError(f"{kind!r} is not a kind of vote. {did_you_mean(kind, PRECEDENCE)}")
    return pl.Series(kinds, dtype=pl.String).gather(codes)
