"""Floors on the reference data. benchmarks/language.py prints the full figures."""

import random
import re

import polars as pl
import pytest

from mavuno.text.language import analyse, word_tags
from mavuno.text.morphology import Analyser, analyse_word, shipped_stems


@pytest.fixture
def sentences(reference_data):
    def read(code):
        file = reference_data / "languages" / "sib200" / f"{code}_dev.tsv"
        return pl.read_csv(file, separator="\t")["text"]

    return read


def stretches(texts, size, chance):
    for words in (re.findall(r"[^\W\d_]+", text) for text in texts):
        start = chance.randrange(max(len(words) - size, 0) + 1)
        yield words[start : start + size]


def test_texts(reference_data, sentences):
    posts = pl.read_csv(reference_data / "brighter-swa" / "test.csv")["text"]
    assert analyse(posts)["language"].is_in(["sw", "en"]).mean() >= 0.99
    short = stretches(sentences("swh").to_list() * 10, 3, random.Random(0))
    assert (analyse(pl.Series(map(" ".join, short)))["language"] == "sw").mean() >= 0.98
    for name, code in {"kik": "ki", "luo": "luo", "kam": "kam", "ind": "id"}.items():
        assert (analyse(sentences(name))["language"] == code).mean() >= 0.98, code


def test_words_of_spliced_sentences(sentences):
    chance = random.Random(0)
    swahili, english = (stretches(sentences(c).to_list() * 5, 4, chance) for c in ("swh", "eng"))
    pairs = list(zip(swahili, english, strict=True))
    tagged = word_tags(pl.Series(" ".join(first + second) for first, second in pairs))
    truth = [code for first, second in pairs for code in ["sw"] * len(first) + ["en"] * len(second)]
    tags = [tag for text in tagged for _, tag in text]
    assert sum(a == b for a, b in zip(tags, truth, strict=True)) >= 0.95 * len(truth)


def test_posts_keep_their_tags_in_lower_case(reference_data):
    file = reference_data / "kenyan-tweets" / "hate-speech-2021.csv"
    posts = pl.read_csv(file, infer_schema=False)["tweet"].tail(1000)
    typed, lower = (
        analyse(texts).select("language", "code_switched", "sheng").to_struct()
        for texts in (posts, posts.str.to_lowercase())
    )
    assert (typed == lower).mean() >= 0.95


def test_lemmas_of_unlisted_verbs(reference_data, sentences):
    lines = (reference_data / "lexicons" / "unimorph-verbs.tsv").read_text().splitlines()
    forms = [line.split("\t")[:2] for line in lines if line.strip()]
    verbs, nouns = shipped_stems()
    analyser = Analyser({v: verbs[v] for v in verbs.keys() - {lemma for lemma, _ in forms}}, nouns)
    right = [analyser.analyse(form).lemma == lemma for lemma, form in forms[::5]]
    assert sum(right) >= 0.9 * len(right)
    english = set(re.findall(r"[a-z]+", " ".join(sentences("eng")).lower()))
    assert sum(len(analyse_word(word).morphemes) == 1 for word in english) >= 0.99 * len(english)
