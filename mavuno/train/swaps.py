"""Texts with groups' names swapped: to ask a model about, and to teach it that names are alike.

Training on them is counterfactual data augmentation (Zhao et al. 2018; Garg et al. 2019).
"""

from dataclasses import replace

import numpy as np
import polars as pl

from mavuno.runtime.schemas import SWAPS
from mavuno.runtime.tables import conform
from mavuno.text.mentions import mentions, replacements, swapped
from mavuno.train.examples import Examples

_MARK = "\x1f"  # joins a probe's id: its record's, the attribute, the group and the other group
_PROBES_A_NAME = 3
_MOST_PROBES = 3_000
_COPIES = 3
_EVENNESS = 0.5  # keeps a chance for names that the data lacks


def _copies(examples: Examples, positions: pl.Series, swaps: pl.DataFrame) -> Examples:
    copies = examples.take(positions.to_numpy())
    return replace(copies, rows=copies.rows.with_columns(text=swapped(copies.texts, swaps)))


def probes(asked: Examples) -> Examples:
    """Copies in which one group's name and another's change places. All models get the same."""
    pairs = mentions(asked.texts).join(replacements(), on="attribute", maintain_order="left_right")
    pairs = pairs.filter(pl.col("group") != pl.col("other"))
    pairs = pairs.with_columns(lot=np.random.default_rng(0).random(pairs.height))
    pairs = pairs.filter(pl.col("lot").rank("ordinal").over("position", "group") <= _PROBES_A_NAME)
    pairs = pairs.sort(pl.col("lot").first().over("position"), "lot").head(_MOST_PROBES)
    forth = pairs.select("group", "other").with_row_index("position")
    back = forth.select("position", group="other", other="group")
    copies = _copies(asked, pairs["position"], pl.concat([forth, back]))
    parts = [pl.col("id"), *(pl.lit(pairs[name]) for name in ("attribute", "group", "other"))]
    return replace(copies, rows=copies.rows.with_columns(pl.concat_str(parts, separator=_MARK)))


def set_apart(predictions: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The predictions for real texts, and those for probes as the table of swaps."""
    is_probe = pl.col("id").str.count_matches(_MARK, literal=True) >= 3
    parts = pl.col("id").str.split_exact(_MARK, 3)
    named = parts.struct.rename_fields(["id", "attribute", "group", "other"]).struct.unnest()
    swaps = predictions.filter(is_probe).with_columns(named)
    return predictions.filter(~is_probe), conform(swaps, SWAPS)


def with_swapped_copies(train: Examples, seed: int) -> Examples:
    """The rows, then copies of those that name a group, under the same labels.

    The large groups of one text stay distinct, and no two of its copies are alike. A text and its
    copies share one row's `weight`: counting each in full costs a point of F1.
    """
    named, rng = mentions(train.texts), np.random.default_rng(seed)
    options = named.select("position", "attribute").unique(maintain_order=True)
    options = options.join(replacements(), on="attribute", maintain_order="left_right")
    place = ["position", "attribute"]
    # Each text has its own ring of groups, and each copy moves its names a step round it. Its own
    # first name starts the ring, and the names that the data has most tend to follow.
    uses = named.group_by(other="group").len("uses")
    first = named.unique(place, keep="first").select(*place, other="group", lot=pl.lit(-1.0))
    options = options.join(uses, on="other", how="left", maintain_order="left").fill_null(0)
    odds = pl.col("uses") + _EVENNESS * pl.col("uses").mean().over("attribute") + 1
    options = options.with_columns(lot=pl.Series(rng.exponential(size=options.height)) / odds)
    ring = options.update(first, on=[*place, "other"]).with_columns(
        seat=pl.col("lot").rank("ordinal").over(place).cast(pl.Int64) - 1,
        seats=pl.len().over(place),
    )
    seated = named.join(ring.rename({"other": "group"}), on=[*place, "group"], how="left")
    seated = seated.drop("seats").join(ring.select(*place, "seats").unique(), on=place)
    moves = seated.join(pl.DataFrame({"step": range(1, _COPIES + 1)}), how="cross")
    moves = moves.filter(pl.col("step") < pl.col("seats").max().over("position")).with_columns(
        seat=(pl.col("seat").fill_null(0) + pl.col("step")) % pl.col("seats")
    )
    moves = moves.join(ring, on=[*place, "seat"]).sort("position", "step")
    originals = moves.unique(["position", "step"], maintain_order=True)["position"]
    swaps = moves.with_columns(position=pl.struct("position", "step").rle_id())
    both = train.joined(_copies(train, originals, swaps))
    original = np.concatenate([np.arange(len(train)), originals.to_numpy()])
    is_copy = np.arange(len(both)) >= len(train)
    weight = 1 / np.bincount(original)[original]
    return replace(both, rows=both.rows.with_columns(weight=weight, is_copy=is_copy))
