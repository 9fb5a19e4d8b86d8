"""The gate's own look for personal data. It shares no pattern with the redactor, on purpose."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.runtime.identity.marks import handle_key
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import AUTHOR_COLUMNS, has_withdrawals, is_withdrawn

LINK, DIGITS, HANDLE, AUTHOR = "a link", "a long run of digits", "a handle", "an author's handle"

_MONEY = r"(?:(?:[ku]|t\.?)?shs?|kes|tzs|ugx|usd|shilingi|shillings?|dola|bob)"
_AMOUNT = (
    rf"(?i)(?:\b{_MONEY}|[$€£])[.:]? ?[0-9]+|[0-9]+ ?(?:/[=-]|(?:{_MONEY}|[mg]bs?)\b)"
    r"|(?:^|[^0-9])[1-9][0-9]*000(?:[^0-9]|$)"
)
_SHAPES = {
    "a phone number": (
        r"(?:^|[^0-9.,/*-])(?:\+?254[ .-]?|0)[17][0-9]{2}(?:[ .-]?[0-9]){6}(?:[^0-9]|$)"
    ),
    "an e-mail address": r"(?-u)[A-Za-z0-9]@[\w-]+\.(?:com|org|net|edu|gov|info|(?:\w+\.)?ke)\b",
    LINK: r"(?i-u)https?://[a-z0-9]|\bwww\.\w+\.\w|\bt\.co/\w",
}
_MENTION = r"(?-u:\B)@[A-Za-z_][A-Za-z0-9_]{2,}"
_PRICE_OR_PLACEHOLDER = rf"^(?:user|{_MONEY}(?:[0-9]{{1,6}}[a-z]{{0,4}})?)$"
_POSSIBLE_HANDLE = "@[A-Za-z0-9_]+|#?[A-Za-z0-9_]*[0-9_][A-Za-z0-9_]*"
# Words with a number in them, which somebody has also taken as a handle.
_EVERYDAY_TERM = (
    rf"^(?:(?:covid|vision|agenda|form|grade|class|level|phase|top|iphone|windows|{_MONEY})"
    rf"_?[0-9]{{1,4}}|[0-9]{{1,6}}(?:{_MONEY}|[mg]bs|mbps|hrs|hours|days|mins|yrs|years))$"
)
_MANY_WRITERS = 5


@dataclass(frozen=True)
class Handles:
    """The sources' authors. They stay in a file, since there can be millions."""

    file: Path
    public: tuple[str, ...]  # the recipe's brands and public figures, in lower case

    @classmethod
    def store(
        cls,
        records: pl.LazyFrame,
        public: Iterable[str],
        file: Path,
        forgotten: Iterable[str] = (),
        vocabulary: Iterable[str] = (),
    ) -> "Handles":
        """From collected records. `vocabulary` holds the names of tasks and classes."""
        allowed = tuple(handle.strip().removeprefix("@").lower() for handle in public)
        handle, posts = pl.col("handle"), records.filter(pl.col("kind") != "survey")
        named = [posts.select(handle=handle_key(pl.col(name))) for name in AUTHOR_COLUMNS]
        named.append(pl.LazyFrame({"handle": list(forgotten)}, {"handle": pl.String}))
        authors = pl.concat(named).filter(handle.str.contains("^[a-z0-9_]+$"))
        private = authors.filter(~handle.is_in([*allowed, "user"]))
        known = private.unique().collect(engine="streaming")
        suspects = known.filter(_is_distinctive(handle))
        words = re.findall("[a-z0-9_]+", " ".join(vocabulary).lower())
        words += _in_common_use(records, suspects) if suspects.height else []
        bare = _is_distinctive(handle) & ~handle.is_in(words)
        known.with_columns(bare=bare).write_parquet(file)
        return cls(file, allowed)

    def named_in(self, texts: pl.Series) -> pl.DataFrame:
        """The `position` of each text that names an author, and the `word` that does."""
        with_at = pl.col("word").str.starts_with("@")
        words = _found(texts, _POSSIBLE_HANDLE)
        words = words.with_columns(handle=pl.col("word").str.strip_prefix("@"))
        known = pl.scan_parquet(self.file, glob=False)
        known = known.filter(pl.col("handle").is_in(words["handle"].unique().implode()))
        return words.join(known.collect(), on="handle").filter(with_at | pl.col("bare"))

    def mask(self, texts: pl.Series) -> pl.Series:
        """Replace authors named without an @, which a redactor that sees one text cannot know."""
        named = self.named_in(texts)
        if named.is_empty():
            return texts
        found, positions = set(named["word"]), named["position"].unique().sort()

        def masked(word: re.Match[str]) -> str:
            return "@user" if word[0].lower() in found else word[0]

        changed = [re.sub("[@#]?[A-Za-z0-9_]+", masked, text) for text in texts.gather(positions)]
        return texts.clone().scatter(positions, changed)


