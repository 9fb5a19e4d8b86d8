"""Every record and person that the vault has seen. It holds no text and no name."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from mavuno.errors import damaged
from mavuno.runtime.atomic import replacing_durably
from mavuno.runtime.identity.marks import WORDING
from mavuno.runtime.identity.near import near_pairs
from mavuno.runtime.schemas import Schema
from mavuno.runtime.tables import conform
from mavuno.runtime.vault import Vault

# What a row shows of itself, as marks.
MARKS: Schema = {
    "post": pl.UInt64,  # its id on its platform
    "platform": pl.UInt32,
    "source": pl.UInt32,
    "given": pl.UInt64,  # its table's own id; in a survey, the respondent's with the question
    "writer": pl.UInt64,  # the handle or respondent id
    "minute": pl.UInt32,
    "exact": pl.UInt64,  # the raw text
    "cites": pl.UInt64,  # the post that it retweets or quotes
    "panel": pl.UInt32,  # this and the rest are null outside surveys
    "question": pl.UInt32,
    "answers": pl.UInt32,  # all that the response says in words
    "response": pl.UInt32,  # those, with its time and demographics
}
# An entry for each wording that a record has had, those of the last run first.
ENTRIES: Schema = {
    "key": pl.UInt64,  # the mark of the id, which keeps it from ever naming another record
    "id": pl.String,  # null once withdrawn
    "person": pl.String,  # the pseudonym of whoever wrote its words
    "other": pl.String,  # that of who retweeted it, or whom it quotes
    "is_present": pl.Boolean,  # the sources held it in the last run
    **MARKS,
    **WORDING,
}
# The pseudonyms of handles, account numbers and merged people that stand for another person.
ALIASES: Schema = {"alias": pl.String, "person": pl.String}

IN_SURVEY = pl.col("panel").is_not_null()
IS_SILENT = IN_SURVEY & pl.col("question").is_null()  # a respondent with no answer, so no record
# Long enough that two people are unlikely to write it unaided. Answers to one question are alike.
IS_DISTINCTIVE = pl.col("letters") >= pl.when(IN_SURVEY).then(40).otherwise(25)
_NEAR_COPY = 0.82


def stored_file(vault: Vault, name: str) -> Path:
    return vault.part("identities") / f"{name}.parquet"


def read_stored(vault: Vault, name: str, schema: Schema) -> pl.DataFrame:
    file = stored_file(vault, name)
    if not file.exists():
        return pl.DataFrame(schema=schema)
    try:
        return pl.read_parquet(file, columns=list(schema), glob=False)
    except pl.exceptions.PolarsError as error:
        raise damaged(file) from error


def store(vault: Vault, name: str, table: pl.DataFrame, schema: Schema) -> None:
    with replacing_durably(stored_file(vault, name)) as file:
        conform(table, schema).write_parquet(file, compression="lz4", statistics=False)


def read_entries(vault: Vault, *columns: str) -> pl.DataFrame:
    return read_stored(vault, "records", {name: ENTRIES[name] for name in columns or ENTRIES})


def read_aliases(vault: Vault) -> pl.DataFrame:
    return read_stored(vault, "people", ALIASES)


def as_person(pseudonyms: pl.Expr, aliases: pl.DataFrame) -> pl.Expr:
    return pseudonyms.replace(aliases["alias"], aliases["person"]) if aliases.height else pseudonyms


def among(column: str, values: pl.Series | Iterable[object]) -> pl.Expr:
    listed = (
        values if isinstance(values, pl.Series) else pl.Series([*values], dtype=ENTRIES[column])
    )
    return pl.col(column).is_in(listed.drop_nulls().implode()).fill_null(False)


def differ(column: str, suffix: str = "_known") -> pl.Expr:
    """Both sides of a join have a value, and it is not the same."""
    return (pl.col(column) != pl.col(column + suffix)).fill_null(False)


def copies_of(originals: pl.DataFrame, entries: pl.DataFrame, anyones: bool) -> pl.DataFrame:
    """The entries that repeat an original, as `key` and `original`, which is its key.

    A short post counts if no other person is known to have written it, or with `anyones`.
    A short answer to a survey never does.
    """
    known = originals.select(
        "person", "platform", "panel", "is_cut", "content", "opening", original="key"
    )
    same = entries.join(known.unique(), on="content", suffix="_known")
    in_posts = ~IN_SURVEY & pl.col("panel_known").is_null()
    same = same.filter(
        IS_DISTINCTIVE | (in_posts & (anyones | ~(differ("person") | differ("platform"))))
    )
    cut = entries.join(known.unique(), on="opening", suffix="_known")
    cut = cut.filter(pl.col("is_cut") | pl.col("is_cut_known"), in_posts, ~differ("person"))
    long, theirs = (side.filter(IS_DISTINCTIVE, ~IN_SURVEY) for side in (entries, originals))
    pairs = near_pairs(long, theirs := theirs.unique("content"), _NEAR_COPY)
    near = pl.DataFrame(
        {"key": long["key"].gather(pairs["left"]), "original": theirs["key"].gather(pairs["right"])}
    )
    return pl.concat(part.select("key", "original") for part in (same, cut, near)).unique()
