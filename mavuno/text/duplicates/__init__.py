"""Exact and near duplicates: `signatures` for each shard, then `group` over all of them."""

from mavuno.text.duplicates.grouping import THRESHOLD, group, joined
from mavuno.text.duplicates.sketches import SIGNATURE_COLUMNS, signatures, similarity

__all__ = ["SIGNATURE_COLUMNS", "THRESHOLD", "group", "joined", "signatures", "similarity"]
