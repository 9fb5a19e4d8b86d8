"""The second pass: joins each cleaned shard with what the corpus and the maintainer say."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.curate.authors import Authors
from mavuno.curate.batches import CleanedShard
from mavuno.curate.clean import FOUND
from mavuno.curate.demographics import Spellings, respelt
from mavuno.curate.names import CorpusNames, spans_to_mask
from mavuno.curate.overrides import apply_corrections
from mavuno.curate.private import PrivateValues
from mavuno.io.overrides import Overrides
from mavuno.runtime.atomic import replacing
from mavuno.runtime.schemas import CURATED, TAXONOMY, with_prefix
from mavuno.runtime.tables import read_shard, write_shard
from mavuno.text.duplicates import signatures
from mavuno.text.names.finder import PLACEHOLDER, mask

# Prefixes of the columns that only this stage reads.
HUMAN = "human_"  # a source's own taxonomy flag
OURS = "ours_"  # the lexicons' count, where a source has its own


@dataclass(frozen=True)
class Finisher:
    """Writes a shard's rows and its signatures, each under the shard's own name."""

    names: CorpusNames
    authors: Authors
    spellings: Spellings
    overrides: Overrides
    rows: Path
    signatures: Path

    def __call__(self, work: tuple[CleanedShard, PrivateValues]) -> None:
        cleaned, private = work
        shard, mentions = cleaned.records, cleaned.mentions()
        texts, signed = cleaned.table("texts"), cleaned.table("signatures")
        columns = list(pl.read_parquet_schema(shard))
        wanted = {*CURATED, *self.spellings, "referenced_id", *with_prefix(columns, TAXONOMY)}
        records = read_shard(shard, [c for c in columns if c in wanted - {"author"} | {"person"}])
        mentions = mentions.with_columns(settled=self.names.masks())
        signed = _signed_again(signed, texts["with_names"], mentions)
        with replacing(self.signatures / f"{shard.stem}.arrow") as aside:
            signed.write_ipc(aside)
        rows = _with_tags(records.rename({"person": "author"}).drop("is_retweet"), texts)
        rows = rows.with_columns(
            *respelt(self.spellings),
            signed["text_hash"],
            clean_text=pl.coalesce("natural", "with_names"),
        )
        rows = self._masked(
            apply_corrections(rows, self.overrides.rows), mentions.filter("settled"), private
        )
        rows = rows.drop("natural", "with_names").with_columns(language_group=_language_group())
        write_shard(rows, self.rows / shard.name)

    def _masked(
        self, rows: pl.DataFrame, mentions: pl.DataFrame, private: PrivateValues
    ) -> pl.DataFrame:
        # Where the maintainer rewrote a text or switched redaction off, the finder has no say.
        found = rows[mentions["row"]].select(
            pl.col("natural").is_null() & (pl.col("clean_text") == pl.col("with_names"))
        )
        spans = spans_to_mask(
            rows,
            mentions.filter(found.to_series()),
            private.spans(rows),
            self.authors,
            self.overrides,
        )
        counts = {FOUND + "private_value": _count(spans, rows, "<contact>", "<place>", "<time>")}
        for kind, shown in (("name", PLACEHOLDER), ("handle", "@user")):
            counts[FOUND + kind] = pl.col(FOUND + kind) + _count(spans, rows, shown)
        return rows.with_columns(mask(rows["clean_text"], spans), **counts)


def _count(spans: pl.DataFrame, rows: pl.DataFrame, *shown: str) -> pl.Expr:
    places = spans.filter(pl.col("shown").is_in(shown))["row"]
    return pl.lit(pl.Series(np.bincount(places, minlength=rows.height), dtype=pl.UInt32))


def _signed_again(signed: pl.DataFrame, texts: pl.Series, mentions: pl.DataFrame) -> pl.DataFrame:
    """Two posts that differ in a public figure's name are no duplicates."""
    changed = mentions.filter(pl.col("settled") != pl.col("masked"))["row"].unique().sort()
    if changed.is_empty():
        return signed
    masked = mentions.filter("settled", pl.col("row").is_in(changed.implode()))
    again = signatures(mask(texts, masked).gather(changed))
    places = np.arange(signed.height)
    places[changed.to_numpy()] = signed.height + np.arange(len(changed))
    return pl.concat([signed, again])[places]


def _with_tags(rows: pl.DataFrame, tags: pl.DataFrame) -> pl.DataFrame:
    """Add the tags. Where a source has a human flag, it decides whether the feature is there."""
    flagged = [name for name in with_prefix(rows.columns, TAXONOMY) if name in tags.columns]
    rows = rows.rename({name: HUMAN + name for name in flagged}).hstack(tags)
    for name in flagged:
        human = pl.col(HUMAN + name)
        rows = rows.with_columns(
            pl.col(name).alias(OURS + name), pl.coalesce(human, name).alias(name)
        )
        if flag := {"tax_sheng": "sheng", "tax_code_mixing": "code_switched"}.get(name):
            rows = rows.with_columns(pl.coalesce(human > 0, flag).alias(flag))
    return rows


def _language_group() -> pl.Expr:
    main = pl.col("language").replace_strict({"en": "English", "sw": "Swahili"}, default="other")
    mixed = pl.when("code_switched").then(pl.lit("code-switched")).otherwise(main)
    return pl.when("sheng").then(pl.lit("Sheng")).otherwise(mixed)
