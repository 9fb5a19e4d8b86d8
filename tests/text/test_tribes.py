import polars as pl
import pytest

from mavuno.text.tribes import canonical_tribe, is_refusal, language_family


@pytest.mark.parametrize(
    ("answers", "tribe", "family"),
    [
        (["Kikuyu", " KIKUYU. ", "Agĩkũyũ", "Mkikuyu", "Kikuyus", "Kikuyuu"], "Kikuyu", "Bantu"),
        (["Abaluhya", "Mluhya", "Bukusu", "Luhya (Maragoli)", "luyha"], "Luhya", "Bantu"),
        (["Giriama", "Mdigo", "Miji Kenda"], "Mijikenda", "Bantu"),
        (["Kimbeere"], "Mbeere", "Bantu"),
        (["Mjaluo", "I am a Luo", "Mimi ni mjaluo"], "Luo", "Nilotic"),
        (["Kipsigis", "Mnandi", "Kalenjine"], "Kalenjin", "Nilotic"),
        (["Teso", "Iteso"], "Teso", "Nilotic"),
        (["Msomali", "Kenyan Somali"], "Somali", "Cushitic"),
        (["GABRA"], "Gabra", "Cushitic"),
        (["Muarabu", "Mwarabu", "Arabu"], "Arab", None),
        (["Dinka", "Luo/Kikuyu", "Other", "Nyingine"], "Other", None),
        (["Ndio", "Kenyan", "12", "None", "Sitaki kusema", "", None], None, None),
    ],
)
def test_write_ins(answers, tribe, family):
    assert {(canonical_tribe(a), language_family(a)) for a in answers} == {(tribe, family)}


def test_refusals_in_both_languages():
    refusals = [
        "I choose not to answer", "Prefer not to say", "I’d rather not say", "Do not know/not sure",
        "Don't know", "Refused", "N/A", "-", "Sitaki kujibu", "Nachagua kutojibu", "Sijui",
        "Ni siri yangu",
    ]  # fmt: skip
    assert [answer for answer in refusals if not is_refusal(answer)] == []


def test_real_answers_are_not_refusals():
    answers = [
        "No",
        "None",
        "Hapana",
        "0",
        "Other",
        "Not employed",
        "No schooling",
        "Private school",
    ]
    assert [answer for answer in answers if is_refusal(answer)] == []


def test_the_health_survey(reference_data):
    file = reference_data / "health-survey" / "SwahiliCulturalPsychData.csv"
    answers = pl.read_csv(file, infer_schema=False, encoding="utf8-lossy")["D3-Tribe"]
    tribes = [canonical_tribe(answer) for answer in answers]
    assert (tribes.count(None), tribes.count("Other"), tribes.count("Kikuyu")) == (32, 2, 642)
