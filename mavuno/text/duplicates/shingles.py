"""The form of a text that is compared with others."""

import polars as pl

from mavuno.text.columns import rewrite_beyond_ascii

_RETWEET_PREFIX = r"^\s*(?:rt:? +@[\w<>]+:? *)+"
_NOT_CONTENT = r"@[a-z_]\w*|<[a-z]+>|https?://\S*|www\.\S+"  # "@5pm" is content
_CONTENT = r"\p{L}\p{N}\p{M}\p{Extended_Pictographic}\p{Regional_Indicator}"
# A lone space needs no replacing, and skipping it makes this several times faster.
_SEPARATORS = rf"[^{_CONTENT}]{{2,}}|[^{_CONTENT} ]"
_ACCENTS_AND_EMOJI_STYLES = r"[\u0300-\u036f\ufe0e\ufe0f\u200d\p{Emoji_Modifier}]"


def comparable(texts: pl.Series) -> pl.Series:
    """Lower-case words and emoji, without links, handles, placeholders or a retweet's prefix.

    A text with no words gives null. Hashes of this form are stored in the vault, so changing it
    is a change of format.
    """
    plain = rewrite_beyond_ascii(texts.cast(pl.String), _without_decoration)
    plain = (
        plain.str.to_lowercase()
        .str.replace(_RETWEET_PREFIX, "")
        .str.replace_all(_NOT_CONTENT, " ")
        .str.replace_all(_SEPARATORS, " ")
        .str.strip_chars(" ")
    )
    return pl.select(pl.when(plain.str.contains(r"[\p{L}\p{N}]")).then(plain)).to_series()


def _without_decoration(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKD").str.replace_all(_ACCENTS_AND_EMOJI_STYLES, "")
