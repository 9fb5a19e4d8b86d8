import random

import polars as pl
import pytest

from mavuno.io.files.posts import read_post_frame
from mavuno.release.personal import Handles, find_personal_data
from mavuno.text.normalise import normalise
from mavuno.text.redaction import redact_column


def handles_of(posts, folder, public=(), **options):
    records = pl.LazyFrame(posts, {"author": pl.String, "text": pl.String}, orient="row")
    records = records.with_columns(
        kind=pl.lit("post"),
        referenced_author=pl.lit(None, pl.String),
        is_retweet=pl.col("text").str.starts_with("RT "),
    )
    return Handles.store(records, public, folder / "known.parquet", **options)


@pytest.fixture(scope="module")
def handles(tmp_path_factory):
    posts = [(name, "") for name in ["@Wanjiku_254", "nairobi", "Safaricom_Care", "user", None]]
    return handles_of(posts, tmp_path_factory.mktemp("known"), ["@Safaricom_Care"])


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


def test_only_known_authors_are_named(handles):
    texts = pl.Series(["Wanjiku_254 yuko nairobi na covid_19 @nairobi", None, "sawa"])
    assert sorted(handles.named_in(texts)["word"]) == ["@nairobi", "wanjiku_254"]


@pytest.mark.parametrize("word", ["Covid19", "vision2030", "100bob", "form_4", "urgent_fix"])
def test_an_author_named_like_a_term_or_a_class_does_not_mask_it(word, tmp_path):
    handles = handles_of([(word, "")], tmp_path, vocabulary=["Urgent_fix (today)"])
    assert handles.named_in(pl.Series([f"{word} na @{word}"]))["word"].item() == f"@{word.lower()}"


@pytest.mark.parametrize(
    ("others", "masked"),
    [
        ([(f"fan{n}", f"Azimio22 {n}") for n in range(5)], False),
        ([(None, f"#azimio22 {n}") for n in range(5)], False),
        ([(f"fan{n}", f"azimio22 {n}") for n in range(4)], True),
        ([("one", f"azimio22 {n}") for n in range(9)], True),
        ([(f"fan{n}", "azimio22 pasted") for n in range(9)], True),
        ([(f"fan{n}", f"RT azimio22 {n}") for n in range(9)], True),
        ([(f"fan{n}", f"{'@' * (n % 2)}azimio22 {n}") for n in range(12)], True),
    ],
)
def test_a_handle_is_a_word_only_when_many_people_write_it_so(others, masked, tmp_path):
    handles = handles_of([("azimio22", ""), *others], tmp_path)
    assert handles.named_in(pl.Series(["azimio22"])).height == masked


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
