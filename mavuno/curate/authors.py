"""The sources' own authors, where the texts name them with no @. They are always masked."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from mavuno.io.platforms import PRIVATE_PLATFORMS
from mavuno.runtime.handles import in_common_use, is_distinctive
from mavuno.runtime.identity.marks import handle_key
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import AUTHOR_COLUMNS, has_withdrawals, is_withdrawn
from mavuno.text.names.features import Listing, keys_of, shipped_lexicon

_SHORTEST_PLAIN_HANDLE = 7  # a shorter run of letters is too easily a word that we do not know


@dataclass(frozen=True)
class Authors:
    handles: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # display names of several words
    chat_names: tuple[str, ...] = ()  # each word of a name, which is masked in private chats


def is_chat() -> pl.Expr:
    return pl.col("platform").is_in(PRIVATE_PLATFORMS).fill_null(False)


def distinct_authors(records: pl.LazyFrame) -> pl.DataFrame:
    """Each `author` of a post or a text in lower case, its `letters`, and whether in a `chat`."""
    posts, author = records.filter(pl.col("kind") != "survey"), pl.col("author")
    named = [posts.select(author=column, chat=is_chat()).drop_nulls() for column in AUTHOR_COLUMNS]
    keys = pl.concat(named).unique().with_columns(handle_key(author)).drop_nulls()
    letters = author.str.replace_all(r"\P{L}+", "").str.replace_many(["ĩ", "ũ"], ["i", "u"])
    return keys.with_columns(letters=letters).collect(engine="streaming")


def named_authors(
    records: pl.LazyFrame,
    known: pl.DataFrame,
    usage: pl.LazyFrame,
    vault: Vault,
    kept: Iterable[str],
) -> Authors:
    """`usage` has the words that could be names or handles, as the first pass found them."""
    allowed = [" ".join(name.lower().removeprefix("@").split()) for name in (*kept, "user")]
    author, name = pl.col("author"), pl.col("name")
    authors = known.lazy().drop("letters").filter(~author.is_in(allowed))
    unlike_a_word = is_distinctive(name) | (name.str.len_chars() >= _SHORTEST_PLAIN_HANDLE)
    written = usage.filter("unknown", unlike_a_word).select(author=name).unique()
    handles, spaced = pl.collect_all(
        [
            authors.select(author).join(written, on="author", how="semi").unique(),
            authors.filter(pl.col("chat") | author.str.contains(r"\w[ .-]+\w")).unique(),
        ],
        engine="streaming",
    )
    suspects = handles["author"]
    if has_withdrawals(vault):  # no record may be left to know a forgotten author by
        others = written.select(author.alias("named handle")).collect(engine="streaming")
        suspects = pl.concat([suspects, others.filter(is_withdrawn(vault, others)).to_series()])
    bare = set(suspects) - {*allowed, *in_common_use(records, suspects)}
    words = _personal_words(spaced, usage)
    whole = words["author"].unique().sort()
    is_spaced = whole.str.contains(" ")
    return Authors(
        handles=(*sorted(bare), *whole.filter(~is_spaced & whole.str.contains(r"\w[.-]+\w"))),
        names=tuple(whole.filter(is_spaced)),
        chat_names=tuple(words.filter("chat")["word"].unique().sort()),
    )


def _personal_words(authors: pl.DataFrame, usage: pl.LazyFrame) -> pl.DataFrame:
    """The words of authors' names that could be a person's. "Kenya Power" has none."""
    words = authors.with_columns(word=pl.col("author").str.extract_all(r"\p{L}[\p{L}'’]{2,}"))
    words = words.explode("word").drop_nulls()
    if words.is_empty():
        return words
    words = words.hstack(shipped_lexicon().look_up(keys_of(words["word"])).drop("word"))
    listing, frequency = pl.col("listing"), pl.col("frequency")
    is_name = (listing == Listing.LOCAL_NAME) & (frequency < 4)
    words = words.filter(is_name | (listing <= Listing.PROPER_NOUN) & (frequency <= 1))
    # A source can have millions of authors, and few of them are named.
    written = words.lazy().join(usage, left_on="key", right_on="name", how="semi")
    return pl.concat([written.collect(engine="streaming"), words.filter("chat")])
