import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mavuno.errors import InputError
from mavuno.text.forms import apply_forms
from mavuno.text.morphology import WORD_CLASSES, Analysis, analyse_word


@pytest.mark.parametrize(
    ("morphemes", "lemma", "word_class"),
    [
        ("ni-ta-ku-pend-a", "penda", "verb"),
        ("ni-li-wa-pik-i-a", "pikia", "verb"),
        ("ha-tu-ja-on-an-a", "onana", "verb"),
        ("a-na-ye-som-a", "soma", "verb"),
        ("si-pend-i", "penda", "verb"),
        ("tu-andik-e", "andika", "verb"),
        ("ki-li-pik-w-a", "pikwa", "verb"),
        ("a-me-ku-l-a", "la", "verb"),
        ("wa-li-kw-end-a", "enda", "verb"),
        ("i-fik-a-po", "fika", "verb"),
        ("wa-me-rudi", "rudi", "verb"),
        ("wa-li-m-burungut-a", "burunguta", "verb"),  # in no table
        ("wa-na-ni-target", "target", "verb"),
        ("vi-tabu", "kitabu", "noun"),
        ("wa-limu", "mwalimu", "noun"),
        ("mi-ti", "mti", "noun"),
        ("ma-gari", "gari", "noun"),
        ("nyumba-ni", "nyumba", "noun"),
        ("mvua", "mvua", "noun"),
        ("vi-zuri", "zuri", "adjective"),
        ("ch-angu", "angu", "pronoun"),
        ("lakini", "lakini", "conjunction"),
    ],
)
def test_analyses(morphemes, lemma, word_class):
    word = morphemes.replace("-", "").title()
    assert analyse_word(word) == Analysis(tuple(morphemes.split("-")), lemma, word_class)


def test_english_stays_whole():
    for word in ["machine", "animal", "unable", "vitamin", "water", "kitchen", "human", "walrus"]:
        assert analyse_word(word) == Analysis((word,), word, "foreign")


@given(st.text("aeiukmnwlhtsyvz'", max_size=14) | st.text("abc12- é😂", max_size=6))
def test_morphemes_join_to_the_word(word):
    analysis = analyse_word(word)
    assert "".join(analysis.morphemes) == word
    assert analysis.word_class in WORD_CLASSES


@pytest.mark.parametrize(
    ("forms", "text", "result"),
    [
        (
            ["rideke"],
            " I CAN’T,\tit's sooooo bad!!!\nNg'ombe 1000 😡",
            "i cannot it is soo bad ngombe 1000 😡",
        ),
        (["rideke"], "They're late and didn't call", "they are late and did not call"),
        (["stopwords"], "Chai na mkate si mbaya @na", "Chai mkate si mbaya @na"),
        (["lemmas"], "Walimu walisoma vitabu, Uber <url>", "mwalimu soma kitabu, Uber <url>"),
        (["lemmas", "stopwords", "rideke"], "Vitabu VYANGU vimepotea!", "kitabu potea"),
        ([], " As  typed ", " As  typed "),
    ],
)
def test_forms(forms, text, result):
    assert apply_forms(pl.Series([text, None, ""]), forms).to_list() == [result, None, ""]
    assert apply_forms(pl.Series([], dtype=pl.String), forms).is_empty()


def test_an_unknown_form_is_refused():
    with pytest.raises(InputError, match="Did you mean 'lemmas'"):
        apply_forms(pl.Series(["a"]), ["lemma"])
