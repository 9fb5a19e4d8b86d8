import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from mavuno.text.phrase_keys import find_keys, phrase_keys

WORDS = st.lists(st.sampled_from(["juma", "wa", "mfano", "7", "ñandu"]), max_size=6)


def found(texts, phrases, secret=b"vault"):
    keys = phrase_keys(pl.Series(phrases, dtype=pl.String), b"vault")
    firsts, whole = (keys[name].sort().to_numpy() for name in ("first", "key"))
    matches = find_keys(pl.Series(texts, dtype=pl.String), firsts, whole, secret)
    return set(matches["position", "phrase"].rows())


@given(st.lists(WORDS, max_size=5), st.lists(WORDS, max_size=4))
def test_phrases_are_found_exactly_where_a_plain_search_finds_them(texts, phrases):
    expected = {
        (position, " ".join(phrase))
        for position, text in enumerate(texts)
        for phrase in phrases
        if phrase and f" {' '.join(phrase)} " in f" {' '.join(text)} "
    }
    typed = [", ".join(text).upper() for text in texts]
    assert found(typed, [" ".join(phrase) for phrase in phrases]) == expected


def test_nothing_is_found_without_the_secret():
    assert found(["juma"], ["juma"])
    assert not found(["juma"], ["juma"], secret=b"guess")


def test_a_long_phrase_is_known_by_its_start():
    assert found([None, "x a b c d e f g h"], ["a b c d e f g h i j"]) == {(1, "a b c d e f g h")}
