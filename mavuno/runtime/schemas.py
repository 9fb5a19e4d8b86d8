"""The declared schema of every table that one stage writes for another."""

from collections.abc import Iterable

import polars as pl

Schema = dict[str, pl.DataType | type[pl.DataType]]

# Columns that depend on the recipe carry a prefix, and follow the declared ones.
ATTRIBUTE = "attr_"  # String: a demographic, such as attr_tribe
ITEM = "item_"  # Float64: a respondent's answer to a closed item
SCALE = "scale_"  # Float64: a respondent's score on a scale
TAXONOMY = "tax_"  # Int32: a count or 0/1 flag of the taxonomy, such as tax_sheng
FURTHER = "further_"  # String: a source's own column that `release.columns` lists
HELD_OUT = "held_out"  # String: a further split's name, on records whose `official_split` is test

HOLDOUT = -1  # the `fold` of predictions by the model that was fitted on the train split

RECORDS: Schema = {
    "row": pl.UInt32,  # position in this run's table: unique where ids repeat, never released
    "id": pl.String,
    "source": pl.String,
    "file": pl.String,  # where the source holds it, with `line`; never released
    "line": pl.Int64,
    "kind": pl.String,  # post (from a platform), survey, or text (any other table)
    "platform": pl.String,  # a key of io.platforms.PLATFORMS, null unless the kind is post
    "platform_id": pl.String,  # the exact id on that platform, null when there is none to trust
    "parent_id": pl.String,  # the platform's id of the post, video or comment that it answers
    "text": pl.String,  # raw
    "author": pl.String,  # a handle, or SOURCE/RESPONDENT in a survey
    "author_id": pl.String,
    "person": pl.String,  # the writer's pseudonym, over all their handles and accounts
    "created_at": pl.Datetime("us", "UTC"),
    "location": pl.String,
    "place": pl.String,
    "place_country": pl.String,
    "longitude": pl.Float64,
    "latitude": pl.Float64,
    "query": pl.String,
    "like_count": pl.Int64,
    "retweet_count": pl.Int64,
    "reply_count": pl.Int64,
    "quote_count": pl.Int64,
    "is_retweet": pl.Boolean,
    "referenced_id": pl.String,  # the post that this one retweets or quotes
    "referenced_author": pl.String,
    "referenced_author_id": pl.String,
    "is_truncated": pl.Boolean,  # the platform or the export cut the text short
    "question": pl.String,
    "official_split": pl.String,  # train, validation, test or null
}  # then ATTRIBUTE columns, and TAXONOMY columns where a source has human flags

# What the sources' private columns hold, as the hashes of `text.phrase_keys`.
PRIVATE_VALUES: Schema = {
    "source": pl.String,
    "column": pl.String,
    "kind": pl.String,  # name, contact, place or time
    "first": pl.UInt64,
    "key": pl.UInt64,
}

RESPONDENTS: Schema = {
    "author": pl.String,
    "person": pl.String,  # the pseudonym of whoever wrote its words, which curated rows call author
    "source": pl.String,
    "minutes": pl.Float64,
    "failed_attention": pl.Boolean,
    "weight": pl.Float64,  # null in a survey with no `weight`; never null in one that has it
    "stratum": pl.String,  # as written, so it means something only within its source
    "cluster": pl.String,
}  # then ITEM columns, as answered (not reverse-keyed)

