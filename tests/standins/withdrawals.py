"""Tombstones without the rest of `forget`."""

import polars as pl

from mavuno.runtime.identity.marks import Marker, handle_key
from mavuno.runtime.withdrawals import read_tombstones, write_tombstones


def withdraw(vault, posts=(), authors=(), author_ids=()):
    """Add tombstones for plain ids, handles and account numbers."""
    tombstones = read_tombstones(vault)
    tombstones.posts |= {*Marker.of(vault)(pl.Series([*posts], dtype=pl.String))}
    names = pl.Series([*authors, *(f"id:{number}" for number in author_ids)], dtype=pl.String)
    keys = pl.select(handle_key(pl.lit(names))).to_series()
    tombstones.people |= {*vault.pseudonyms("author", keys)}
    write_tombstones(vault, tombstones)
