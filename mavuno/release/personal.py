"""The gate's own look for personal data. It shares no pattern with the redactor, on purpose."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.runtime.handles import MONEY, POSSIBLE_HANDLE, in_common_use, is_distinctive
from mavuno.runtime.identity.marks import handle_key
from mavuno.runtime.tables import among
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import AUTHOR_COLUMNS, has_withdrawals, is_withdrawn

LINK, DIGITS, HANDLE, AUTHOR = "a link", "a long run of digits", "a handle", "an author's handle"

_AMOUNT = (
    rf"(?i)(?:\b{MONEY}|[$€£])[.:]? ?[0-9]+|[0-9]+ ?(?:/[=-]|(?:{MONEY}|[mg]bs?)\b)"
    r"|(?:^|[^0-9])[1-9][0-9]*000(?:[^0-9]|$)|[0-9][.,][0-9]+ ?%|\b0\.[0-9]+"
)
_SHAPES = {
    "a phone number": (
        r"(?:^|[^0-9.,/*-])(?:\+?254[ .-]?|0)[17][0-9]{2}(?:[ .-]?[0-9]){6}(?:[^0-9]|$)"
    ),
    "an e-mail address": r"(?-u)[A-Za-z0-9]@[\w-]+\.(?:com|org|net|edu|gov|info|(?:\w+\.)?ke)\b",
    LINK: r"(?i-u)https?://[a-z0-9]|\bwww\.\w+\.\w|\bt\.co/\w",
}
_MENTION = r"(?-u:\B)@[A-Za-z_][A-Za-z0-9_]{2,}"
_PRICE_OR_PLACEHOLDER = rf"^(?:user|{MONEY}(?:[0-9]{{1,6}}[a-z]{{0,4}})?)$"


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
        # Of perhaps millions, only the few that are written without an @ can be everyday words.
        written = _words(records, "text").filter(~pl.col("word").str.starts_with("@"))
        written = written.select(handle).filter(is_distinctive(handle))
        suspects = written.join(known.lazy(), "handle", "semi").unique().collect(engine="streaming")
        words = re.findall("[a-z0-9_]+", " ".join(vocabulary).lower())
        words += in_common_use(records, suspects["handle"])
        bare = is_distinctive(handle) & ~handle.is_in(words)
        known.with_columns(bare=bare).write_parquet(file)
        return cls(file, allowed)

    def named_in(self, texts: pl.Series) -> pl.DataFrame:
        """The `position` of each text that names an author, and the `word` that does."""
        with_at = pl.col("word").str.starts_with("@")
        words = _found(texts, POSSIBLE_HANDLE)
        words = words.with_columns(handle=pl.col("word").str.strip_prefix("@"))
        known = among(pl.scan_parquet(self.file, glob=False), words["handle"].unique())
        return words.join(known.collect(), on="handle").filter(with_at | pl.col("bare"))


def _words(rows: pl.LazyFrame, text: str, *kept: pl.Expr) -> pl.LazyFrame:
    found = rows.select(*kept, word=pl.col(text).str.extract_all(POSSIBLE_HANDLE)).explode("word")
    word = pl.col("word").str.to_lowercase()
    return found.drop_nulls("word").with_columns(handle=word.str.strip_chars_start("@#"))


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
