"""What is compared: the character 5-grams of a text's comparable form."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mavuno.text.columns import rewrite_matching

WIDTH = 5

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
    plain = rewrite_matching(texts.cast(pl.String), r"[^\x00-\x7f]", _without_decoration)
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


def shingles(forms: list[str]) -> NDArray[np.uint64]:
    """The distinct 5-grams of each form as sorted keys: its position << 32 | the 5-gram's hash.

    The forms are padded to the longest, so they should be of similar lengths.
    """
    letters = np.array([*forms, " " * WIDTH], dtype=str)[:-1, None].view(np.uint32)
    hashes = _hash_windows(letters)
    # A window that runs into the padding becomes a repeat of its text's first window.
    windows = np.fromiter(map(len, forms), np.int32, len(forms)) - WIDTH + 1
    np.copyto(hashes, hashes[:, :1], where=np.arange(hashes.shape[1]) >= windows[:, None])
    hashes.sort(axis=1)
    keys = (np.arange(len(forms), dtype=np.uint64)[:, None] << np.uint64(32) | hashes).ravel()
    return keys[first_of_runs(keys)]


def _hash_windows(letters: NDArray[np.uint32]) -> NDArray[np.uint32]:
    count = letters.shape[1] - WIDTH + 1
    hashes = letters[:, :count].copy()
    for offset in range(1, WIDTH):
        hashes *= np.uint32(0x9E3779B1)
        hashes += letters[:, offset : offset + count]
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):  # MurmurHash3's finaliser
        hashes ^= hashes >> np.uint32(shift)
        hashes *= np.uint32(factor)
    return hashes ^ (hashes >> np.uint32(16))


def first_of_runs(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def similarity(left: pl.Series, right: pl.Series) -> NDArray[np.float64]:
    """The Jaccard similarity of each pair of texts. It is 0 where either has no words."""
    pairs = pl.DataFrame({"left": comparable(left), "right": comparable(right)})
    scores = np.zeros(len(pairs))
    for row, (one, other) in enumerate(pairs.iter_rows()):
        if one and other:
            ours, theirs = shingles([one]), shingles([other])
            shared = len(np.intersect1d(ours, theirs, assume_unique=True))
            scores[row] = shared / (len(ours) + len(theirs) - shared)
    return scores
