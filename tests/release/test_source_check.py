import polars as pl
import pytest

from mavuno.errors import CheckFailed
from mavuno.release.summary import ReleaseSummary

THINGS = [
    "maji",
    "stima",
    "barabara",
    "shule",
    "soko",
    "dawa",
    "ushuru",
    "mvua",
    "kazi",
    "unga",
    "mafuta",
    "nauli",
]
SAID = [
    f"{a} na {b} ni shida, {b} kuliko {a}" for a, b in zip(THINGS, THINGS[5:] * 2, strict=False)
]
NAMES = [f"Zorvan{letter} Quellith" for letter in "abcdefghijkl"]
TIMES = [f"2024-03-14 10:{minute:02}:00" for minute in range(12)]
SURVEY = {"questions": {"why": "text"}, "consent": "elsewhere"}


def release(project, columns, **source):
    """The gate's stops, and the rows if there were none."""
    pl.DataFrame(columns).write_csv(project.root / "a.csv")
    project.content["sources"] = [{"path": "a.csv"} | source]
    project.content["evaluate"] = {"resamples": 100}
    try:
        project.run("release")
    except CheckFailed:
        findings = project.workspace.summary("release", ReleaseSummary).findings
        return " ".join(f.message for f in findings if f.level == "stop"), None
    files = sorted((project.workspace.releases / "1.0.0" / "data").iterdir())
    parts = [pl.read_parquet(f).with_columns(split=pl.lit(f.name.split("-")[0])) for f in files]
    return "", pl.concat(parts)


def test_private_values_are_masked_and_ordinary_words_stay(project):
    texts = [
        "bei ya zorvanb quellith ni juu",
        "nyumbani ni kanyadhi si kibera",
        "good morning Kisumu",
        f"{SAID[2]} zorvanc quellith",  # the name finder takes only its first word
        *SAID[4:],
    ]
    columns = {"text": texts, "Mhojiwa": [*NAMES[:11], "Good Morning"]}
    columns["Village"] = ["Kanyadhi", "Kisumu", "Soko", "Kibera"] * 3
    stops, rows = release(project, columns, survey=SURVEY)
    assert not stops and "good morning Kisumu" in rows["text"]
    assert not rows["text"].str.contains("(?i)zorvan|quellith|kanyadhi|kibera").any()
    # Annotators and LLMs are shown the curated text.
    assert {*project.table("curate", "records")["clean_text"]} == {*rows["text"]}
    assert rows["text"].str.contains("soko").sum() == sum("soko" in text for text in texts)


def test_private_values_in_a_table_or_the_card_are_refused(project):
    (project.root / "dataset_cards").mkdir()
    (project.root / "dataset_cards" / "demo.md").write_text("We thank Zorvanc Quellith.")
    project.content["curate"] = {"redact": False}
    columns = {"text": ["aliongea 2024-03-14 10:05:00", *SAID[1:]], "name": NAMES}
    columns["start"] = TIMES
    stops, _ = release(project, columns, survey=SURVEY)
    assert "a time from the column 'start' in text" in stops
    assert "a name from the column 'name' (README.md line" in stops


@pytest.mark.parametrize(
    ("columns", "source", "stop"),
    [
        (
            {"text": [f"13.03.25 7:0{n % 9} ~ {t}" for n, t in enumerate(SAID)]},
            {},
            "unparsed lines",
        ),
        ({"text": NAMES}, {}, "texts that are people's names"),
        (
            {"text": [f"{a} {b}" for a, b in zip(SAID, TIMES, strict=True)], "start": TIMES},
            {"survey": SURVEY},
            "a time from the column 'start' in most texts",
        ),
        (
            {"enum_notes": SAID},
            {"survey": SURVEY | {"questions": {"why": "enum_notes"}}},
            "a column of field notes",
        ),
        ({"text": SAID}, {"survey": {"questions": {"why": "text"}}}, "No column asks for consent"),
        ({"text": SAID}, {"platform": "whatsapp"}, "It holds private messages"),
    ],
)
def test_a_misread_or_unconsented_source_is_refused(project, columns, source, stop):
    assert stop in release(project, columns, **source)[0]


def test_further_splits_and_columns_are_released(project):
    project.content["tasks"] = {"topic": {"column": "label"}}
    project.content["release"] = {"columns": ["Star rating"]}
    columns = {"text": SAID, "label": ["a", "b"] * 6, "star_rating": range(12)}
    columns["split"] = ["train"] * 8 + ["test"] * 2 + ["challenge"] * 2
    stops, rows = release(project, columns, splits=["challenge"], platform="tiktok")
    assert not stops
    challenge = rows.filter(split="challenge").sort("star_rating")
    assert challenge["text", "star_rating"].rows() == [(SAID[10], 10), (SAID[11], 11)]
    project.content["version"] = "1.0.1"
    project.run("release")  # the ledger holds them
