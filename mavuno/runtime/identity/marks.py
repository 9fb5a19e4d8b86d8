"""Keyed hashes of ids and texts. They are stored in the vault, so changing one changes a format."""

from dataclasses import dataclass
from hashlib import blake2b
from itertools import repeat

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from mavuno.runtime.schemas import Schema
from mavuno.runtime.vault import Vault
from mavuno.text.duplicates.shingles import comparable
from mavuno.text.normalise import normalise

SKETCH = [f"sketch_{word}" for word in range(4)]
SKETCH_BITS = 64 * len(SKETCH)
WORDING: Schema = {
    "content": pl.UInt64,  # the text without case, spacing, punctuation, handles or links
    "opening": pl.UInt32,  # its first letters, which a retweet that was cut short still has
    "letters": pl.UInt32,
    "is_cut": pl.Boolean,
    **dict.fromkeys(SKETCH, pl.UInt64),  # a bit for each run of three letters
}

_OPENING = 40
_HEAD, _TAIL = 120, 80  # the letters of a long text that are sketched: more would fill every bit
_RETWEET_PREFIX = r"^(?:RT @[\w.]+ ?: ?)+"
_CUT = r"(?:…|\.\.\.)\s*(?:https?://\S*)?$"
_AT_ONCE = 200_000


def plain_id(ids: pl.Expr) -> pl.Expr:
    """An id as it is after a spreadsheet or a typist: without case, spaces or leading zeros."""
    plain = ids.str.replace_all(r"\s", "").str.to_lowercase()
    return plain.str.replace(r"^0+([0-9]+)$", "$1")


def handle_key(authors: pl.Expr) -> pl.Expr:
    return authors.str.strip_chars().str.strip_prefix("@").str.to_lowercase().replace("", None)


@dataclass(frozen=True)
class Marker:
    seed: int

    @classmethod
    def of(cls, vault: Vault) -> "Marker":
        return cls(int.from_bytes(blake2b(b"marks", key=vault.key(), digest_size=8).digest()))

    def __call__(self, values: pl.Series) -> pl.Series:
        """A 64-bit mark for each string, and null for null."""
        marks = pl.repeat(None, len(values), dtype=pl.UInt64, eager=True).alias(values.name)
        present = values.drop_nulls().cast(pl.String).cast(pl.Binary)
        found = np.empty(len(present), np.uint64)
        for start in range(0, len(present), _AT_ONCE):
            chunk = present.slice(start, _AT_ONCE).to_list()
            found[start : start + _AT_ONCE] = np.fromiter(
                map(xxh3_64_intdigest, chunk, repeat(self.seed)), np.uint64, len(chunk)
            )
        if len(present) == len(values):
            return pl.Series(values.name, found)
        if present.is_empty():
            return marks
        return marks.scatter(values.is_not_null().arg_true(), pl.Series(found))

    def short(self, values: pl.Series) -> pl.Series:
        """A 32-bit mark, for values that are few or that only support other evidence."""
        distinct = values.cast(pl.String).drop_nulls().unique()
        marks = (self(distinct) % 2**32).cast(pl.UInt32)
        if len(marks) < 2 and not values.has_nulls():
            return marks.new_from_index(0, len(values)) if len(values) else marks
        return values.cast(pl.String).replace_strict(
            distinct, marks, default=None, return_dtype=pl.UInt32
        )

    def wordings(self, texts: pl.Series) -> pl.DataFrame:
        """The WORDING of each text, which depends on that text alone."""
        natural = normalise(texts.fill_null(""))
        words = comparable(natural.str.replace(_RETWEET_PREFIX, ""))
        joined = words.str.replace_all(" ", "", literal=True)
        letters = joined.str.replace_all(r"[^\p{L}\p{N}]+", "").fill_null("").alias("letters")
        own, count = pl.col("letters"), pl.col("letters").str.len_chars()
        ends = own.str.head(_HEAD) + own.str.tail(_TAIL)
        parts = letters.to_frame().select(
            count,
            opening=pl.when(count >= _OPENING).then(own.str.head(_OPENING)),
            sketched="^" + pl.when(count > _HEAD + _TAIL).then(ends).otherwise(own) + "$",
        )
        return pl.DataFrame(
            {
                "content": self(joined.fill_null(natural)),
                "opening": (self(parts["opening"]) % 2**32).cast(pl.UInt32),
                "letters": parts["letters"],
                "is_cut": natural.str.contains(_CUT),
                **dict(zip(SKETCH, self._sketches(parts["sketched"]).T, strict=True)),
            }
        )

    def _sketches(self, texts: pl.Series) -> np.ndarray:
        lengths = texts.str.len_bytes().to_numpy().astype(np.int64)
        stream = np.frombuffer(texts.str.join("").item().encode() + b"  ", np.uint8)
        runs = stream[:-2].astype(np.uint32) << 16 | stream[1:-1].astype(np.uint32) << 8
        runs |= stream[2:]
        runs ^= np.uint32(self.seed % 2**32)
        for factor in (0x85EBCA6B, 0xC2B2AE35):
            runs ^= runs >> np.uint32(13)
            runs *= np.uint32(factor)
        places = np.repeat(np.arange(len(texts)) * SKETCH_BITS, lengths) + (runs >> np.uint32(24))
        ends = np.cumsum(lengths)
        places[np.concatenate([ends - 1, ends - 2])] = -1  # these run into the next text
        bits = np.zeros(len(texts) * SKETCH_BITS + 1, bool)
        bits[places] = True
        return np.packbits(bits[:-1]).view("<u8").reshape(len(texts), len(SKETCH))