# The records that curation kept, one per id. The raw text and author stay in RECORDS.
CURATED: Schema = {
    "row": pl.UInt32,
    "id": pl.String,
    "source": pl.String,
    "kind": pl.String,
    "platform": pl.String,
    "platform_id": pl.String,
    "parent_id": pl.String,
    "clean_text": pl.String,  # normalised and redacted
    "author": pl.String,  # a keyed pseudonym
    "created_at": pl.Datetime("us", "UTC"),
    "is_retweet": pl.Boolean,
    "question": pl.String,
    "official_split": pl.String,
    "country": pl.String,
    "county": pl.String,
    "language": pl.String,
    "language_confidence": pl.Float32,
    "code_switched": pl.Boolean,
    "sheng": pl.Boolean,
    "language_group": pl.String,  # English, Swahili, code-switched, Sheng or other
    "text_hash": pl.UInt64,  # equal for exact duplicates; null for a text with no words
    "duplicate_group": pl.UInt32,  # the lowest `row` among its duplicates, or its own
}  # then ATTRIBUTE columns (canonical values, refusals null) and TAXONOMY columns

DECISIONS: Schema = {
    "row": pl.UInt32,
    "id": pl.String,
    "step": pl.String,
    "action": pl.String,  # removed, withheld or flagged
    "reason": pl.String,
    "flag": pl.String,  # for a survey's quality check: its name in the recipe
    "kept_id": pl.String,  # for a duplicate: the copy that stayed
    "value": pl.String,  # what decided it, such as a profile's location; it may be personal
}

# A value is a class, a JSON array of classes (multi-label) or a decimal number, as text.
VOTES: Schema = {
    "id": pl.String,
    "task": pl.String,
    "annotator": pl.String,
    "kind": pl.String,  # human, llm, survey or unstated
    "value": pl.String,
    "codebook": pl.String,  # a JSON array of the labels that the voter had; null for all of today's
    "note": pl.String,  # an annotator's remark or an LLM's rationale; private
}

LABELS: Schema = {
    "id": pl.String,
    "task": pl.String,
    "value": pl.String,
    "origin": pl.String,  # a vote kind; an adjudicator's label is human
    "method": pl.String,  # how the votes were settled, such as adjudicator or unanimous
    "confidence": pl.Float64,
    "codebook": pl.String,  # as in VOTES: the row is uncoded for any label that it lacks
}

# What people and LLMs each said of a row, as `Task.encode` gives it: NaN where it is uncoded.
CODING: Schema = {
    "id": pl.String,
    "task": pl.String,
    "human": pl.List(pl.Float64),  # by anyone but an LLM; a tie is the mean of its votes
    "machine": pl.List(pl.Float64),  # the LLMs' merged vote, also where people voted
    "random": pl.Boolean,  # people coded the row as part of a random draw
}

# One row per curated record, in the same order.
SPLITS: Schema = {
    "row": pl.UInt32,
    "id": pl.String,
    "split": pl.String,  # train, validation, test, unlabelled or withheld (see its decision)
    "group": pl.UInt32,  # records joined by author or duplicate; the unit of resampling
    "fold": pl.Int16,  # null for rows outside cross-validation
    "reserved": pl.String,  # validation or test, for an unlabelled row kept for human labels
    "in_pool": pl.Boolean,  # unlabelled, and safe to pseudo-label
}

# Scores follow the task's labels; a continuous task has [value, probability of "high"].
PREDICTIONS: Schema = {
    "id": pl.String,
    "task": pl.String,
    "model": pl.String,
    "fold": pl.Int16,  # the fold that held the row out, or HOLDOUT
    "seed": pl.Int32,
    "scores": pl.List(pl.Float64),  # the label is the argmax; multi-label and "high": 0.5 or more
}

# Predictions for copies of a text in which the names of `group` and `other` changed places.
SWAPS: Schema = PREDICTIONS | dict.fromkeys(("attribute", "group", "other"), pl.String)

# Every record that any release has held. It is stored in the vault, so it is a stored format.
LEDGER: Schema = {
    "id": pl.String,
    "split": pl.String,
    "reserved": pl.String,
    "author": pl.String,  # the pseudonym
    "fold": pl.Int16,
    "text_hash": pl.UInt64,
}


def with_prefix(columns: Iterable[str], prefix: str) -> list[str]:
    """The recipe-dependent columns of one kind."""
    return [column for column in columns if column.startswith(prefix)]
