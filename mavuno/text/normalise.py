"""Undo the damage that text suffers in transit, and leave the writer's choices alone."""

import polars as pl

from mavuno.text.columns import each, rewrite_matching

_ENTITY = r"&#?[0-9A-Za-z]{1,24};"
# A UTF-8 lead byte and a continuation byte, as Windows-1252, Latin-1 or Mac Roman shows them.
_MOJIBAKE = r"[Â-ô][\x80-¿ŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]|Ã |‚[ÄÇú]|[√¬ƒ≈\uf8ff][^\x00-\x7f]"
# Joiners stay, since emoji are built with them.
_INVISIBLE = (
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    r"\ufeff\ufffe\uffff]"
)
_HIDDEN_HANDLE = r"@[\u200c\u200d\ufe00-\ufe0f]+"  # what an emoji left in front of a name
_LINE_BREAK = r"\r\n?|[\x0b\x0c\x85\u2028\u2029]"
_ODD_SPACE = r"[\p{Zs}--[ ]]"
_UNUSUAL = r"[^\t\n -%'-;=-~]"  # anything but plain ASCII without & and <
# Anything but Latin letters, punctuation and emoji, which composing never changes.
_MAY_COMPOSE = r"[^\x00-\u02ff\u2010-\u206f\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]"
_BREAK_TAG = r"(?i)<br ?/?>"
_TAG = r"(?i)<a\s[^<>]*href=[^<>]*>|</a>|</?(?:b|i|del|em|strong)>"


def normalise(texts: pl.Series) -> pl.Series:
    """Repair mojibake and entities, drop tags and invisible characters, compose accents and trim.

    Case, spelling, punctuation, emoji and line breaks stay as written. Nulls stay null.
    """
    return rewrite_matching(texts.cast(pl.String), _UNUSUAL, _repair).str.strip_chars()


def without_tags(texts: pl.Series) -> pl.Series:
    """Drop the HTML that sites put around a writer's line breaks, links and emphasis."""
    return texts.str.replace_all(_BREAK_TAG, "\n").str.replace_all(_TAG, "")


def _repair(texts: pl.Series) -> pl.Series:
    texts = rewrite_matching(texts, _ENTITY, each(_unescape))
    texts = rewrite_matching(texts, _MOJIBAKE, each(_decode_again))
    texts = (
        without_tags(texts)
        .str.replace_all(_INVISIBLE, "")
        .str.replace_all(_HIDDEN_HANDLE, "@")
        .str.replace_all(_LINE_BREAK, "\n")
        .str.replace_all(_ODD_SPACE, " ")
    )
    return rewrite_matching(texts, _MAY_COMPOSE, lambda some: some.str.normalize("NFC"))


def _unescape(text: str) -> str:
    from ftfy.fixes import unescape_html

    # Each export that a post passes through escapes it once more.
    return unescape_html(unescape_html(unescape_html(text)))


def _decode_again(text: str) -> str:
    from ftfy import fix_encoding

    return fix_encoding(text)
