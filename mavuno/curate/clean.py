"""The first pass: everything that can be known of a record from the record alone."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.curate.demographics import Spellings, respelt
from mavuno.curate.overrides import apply_corrections
from mavuno.recipe.curate import CurateSettings
from mavuno.runtime.schemas import CURATED, TAXONOMY, with_prefix
from mavuno.runtime.tables import read_shard, write_shard
from mavuno.text.duplicates import signatures
from mavuno.text.language import analyse, langdetect_languages
from mavuno.text.lexicons import Lexicons
from mavuno.text.normalise import normalise
from mavuno.text.places import locate_records
from mavuno.text.redaction import redact_column

# Prefixes of the columns that only this stage reads.
FOUND = "found_"  # how many items of one kind redaction replaced
HUMAN = "human_"  # a source's own taxonomy flag
OURS = "ours_"  # the lexicons' count, where a source has its own

_RETWEET = r"^RT @\w"


@dataclass(frozen=True)
class Cleaner:
    """Writes a shard's cleaned rows and its signatures, each under the shard's own name."""

    settings: CurateSettings
    lexicons: Lexicons
    spellings: Spellings
    overrides: pl.DataFrame
    rows: Path
    signatures: Path

    def __call__(self, shard: Path) -> None:
        records = read_shard(shard)
        natural = normalise(records["text"].fill_null(""))
        # Tags and duplicates come from redacted text, so switching redaction off moves neither.
        redacted = redact_column(natural, self.settings.keep_handles)
        signed = signatures(redacted["text"])
        write_shard(signed.with_columns(records["row"]), self.signatures / shard.name)
        rows = records.with_columns(
            *respelt(self.spellings),
            *locate_records(records).get_columns(),
            *redacted.drop("text").select(pl.all().name.prefix(FOUND)).get_columns(),
            clean_text=redacted["text"] if self.settings.redact else natural,
            text_hash=signed["text_hash"],
            author="person",
            is_retweet=pl.col("is_retweet").fill_null(False) | natural.str.contains(_RETWEET),
        )
        rows = apply_corrections(_with_tags(rows, self._tags(redacted["text"])), self.overrides)
        rows = rows.with_columns(language_group=_language_group())
        private = set(records.columns) - {*CURATED, *self.spellings, "referenced_id"}
        private -= set(with_prefix(private, TAXONOMY))
        write_shard(rows.drop(private), self.rows / shard.name)

    def _tags(self, texts: pl.Series) -> pl.DataFrame:
        tags = analyse(texts, self.lexicons)
        if self.settings.language_model == "langdetect":
            tags = tags.with_columns(langdetect_languages(texts).get_columns())
        return tags.rename({"confidence": "language_confidence"})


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
