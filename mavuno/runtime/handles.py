"""When a word with no @ is an author's handle. Curation masks it, and the gate checks that."""

import polars as pl

POSSIBLE_HANDLE = "@[A-Za-z0-9_]+|#?[A-Za-z0-9_]*[0-9_][A-Za-z0-9_]*"
MONEY = r"(?:(?:[ku]|t\.?)?shs?|kes|tzs|ugx|usd|shilingi|shillings?|dola|bob)"
# Words with a number in them, which somebody has also taken as a handle.
_EVERYDAY_TERM = (
    rf"^(?:(?:covid|vision|agenda|form|grade|class|level|phase|top|iphone|windows|{MONEY})"
    rf"_?[0-9]{{1,4}}|[0-9]{{1,6}}(?:{MONEY}|[mg]bs|mbps|hrs|hours|days|mins|yrs|years))$"
)
_MANY_WRITERS = 5


def is_distinctive(word: pl.Expr) -> pl.Expr:
    """Without its @, only a handle with a digit or an underscore differs from a word."""
    marked = word.str.contains("[0-9_]") & word.str.contains("[a-z]{3}")
    return marked & (word.str.len_bytes() >= 6) & ~word.str.contains(_EVERYDAY_TERM)


def in_common_use(records: pl.LazyFrame, handles: pl.Series) -> list[str]:
    """Handles that many people write as a word, and more than write them with an @."""
    if handles.is_empty():
        return []
    own = records.filter(
        ~pl.col("is_retweet").fill_null(False),
        pl.col("text").str.contains_any(handles.to_list(), ascii_case_insensitive=True),
    )
    word = pl.col("word")
    uses = own.select(
        writer=pl.coalesce("author", "text").hash(),
        text=pl.col("text").hash(),
        word=pl.col("text").str.extract_all("@?[A-Za-z0-9_]+"),
    ).explode("word")
    uses = uses.with_columns(handle=word.str.to_lowercase().str.strip_prefix("@"))
    with_at = word.str.starts_with("@")
    counts = (
        uses.filter(pl.col("handle").is_in(handles.implode()))
        .group_by("handle")
        .agg(
            pl.col("writer", "text").filter(~with_at).n_unique(),
            mentioners=pl.col("writer").filter(with_at).n_unique(),
        )
    )
    writers = pl.min_horizontal("writer", "text")
    common = counts.filter(writers >= _MANY_WRITERS, writers > pl.col("mentioners"))
    return common.collect(engine="streaming")["handle"].to_list()
