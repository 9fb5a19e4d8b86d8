"""The narrow facts by which a row is recognised."""

import polars as pl

from mavuno.io.files.ids import MADE_ID, id_claims
from mavuno.recipe.sources import Source
from mavuno.runtime.identity.marks import Marker, handle_key, plain_id
from mavuno.runtime.identity.registry import MARKS
from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.runtime.tables import conform

# A table may number its users from 1, so a short number means something only in its source.
_LONGEST_LOCAL_NUMBER = 3
NAMES = ("handle", "account", "other_handle", "other_account")


def marked_rows(records: pl.DataFrame, source: Source, marker: Marker) -> pl.DataFrame:
    """MARKS, the claims to an id, and the NAMES of the row's writer and of its other person."""
    text = pl.col("text").fill_null("")
    facts = _survey_facts(records, source) if source.survey else _post_facts(records, source)
    facts = facts.hstack(records.select(exact=text, source=pl.lit(source.name)))
    marks = [
        (marker if MARKS[column.name] == pl.UInt64 else marker.short)(column)
        for column in facts
        if column.name in MARKS
    ]
    minutes = (records["created_at"].dt.epoch("s") // 60).cast(pl.UInt32, strict=False)
    rows = conform(pl.DataFrame(marks).with_columns(minute=minutes), MARKS)
    names = conform(facts, dict.fromkeys(NAMES, pl.String))
    return rows.hstack(names).hstack(id_claims(records, source.name))


def _post_facts(posts: pl.DataFrame, source: Source) -> pl.DataFrame:
    def names(author: str) -> tuple[pl.Expr, pl.Expr]:
        handle, number = handle_key(pl.col(author)), pl.col(f"{author}_id")
        is_local = handle.is_not_null() & (number.str.len_bytes() <= _LONGEST_LOCAL_NUMBER)
        return handle, "id:" + pl.when(is_local).then(f"{source.name}/" + number).otherwise(number)

    poster, cited = names("author"), names("referenced_author")
    # A retweet belongs to whoever wrote its words.
    retweet = pl.col("is_retweet").fill_null(False)
    named = {
        name: pl.when(retweet).then(in_retweet).otherwise(otherwise)
        for name, in_retweet, otherwise in zip(NAMES, cited + poster, poster + cited, strict=True)
    }
    return posts.select(
        "platform",
        **named,
        post="platform_id",
        given=plain_id(pl.col("given_id")),
        writer=plain_id(pl.coalesce(poster)),
        cites="referenced_id",
    )


def respondent_id(authors: pl.Expr, panel: str) -> pl.Expr:
    """The id in PANEL/RESPONDENT, unless Mavuno made it up from the answers."""
    given = authors.str.strip_prefix(f"{panel}/")
    return pl.when(~given.str.contains(MADE_ID)).then(plain_id(given))


def _survey_facts(answers: pl.DataFrame, source: Source) -> pl.DataFrame:
    assert source.survey
    panel = source.survey.panel or source.name
    writer = respondent_id(pl.col("author"), panel)
    letters = pl.col("text").fill_null("").str.to_lowercase().str.replace_all("[^a-z0-9]+", "")
    said = letters.sort().str.join("\n").over("response")
    minute = pl.col("created_at").dt.epoch("s") // 60
    described = sorted(with_prefix(answers.columns, ATTRIBUTE))
    return answers.select(
        "question",
        handle="author",
        writer=writer,
        given=writer + "\n" + pl.col("question").fill_null(""),
        panel=pl.lit(panel),
        answers=said,
        response=pl.concat_str(said, minute, *described, separator="\n", ignore_nulls=True),
    )
