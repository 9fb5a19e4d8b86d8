import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mavuno
from mavuno.errors import InputError
from mavuno.text import words
from mavuno.text.language import analyse, word_tags
from mavuno.text.names.features import key_of, keys_of
from mavuno.text.spelling import WEIGHTS

TEXTS = {
    "Serikali imetangaza bei mpya ya mafuta": "sw",
    "NIMECHOKA NA HII SERIKALI": "sw",
    "asanteee sanaaa": "sw",
    "𝐡𝐚𝐛𝐚𝐫𝐢 𝐲𝐚𝐤𝐨": "sw",
    "niaje": "sw",
    "nooooo waaaay": "en",
    "Hi Denis, kindly DM your number. ^JK": "en",
    "pls sort my bundles asap": "en",
    "Andũ aingĩ nĩ mathiire thoko rũcinĩ": "ki",
    "Andu aingi ni mathiire thoko rucini": "ki",
    "Nyithindo odhi e skul gokinyi": "luo",
    "Syana nĩsyaendie sukulu kĩoko": "kam",
    "Kiwendi lagok sukul karon": "kln",
    "Babaana bachile khusikuli asubuhi": "luy",
    "W'ana w'aghenda skulu nakesho": "dav",
    "Carruurtu waxay aadeen dugsiga subaxdii": "so",
    "macet parah di jalan pulang": "id",
    "Les enfants sont partis tôt ce matin": "other",
    "Los niños salieron temprano esta mañana": "other",
    "Maagang umalis ang mga bata kanina": "other",
    "bachche subah jaldi chale gaye the": "other",
    "Yaran sun tafi makaranta da safe": "other",
    "Àwọn ọmọ ti lọ sí ilé ìwé": "other",
    "Abana bagiye ku ishuri mu gitondo": "other",
    "Abaana baagenze ku ssomero ku makya": "other",
    "ذهب الأطفال إلى المدرسة": "other",
    "abeg make una no vex, na so life be": "other",
    "Jubilee is not fit to lead Kenyans": "en",
    "My question to H.E the deputy president": "en",
    "you no dey hear word at all": "other",
    "these shoes don't fit na ni mpya so I will return them": "en",
    "孩子们去上学了": "other",
}
SOME_WORDS = (
    "na the msee kucancel omera Nairobi Ochieng je suis sana pole kwa hivyo a , 😂 @user 12"
)
posts = st.lists(st.sampled_from(SOME_WORDS.split()), max_size=8).map(" ".join)
columns = st.lists(st.none() | posts | st.text(max_size=20), max_size=6)


def tags(text):
    return [tag for _, tag in mavuno.tag_words([text])[0]]


def test_names_the_language_of_short_texts():
    assert dict(zip(TEXTS, mavuno.identify_language(TEXTS)["language"], strict=True)) == TEXTS


def test_a_text_without_evidence_is_undetermined():
    texts = [
        None,
        "",
        "  ",
        "😂😂",
        "@user https://t.co/abc #habari",
        "<phone> 2024",
        "haha",
        "Nairobi",
        "ok",
        "Okay okay",
        "wanjiru kamotho",
    ]
    found = mavuno.identify_language(texts)
    assert set(found["language"]) == {"und"}
    assert not found[["confidence", "code_switched", "sheng"]].to_numpy().any()


def test_tags_each_kind_of_word():
    assert mavuno.tag_words(["Niaje @user, nataka kucancel hii trip ya Uber 😂 t.co/x1"]) == [
        [
            ("Niaje", "sheng"), ("@user", "neutral"), ("nataka", "sw"), ("kucancel", "mixed"),
            ("hii", "sw"), ("trip", "en"), ("ya", "sw"), ("Uber", "neutral"), ("😂", "neutral"),
            ("t.co/x1", "neutral"),
        ]
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("word", "tag"),
    [
        *((w, "mixed") for w in ["wananitarget", "ku-update", "nimeblockiwa", "macustomers"]),
        *((w, "sheng") for w in ["tulibonga", "hajaomoka", "imenibambia", "makeja", "wasee"]),
        *((w, "sw") for w in ["yamechangiwa", "vitisho", "kuchochea", "alijikata", "hospitali"]),
        ("omera", "luo"),
    ],
)
def test_a_word_among_swahili(word, tag):
    assert tags(f"jana {word} sana") == ["sw", tag, "sw"]


