"""The gate's own look for personal data. It shares no pattern with the redactor, on purpose."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.runtime.withdrawals import author_key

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


@dataclass(frozen=True)
class Handles:
    """The sources' authors. They stay in a file, since there can be millions."""

    file: Path
    public: tuple[str, ...]  # the recipe's brands and public figures, in lower case

    @classmethod
    def store(cls, authors: pl.LazyFrame, public: Iterable[str], file: Path) -> "Handles":
        allowed = tuple(handle.strip().removeprefix("@").lower() for handle in public)
        handle = pl.col("handle")
        (
            authors.select(handle=author_key(pl.first()))
            .filter(handle.str.contains("^[a-z0-9_]+$"), ~handle.is_in([*allowed, "user"]))
            .unique()
            .sink_parquet(file)
        )
        return cls(file, allowed)

    def named_in(self, texts: pl.Series) -> pl.DataFrame:
        """The `position` of each text that names an author, and the `word` that does."""
        word = pl.col("word")
        # Without its @, only a handle with a digit or underscore differs from an ordinary word.
        distinctive = (word.str.len_bytes() >= 6) & word.str.contains("[a-z]{3}")
        words = _found(texts, _POSSIBLE_HANDLE).filter(word.str.starts_with("@") | distinctive)
        words = words.with_columns(handle=word.str.strip_prefix("@"))
        known = pl.scan_parquet(self.file, glob=False)
        known = known.filter(pl.col("handle").is_in(words["handle"].unique().implode()))
        return words.join(known.collect(), on="handle", how="semi")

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