def _is_distinctive(word: pl.Expr) -> pl.Expr:
    """Without its @, only a handle with a digit or an underscore differs from a word."""
    marked = word.str.contains("[0-9_]") & word.str.contains("[a-z]{3}")
    return marked & (word.str.len_bytes() >= 6) & ~word.str.contains(_EVERYDAY_TERM)


def _words(rows: pl.LazyFrame, text: str, *kept: pl.Expr) -> pl.LazyFrame:
    found = rows.select(*kept, word=pl.col(text).str.extract_all(_POSSIBLE_HANDLE)).explode("word")
    word = pl.col("word").str.to_lowercase()
    return found.drop_nulls("word").with_columns(handle=word.str.strip_chars_start("@#"))


def _in_common_use(records: pl.LazyFrame, handles: pl.DataFrame) -> list[str]:
    """Handles that many people write as a word, and more than write them with an @."""
    own = records.filter(~pl.col("is_retweet").fill_null(False))
    writer, text = pl.coalesce("author", "text").hash().alias("writer"), pl.col("text").hash()
    uses = _words(own, "text", writer, text).join(handles.lazy(), on="handle", how="semi")
    with_at = pl.col("word").str.starts_with("@")
    counts = uses.group_by("handle").agg(
        pl.col("writer", "text").filter(~with_at).n_unique(),
        mentioners=pl.col("writer").filter(with_at).n_unique(),
    )
    writers = pl.min_horizontal("writer", "text")
    common = counts.filter(writers >= _MANY_WRITERS, writers > pl.col("mentioners"))
    return common.collect(engine="streaming")["handle"].to_list()


def forgotten_handles(vault: Vault, curated: pl.LazyFrame) -> list[str]:
    """Authors of forgotten posts whom others still name. No record may be left to know them by."""
    if not has_withdrawals(vault):
        return []
    words = _words(curated, "clean_text").select(pl.col("handle").alias("named handle"))
    named = words.unique().collect(engine="streaming")
    return named.filter(is_withdrawn(vault, named)).to_series().to_list()


def _found(texts: pl.Series, pattern: str) -> pl.DataFrame:
    matches = pl.DataFrame({"word": texts.str.extract_all(pattern)}).with_row_index("position")
    return matches.explode("word").drop_nulls().with_columns(pl.col("word").str.to_lowercase())


def find_personal_data(texts: pl.Series, handles: Handles) -> pl.DataFrame:
    """The `position` of each text that holds some, and the `problem` in words."""
    long = texts.str.contains("[0-9]{9}").arg_true()
    unexplained = texts.gather(long).str.replace_all(_AMOUNT, " ").str.contains("[0-9]{9}")
    mentions = _found(texts, _MENTION).with_columns(handle=pl.col("word").str.slice(1))
    handle = pl.col("handle")
    private = ~handle.is_in(handles.public) & ~handle.str.contains(_PRICE_OR_PLACEHOLDER)
    positions = {
        **{name: texts.str.contains(shape).arg_true() for name, shape in _SHAPES.items()},
        DIGITS: long.filter(unexplained),
        AUTHOR: handles.named_in(texts)["position"],
        HANDLE: mentions.filter(private)["position"],
    }
    found = [
        where.to_frame("position").with_columns(problem=pl.lit(name))
        for name, where in positions.items()
    ]
    return pl.concat(found).unique(maintain_order=True)