def test_context_settles_a_shared_spelling():
    assert tags("the cat sat on the mat")[-1] == "en"
    assert tags("nimepanda hiyo mat leo")[2] == "sheng"
    assert tags("please wake up")[1] == "en"
    assert tags("mtoto wake amelala")[1] == "sw"


def test_names_and_acronyms_are_not_code_switching():
    found = mavuno.identify_language(
        [
            "Murgor and Wanjiku read the NIV in Gatundu",
            "Uhuru and Sonko promised better amenities",
            "Dame Judi Dench is great",
            "Rais alikutana na Macron jijini Geneva",
            "Dereva alikuwa rude sana",
            "I lost my bundles na sijui why",
        ]
    )
    assert found["code_switched"].tolist() == [False] * 4 + [True] * 2
    assert not found["sheng"].any()


def test_a_name_is_neutral_in_lower_case_too():
    text = "the speaker and wetangula will meet next week"
    assert tags(text) == ["en"] * 3 + ["neutral"] + ["en"] * 4
    assert not mavuno.identify_language([text])["code_switched"].any()


def test_foreign_text_has_no_sheng():
    assert "sheng" not in tags("Abana bagiye ku ishuri msee mu gitondo cyane")


def test_confidence_falls_for_an_even_mix():
    clear, even = mavuno.identify_language(["Asante", "Hakuna matata my friend"])["confidence"]
    assert clear > 0.85
    assert even < 0.7


def test_langdetect_is_selectable_and_seeded():
    texts = pd.Series(["This ride was far too expensive", "sawa tu", None], index=[7, 8, 9])
    first, second = (mavuno.identify_language(texts, method="langdetect") for _ in range(2))
    assert first.equals(second)
    assert first["language"][[7, 9]].tolist() == ["en", "und"]
    with pytest.raises(InputError, match="Did you mean 'langdetect'"):
        mavuno.identify_language(texts, method="langdetec")


@given(columns)
def test_a_result_does_not_depend_on_the_other_texts(texts):
    column = pl.Series(texts, dtype=pl.String)
    together = list(zip(analyse(column).rows(), word_tags(column), strict=True))
    assert len(together) == len(texts)
    for row in range(len(texts))[:2]:
        alone = column[row : row + 1]
        assert together[row] == (analyse(alone).row(0), word_tags(alone)[0])


@given(st.text(max_size=60))
def test_tagged_words_are_the_texts_own_in_order(text):
    rest = text
    for word, _ in word_tags(pl.Series([text]))[0]:
        assert word in rest
        rest = rest.partition(word)[2]


def test_batches_change_nothing(monkeypatch):
    column = pl.Series(list(TEXTS)[:8])
    whole = analyse(column), word_tags(column)
    monkeypatch.setattr(words, "_BATCH_BYTES", 70)
    assert analyse(column).equals(whole[0])
    assert word_tags(column) == whole[1]


def test_the_model_is_small():
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 10e6


@pytest.mark.parametrize(
    ("stretched", "plain"),
    [("nooooo waaaay", "no way"), ("saaaawa kabiiiisa", "sawa kabisa"), ("so goooood", "so good")],
)
def test_stretched_letters_change_nothing(stretched, plain):
    assert mavuno.identify_language([stretched]).equals(mavuno.identify_language([plain]))


def test_sheng_forms_are_found_and_their_swahili_lookalikes_are_not():
    assert tags("budako amego na kumethoka") == ["sheng", "sheng", "sw", "sheng"]
    assert tags("umenichocha") == ["sheng"]
    assert "sheng" not in tags("wanachochea vita na kuchekesha watu wakizozana")


def test_a_typo_that_is_a_word_abroad_is_no_switch():
    texts = {
        "This is teh best app ever": False,
        "I love teh service": False,
        "I love the service lakini it is slow": True,
        "The driver told me macet parah di jalan and then he left us all there": True,
    }
    assert analyse(pl.Series(list(texts)))["code_switched"].to_list() == list(texts.values())


def test_one_word_and_a_column_find_a_name_under_the_same_key():
    words = ["Mūthoni", "Mûthoni", "Mu\u0303thoni", "Ng‘ang’a's", "Anne-Marie"]
    keys = ["muthoni"] * 3 + ["nganga", "annemarie"]
    assert list(map(key_of, words)) == keys_of(pl.Series(words)).to_list() == keys
