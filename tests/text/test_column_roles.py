import polars as pl
import pytest

from mavuno.text.column_headers import private_kind
from mavuno.text.column_values import LOG_LINE, content_of


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("resp_name", "name"),
        ("What is the name of the household head?", "name"),
        ("Next of kin", "name"),
        ("group_a/enum_comments", "note"),
        ("Comments by the interviewer", "note"),
        ("Describe the directions to your home", "place"),
        ("Q4. Village", "place"),
        ("devicephonenum", "contact"),
        ("user_description", "profile"),
        ("Why do you keep your phone number private?", None),
        ("What went wrong? Do not give your name.", None),
        ("mobile_money_problems", None),
        ("What does your village need most?", None),
        ("label_name", None),
    ],
)
def test_headers_that_name_personal_details(header, kind):
    assert private_kind(header) == kind


@pytest.mark.parametrize(
    ("values", "content"),
    [
        ("Wanjiku Kamau|Otieno Odhiambo|john mwangi", "name"),
        ("Opposite the mill|Plot 11, by the river|Behind the school", "place"),
        ("0722 000 001|+254722000002|NA", "contact"),
        ("Eye clinic, Dental care|Dental care, Maternity|Maternity, Eye clinic", "choices"),
        ("no_money far_away|far_away|no_money no_staff", "choices"),
        ("1 - It is too far to walk|2 - It costs too much for us", "choices"),
        ("The road floods in April|Dawa hazipatikani hospitalini kwetu|No|No|-99", "sentences"),
        ("-99|NA|n/a", "empty"),
    ],
)
def test_what_values_show(values, content):
    assert content_of(dict(pl.Series(values.split("|")).value_counts().rows())) == content


def test_lines_of_logs_are_told_from_sentences():
    lines = [
        "13/03/2025, 07:00 - Mfano: habari",
        "[13.03.25, 7:00:12 AM] Mfano: habari",
        "[07:00, 13/03/2025] Mfano: habari",
        "Mfano, [13.03.2025 07:00]",
        "Mar 13, 2025 7:00 AM Mfano habari",
        "07:00 <mfano> habari",
        '<sms protocol="0" body="habari" />',
        '{"text": "habari"}',
        "1|mfano|2025-03-13 07:00:00|habari",
    ]
    sentences = [
        "10:30 bado niko jam",
        "13/03/2025 ni siku",
        "John 3:16 says so",
        "Bei 2 500.00 tu",
    ]
    marks = pl.Series(lines + sentences).str.contains(LOG_LINE).to_list()
    assert marks == [True] * len(lines) + [False] * len(sentences)
