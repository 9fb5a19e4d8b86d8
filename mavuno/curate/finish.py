"""The second pass: joins each cleaned shard with what the corpus and the maintainer say."""

from dataclasses import dataclass
from functools import partial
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
from mavuno.io.overrides import READERS, Overrides
from mavuno.runtime.content_cache import ContentCache
from mavuno.runtime.schemas import CURATED, TAXONOMY, with_prefix
from mavuno.runtime.tables import read_shard, write_shard
from mavuno.text.duplicates import signatures
from mavuno.text.names.finder import PLACEHOLDER, mask
from mavuno.text.tags import LANGUAGE_GROUPS

# Prefixes of the columns that only this stage reads.
HUMAN = "human_"  # a source's own taxonomy flag
OURS = "ours_"  # the lexicons' count, where a source has its own


@dataclass(frozen=True)
class Finisher:
    """Gives the folder in the cache that holds a shard's `rows` and `signatures`."""

    names: CorpusNames
    authors: Authors
    spellings: Spellings
    overrides: Overrides
    cache: ContentCache

    def __call__(self, work: tuple[CleanedShard, PrivateValues]) -> Path:
        cleaned, private = work
        mentions = cleaned.mentions().with_columns(settled=self.names.masks())
        inputs = [
            *(cleaned.key, private.key, mentions["settled"].arg_true().to_list()),
            *(vars(self.authors), self.spellings, self.overrides.masked, self.overrides.unmasked),
            self._corrections(cleaned.records),
        ]
        return self.cache.entry(inputs, partial(self._finish, cleaned, mentions, private))

    def _corrections(self, shard: Path) -> object:
        """The rulings that change one of the shard's rows. To keep or drop one changes none."""
        changes = pl.col(list(READERS.keys() - {"action"}))
        ruled = self.overrides.rows.filter(pl.any_horizontal(changes.is_not_null()))
        if ruled.height:
            ruled = ruled.join(read_shard(shard, ["id"]), "id", "semi", maintain_order="left")
        return ruled.drop("line", "action").rows()

    def _finish(
        self, cleaned: CleanedShard, mentions: pl.DataFrame, private: PrivateValues, folder: Path
    ) -> None:
        shard, texts = cleaned.records, cleaned.table("texts")
        columns = list(pl.read_parquet_schema(shard))
        wanted = {*CURATED, *self.spellings, "referenced_id", *with_prefix(columns, TAXONOMY)}
        records = read_shard(shard, [c for c in columns if c in wanted - {"author"} | {"person"}])
        signed = _signed_again(cleaned.table("signatures"), texts["with_names"], mentions)
        signed.write_ipc(folder / "signatures")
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
        write_shard(rows, folder / "rows")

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
    mixed = pl.when("code_switched").then(pl.lit("code_switched")).otherwise("language")
    key = pl.when("sheng").then(pl.lit("sheng")).otherwise(mixed)
    return key.replace_strict(LANGUAGE_GROUPS, default=LANGUAGE_GROUPS["other"])
