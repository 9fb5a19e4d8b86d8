"""Tokens for models: unlike the language tagger's words, they include emoji and punctuation."""

import polars as pl

_TOKEN = r"<\w{1,20}>|\w{1,30}|[^\w\s]"  # a placeholder, a word or a mark
_MOST_CHARACTERS = 20_000


def tokens_of(texts: pl.Series) -> pl.Series:
    """A list of lower-case tokens for each text."""
    return texts.str.head(_MOST_CHARACTERS).str.to_lowercase().str.extract_all(_TOKEN)


def character_grams(words: pl.Series, sizes: range) -> pl.DataFrame:
    """Each n-gram as `term`, with its word's position as `owner`. A space marks a word's ends."""
    word, start = pl.col("term"), pl.col("start")
    padded = (" " + words + " ").to_frame("term").with_row_index("owner")
    starts = padded.with_columns(start=pl.int_ranges(word.str.len_chars() - 1)).explode("start")
    return pl.concat(
        starts.filter(start + size <= word.str.len_chars()).select(
            "owner", word.str.slice(start, size)
        )
        for size in sizes
    )
