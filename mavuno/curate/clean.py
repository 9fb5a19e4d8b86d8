"""The first pass: all that can be known of a record from the record and the settings alone.

It is the costly one. Rulings and whatever needs the whole corpus come in finish.py, so they never
make it run again.
"""

from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from mavuno.curate.names import is_open
from mavuno.io.platforms import PLATFORMS
from mavuno.recipe.curate import CurateSettings
from mavuno.runtime.handles import POSSIBLE_HANDLE, is_distinctive
from mavuno.text.duplicates import signatures
from mavuno.text.language import analyse_around, langdetect_languages
from mavuno.text.lexicons import Lexicons
from mavuno.text.names.circumstances import with_circumstances
from mavuno.text.names.figures import figures
from mavuno.text.names.finder import find_names, mask
from mavuno.text.normalise import normalise
from mavuno.text.places import PLACE_FIELDS, locate_records
from mavuno.text.redaction import redact_patterns
from mavuno.text.words import batches

FOUND = "found_"  # the prefix of a count of the items of one kind that redaction replaced
_SETTINGS = {"keep_handles", "keep_names", "language_model", "redact"}  # all that this pass reads
_RETWEET = r"^RT @\w"


@dataclass(frozen=True)
class Cleaner:
    """Gives a batch's texts, signatures, mentions and usage.

    In `mentions`, `row` is a position in the batch.
    """

    READS: ClassVar = ["text", "kind", "platform", "is_retweet", "person", *PLACE_FIELDS]

    settings: CurateSettings
    lexicons: Lexicons

    @property
    def inputs(self) -> object:
        """All that its results depend on, bar the records."""
        return [self.settings.model_dump(include=_SETTINGS), self.lexicons.additions]

    def clean(self, records: pl.DataFrame) -> dict[str, pl.DataFrame]:
        natural = normalise(records["text"].fill_null(""))
        syntaxes = {name: platform.handle for name, platform in PLATFORMS.items()}
        syntax = records["platform"].replace_strict(syntaxes, default=None, return_dtype=pl.String)
        # Tags and duplicates come from redacted text, so switching redaction off moves neither.
        found = redact_patterns(natural, self.settings.keep_handles, syntax)
        tags, mentions, usage = self.read(found["text"])
        redacted = mask(found["text"], mentions.filter("masked"))
        if self.settings.language_model == "langdetect":
            tags = tags.with_columns(langdetect_languages(redacted).get_columns())
        signed = signatures(redacted)
        is_retweet = records["is_retweet"].fill_null(False) | natural.str.contains(_RETWEET)
        texts = tags.rename({"confidence": "language_confidence"}).with_columns(
            *locate_records(records).get_columns(),
            *found.drop("text").select(pl.all().name.prefix(FOUND)).get_columns(),
            with_names=found["text"],
            natural=pl.lit(None, pl.String) if self.settings.redact else natural,
            is_retweet=is_retweet,
        )
        writer = pl.when(~is_retweet).then("person")
        about = records.select(open=is_open(), writer=writer, text_hash=signed["text_hash"])
        mentions = mentions.hstack(about[mentions["row"]])
        return {"texts": texts, "signatures": signed, "mentions": mentions, "usage": usage}

    def read(self, texts: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """Language tags, names and the use of words, from one tokenising."""
        tags, mentions, usage, start = [], [], [], 0
        keep = tuple(self.settings.keep_names)
        for batch in batches(texts):
            names = find_names(batch, keep)
            found = with_circumstances(names.mentions, batch, figures(keep))
            tags.append(analyse_around(names, self.lexicons))
            mentions.append(found.with_columns(pl.col("row") + start))
            usage.append(names.usage)
            start += len(batch)
        usage.append(_handle_like(texts))
        return pl.concat(tags), pl.concat(mentions), pl.concat(usage, how="diagonal")


def _handle_like(texts: pl.Series) -> pl.DataFrame:
    """Words such as `wanjiku_254`, which could be an author's handle without its @."""
    marked = texts.filter(texts.str.contains(r"(?-u)[A-Za-z][0-9_]|[0-9_][A-Za-z]"))
    words = marked.str.extract_all(POSSIBLE_HANDLE).explode().unique().str.to_lowercase()
    distinct = words.to_frame("name").filter(is_distinctive(pl.col("name")))
    return distinct.sort("name").with_columns(unknown=True)
