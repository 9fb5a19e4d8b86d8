import random

import polars as pl
import pytest

from mavuno.files.posts import read_post_frame
from mavuno.release.personal import Handles, find_personal_data
from mavuno.text.normalise import normalise
from mavuno.text.redaction import redact_column


@pytest.fixture(scope="module")
def handles(tmp_path_factory):
    authors = pl.LazyFrame({"author": ["@Wanjiku_254", "nairobi", "Safaricom_Care", "user", None]})
    return Handles.store(
        authors, ["@Safaricom_Care"], tmp_path_factory.mktemp("known") / "h.parquet"
    )


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("nipigie 0712 345 678 leo", "a phone number"),
        ("+254712345000", "a phone number"),
        ("akaunti 55512345678", "a long run of digits"),
        ("mail otieno@example.co.ke", "an e-mail address"),
        ("ona https://example.org/x", "a link"),
        ("cc @someone", "a handle"),
        ("muulize WANJIKU_254!", "an author's handle"),
        ("muulize@nairobi", "an author's handle"),
    ],
)
def test_found(handles, text, problem):
    assert (1, problem) in find_personal_data(pl.Series([None, text]), handles).rows()


@pytest.mark.parametrize(
    "text",
    [
        "@user @Safaricom_Care <phone> <url> Safaricom_Care",
        "Ksh 1234567890 na 2000000000, au 1,250,000,000",
        "salio 150228203Kshs, 150228203/= na TZS 150228203",
        "piga *544*1# tarehe 2024-01-15 10:30",
        "nauza @500 au @ksh500, tukutane @ nairobi",
        "#wanjiku_254 na wanjiku_2545",
    ],
)
def test_left_alone(handles, text):
    assert find_personal_data(pl.Series([text]), handles).is_empty()


def test_masking_takes_only_known_authors(handles):
    texts = pl.Series(["Wanjiku_254 yuko nairobi na covid_19 @nairobi", None, "sawa"])
    assert handles.mask(texts).to_list() == ["@user yuko nairobi na covid_19 @user", None, "sawa"]


PIECES = ["@", "user", "ksh", "amina", " ", ".", "-", "/=", "0712", "345", "678", "000", "254", "_"]
PIECES += ["+", "http://", "www.", "com", ".co.ke", "MB", "#", "é"]


def test_what_the_redactor_passes_the_gate_rarely_refuses(handles):
    chance = random.Random(0)
    texts = pl.Series("".join(chance.choices(PIECES, k=6)) for _ in range(3000))
    before, after = (find_personal_data(t, handles) for t in (texts, redact_column(texts)["text"]))
    assert after.height <= before.height / 100


def test_real_posts_pass_once_redacted(handles, reference_data):
    for file in sorted((reference_data / "kenyan-tweets").iterdir()):
        texts = read_post_frame(file)["text"]
        assert find_personal_data(texts, handles).height > 1000
        assert find_personal_data(redact_column(normalise(texts))["text"], handles).is_empty()
