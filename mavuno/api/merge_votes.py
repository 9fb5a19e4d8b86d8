"""`mavuno.merge_votes`."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import polars as pl
from pandas.api.types import infer_dtype, is_list_like, is_numeric_dtype

from mavuno.errors import InputError, did_you_mean
from mavuno.recipe.label import MergeMethod
from mavuno.text.cells import folded
from mavuno.votes.merge import PRECEDENCE, RULING, merge_classes, merge_scores
from mavuno.votes.skill import Codes
from mavuno.votes.values import MOST_CLASSES

_COLUMNS = ["id", "annotator", "kind", "label"]


def merge_votes(
    votes: pd.DataFrame, *, method: MergeMethod = "skill", adjudicators: Iterable[str] = ()
) -> pd.DataFrame:
    """Merge a table of `id`, `annotator`, `kind` and `label` into `id`, `label` and `confidence`.

    `kind` is `human` or `llm`. An adjudicator wins, then the humans, and LLMs decide only where no
    human voted. `skill` weighs votes by each annotator's measured skill, and `majority` counts them
    equally. Where humans tie, the confidence is at most 0.5, and the label is the likelier of
    theirs, or missing when nothing tells them apart. A missing label is an abstention, case and
    spacing do not matter, and floats with fractions are scores, which are averaged. Ids come in
    order of appearance.
    """
    if method not in ("skill", "majority"):
        raise InputError(
            f"Unknown method {method!r}. {did_you_mean(method, ['skill', 'majority'])}"
        )
    try:
        votes = votes.to_pandas() if isinstance(votes, pl.DataFrame) else pd.DataFrame(votes)
    except ValueError as error:
        raise InputError(f"The votes must be a DataFrame with the columns {_COLUMNS}.") from error
    _check_columns(votes)
    items, ids = _filled(votes["id"], _as_text)
    voters, names = _filled(votes["annotator"], _as_folded)
    rulers = adjudicators if is_list_like(adjudicators) else [adjudicators]
    rules = names.map(_as_folded).isin([_as_folded(name) for name in rulers]).to_numpy()
    coded = pl.DataFrame(
        {
            "id": items,
            "annotator": voters,
            "kind": _kinds(votes["kind"]).scatter(np.flatnonzero(rules[voters]), RULING),
        }
    )
    merge = _scores if _has_fractions(votes["label"]) else _classes
    merged = merge(coded, votes["label"], method)
    merged = merged.reindex(range(len(ids))).reset_index(drop=True)
    return pd.DataFrame(
        {"id": ids, "label": merged["label"], "confidence": merged["confidence"].fillna(0.0)}
    )


def _as_text(value: object) -> str:
    """7, 7.0 and "7" are one id: tables that were read from different files mix them."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _as_folded(value: object) -> str:
    return folded(_as_text(value))


def _coded(column: pd.Series, key: Callable[[object], str]) -> tuple[Codes, pd.Series]:
    """Each cell's code, -1 for a blank, and the commonest spelling of each code."""
    try:
        codes, spellings = pd.factorize(column)
    except TypeError as error:
        raise InputError(
            f"Each `{column.name}` must be one value, not a list. Merge a multi-label task label "
            "by label."
        ) from error
    if is_numeric_dtype(column):
        return codes, pd.Series(spellings)
    same, _ = pd.factorize(pd.Series([key(each) or None for each in spellings], dtype=object))
    uses = np.bincount(codes[codes >= 0], minlength=len(spellings))
    order = np.lexsort((spellings.astype(str), -uses, same))
    usual = order[np.diff(same[order], prepend=-1) > 0]
    return np.append(same, -1)[codes], pd.Series(spellings[usual])


def _has_fractions(labels: pd.Series) -> bool:
    if infer_dtype(labels) not in ("floating", "mixed-integer-float"):
        return False
    numbers = labels.dropna().to_numpy(float)
    return bool((numbers != numbers.round()).any())


def _classes(coded: pl.DataFrame, typed: pd.Series, method: MergeMethod) -> pd.DataFrame:
    codes, labels = _coded(typed, _as_folded)
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"`label` has {len(labels):,} different values; the limit is {MOST_CLASSES} classes."
        )
    cast = coded.with_columns(value=codes).filter(pl.col("value") >= 0)
    if cast.is_empty():
        return pd.DataFrame({"label": labels, "confidence": np.zeros(0)})
    merged = merge_classes(cast, method)
    chosen = labels.reindex(merged["value"].fill_null(-1).to_numpy())
    return _by_id(merged, chosen.reset_index(drop=True))


def _scores(coded: pl.DataFrame, typed: pd.Series, method: MergeMethod) -> pd.DataFrame:
    scores = typed.to_numpy(float, na_value=np.nan)
    merged = merge_scores(
        coded.with_columns(value=scores).filter(np.isfinite(scores)), None, method
    )
    return _by_id(merged, pd.Series(merged["value"].cast(pl.Float64).to_numpy()))


def _by_id(merged: pl.DataFrame, labels: pd.Series) -> pd.DataFrame:
    frame = pd.DataFrame({"label": labels, "confidence": merged["confidence"].to_numpy()})
    return frame.set_axis(merged["id"].to_numpy())


def _check_columns(votes: pd.DataFrame) -> None:
    for column in _COLUMNS:
        if column not in votes.columns:
            raise InputError(f"The votes have no column {column!r}. They need: {_COLUMNS}.")
        if list(votes.columns).count(column) > 1:
            raise InputError(f"The votes have two columns named {column!r}. Drop one.")


def _filled(column: pd.Series, key: Callable[[object], str]) -> tuple[Codes, pd.Series]:
    codes, spellings = _coded(column, key)
    if (codes < 0).any():
        row = column.index[codes < 0][0]
        raise InputError(f"Row {row} of the votes has no {column.name!r}. Fill it in or drop it.")
    return codes, spellings


def _kinds(typed: pd.Series) -> pl.Series:
    codes, spellings = _filled(typed, _as_folded)
    kinds = list(map(_as_folded, spellings))
    for kind in kinds:
        if kind not in PRECEDENCE:
            raise InputError(f"{kind!r} is not a kind of vote. {did_you_mean(kind, PRECEDENCE)}")
    return pl.Series(kinds, dtype=pl.String).gather(codes)
