from collections.abc import Iterable

from mavuno.api.strings import as_strings
from mavuno.text.language import word_tags


def tag_words(texts: Iterable[str | None]) -> list[list[tuple[str, str]]]:
    """Tag each word with its language. A text gives a list of `(word, tag)`, without punctuation.

    A tag is a language of `identify_language`, `sheng`, `mixed` (Swahili affixes on an English
    stem) or `neutral` (handles, links, hashtags, numbers, emoji, laughter and names).
    """
    return word_tags(as_strings(texts))
