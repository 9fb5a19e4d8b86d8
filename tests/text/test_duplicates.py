import random
from hashlib import blake2b

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mavuno
from mavuno.errors import InputError
from mavuno.text.duplicates import group, grouping, signatures, similarity

POST = (
    "Bei ya unga imepanda tena wiki hii na wananchi wengi hawajui watalisha watoto wao vipi, "
    "serikali iko wapi jamani wakati tunaumia hivi kila siku bila msaada wowote"
)


def sentences(count, words, seed=0):
    chance = random.Random(seed)
    return [
        " ".join("".join(chance.choices("aeioukmntwbsh", k=6)) for _ in range(words))
        for _ in range(count)
    ]


def groups(texts, **options):
    return mavuno.find_duplicates(texts, **options).tolist()


def test_exact_duplicates_share_a_hash_and_near_duplicates_only_a_group():
    exact = [POST, f"RT @jane: {POST}", f"@user {POST.upper()}!! <url>", f"{POST} https://t.co/x"]
    near = [f"{POST} aki", POST.replace("unga", "sukari"), f"{POST} 😭"]
    signed = signatures(pl.Series(exact + near))
    assert signed["text_hash"][:4].n_unique() == 1
    assert signed["text_hash"].n_unique() == 4
    assert group(signed).tolist() == [0] * 7


def test_texts_without_words_stay_alone():
    texts = ["", "", None, None, "😂😂", "😂😂", "@jane https://t.co/x", "@user <url>", "..."]
    assert groups(texts) == list(range(9))
    assert groups([]) == []


def test_short_texts_match_only_when_they_say_the_same():
    texts = [
        "Ok",
        "ok.",
        "No",
        "Sawa 😂",
        "Sawa 😭",
        "Niko sawa",
        "Siko sawa",
        "Fika @5pm",
        "Fika @6pm",
    ]
    assert groups(texts) == [0, 0, 2, 3, 4, 5, 6, 7, 8]


def test_a_cut_retweet_joins_its_original_and_no_text_that_only_opens_alike():
    lookalike = POST[:70] + " lakini sisi huku kijijini tumevuna mahindi mengi sana mwaka huu"
    assert groups([f"RT @jane: {POST[:110]}…", lookalike, POST]) == [0, 1, 0]


def test_the_stored_hash_is_blake2b_of_the_comparable_form():
    expected = int.from_bytes(blake2b("mambo vipi 😂".encode(), digest_size=8).digest())
    assert signatures(pl.Series(["RT @a: 𝐌ámbo,  VIPI? 😂"]))["text_hash"][0] == expected


@given(
    st.lists(
        st.text("abc ", min_size=1, max_size=30).map(lambda t: f"start{t}end"),
        min_size=2,
        max_size=2,
    )
)
def test_similarity_is_the_jaccard_of_5_grams(pair):
    forms = [" ".join(text.split()) for text in pair]
    ours, theirs = ({form[i : i + 5] for i in range(len(form) - 4)} for form in forms)
    expected = len(ours & theirs) / len(ours | theirs)
    assert similarity(pl.Series(pair[:1]), pl.Series(pair[1:]))[0] == pytest.approx(expected)


@pytest.mark.parametrize("words", [8, 40, 800])
def test_pairs_clear_of_the_threshold_are_judged_right_at_any_length(words):
    originals = sentences(100, words)
    shortened = [
        text[: int(len(text) * (0.92 if i % 2 else 0.68))] for i, text in enumerate(originals)
    ]
    found = np.array(groups(originals + shortened))
    assert (found[100:] == np.arange(100)).tolist() == [False, True] * 50


def test_groups_depend_on_neither_row_order_nor_shards(tmp_path):
    chance = random.Random(1)
    texts = [f"{POST} {tail[: chance.randrange(45)]}" for tail in sentences(600, 8)] * 2
    order = np.random.default_rng(0).permutation(len(texts))
    shuffled = pl.Series(texts).gather(order)
    for start in range(0, len(texts), 170):
        signatures(shuffled[start : start + 170]).write_parquet(tmp_path / f"{start:04}.parquet")
    whole = group(signatures(pl.Series(texts)), 0.88)[order]
    sharded = group(pl.scan_parquet(tmp_path), 0.88)
    assert 10 < len(set(whole)) == len(set(sharded)) == len(set(zip(whole, sharded, strict=True)))


def test_a_campaign_is_one_group_after_a_linear_number_of_comparisons(monkeypatch):
    compared, overlap = [], grouping.overlap
    monkeypatch.setattr(
        grouping, "overlap", lambda s, a, b: compared.append(len(a)) or overlap(s, a, b)
    )
    assert set(groups([f"{POST} {number}" for number in range(5000)])) == {0}
    assert sum(compared) < 20 * 5000


def test_a_threshold_that_the_index_cannot_serve_is_refused():
    with pytest.raises(InputError, match=r"0\.6 to 1"):
        groups(["a"], threshold=0.3)


def test_a_cut_retweet_may_end_in_a_link():
    whole = (
        "Serikali imeongeza bei ya mafuta tena na wananchi hawana pesa ya kununua hata unga wa "
        "ugali, jamani tutaishi aje mwaka huu bila kazi wala msaada wowote"
    )
    texts = [whole, f"RT @jane: {whole[:90]}… https://t.co/abc"]
    assert mavuno.find_duplicates(texts).tolist() == [0, 0]
