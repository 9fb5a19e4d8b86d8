import json

import polars as pl
import pytest

from mavuno.errors import CheckFailed, InputError

SWAHILI = "Mvua imenyesha usiku kucha na barabara zote za mtaa zimejaa maji"
ENGLISH = "The driver cancelled my trip twice and I was still charged for it"
POSTS = [
    {"id": "a", "text": SWAHILI, "location": "Nairobi", "username": "@Juma_K"},
    {"id": "b", "text": ENGLISH, "location": "Mbale, Uganda", "username": "juma_k"},
    {"id": "c", "text": "Nipigie 0712 345 678 @wanjiku_m @SwalaRides", "location": None},
]


def overrule(curator, content):
    (curator.project.root / "overrides.csv").write_text(content, encoding="utf-8")


def test_by_default_nothing_is_filtered_and_no_personal_data_stays(curator):
    records = curator.add(POSTS).run(keep_handles=["SwalaRides"]).records
    assert curator.kept == ["a", "b", "c"]
    assert records["clean_text"][2] == "Nipigie <phone> @user @SwalaRides"
    assert records["author"][0] == records["author"][1] and records["author"][2] is None
    assert records.select("country", "county").rows()[:2] == [("KE", "Nairobi"), ("UG", None)]
    assert curator.summary.personal_data == {"handle": (1, 1), "phone": (1, 1)}
    written = [f for f in curator.project.workspace.folder("curate").rglob("*") if f.is_file()]
    tables = [str(pl.read_parquet(f).rows()) for f in written if f.suffix == ".parquet"]
    everything = "".join(tables + [f.read_text() for f in written if f.suffix == ".json"]).lower()
    assert not any(raw in everything for raw in ("0712", "wanjiku", "juma_k", "mbale"))


@pytest.mark.parametrize(
    ("settings", "removed"),
    [
        ({"countries": "ke"}, {"b": "country is UG", "c": "country is unknown"}),
        ({"countries": ["KE", "unknown"]}, {"b": "country is UG"}),
        ({"counties": ["nairobi county"]}, dict.fromkeys("bc", "county is unknown")),
        ({"languages": ["sw", "unknown"]}, {"b": "language is en"}),
    ],
)
def test_a_filter_keeps_what_the_recipe_lists(curator, settings, removed):
    assert curator.add(POSTS).run(**settings).reasons() == removed


def test_a_filter_that_leaves_nothing_stops_the_run(curator):
    with pytest.raises(CheckFailed, match=r"No record is left.*place filter"):
        curator.add(POSTS).run(countries=["TZ"])
    assert "Stopped" in curator.project.workspace.review_page.read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"countries": ["Kenya"]}, "such as KE"),
        ({"counties": ["Gotham"]}, "'Gotham' is not known"),
        ({"languages": ["swahili"]}, "Use a code: sw"),
        ({"overrides": "rulings.csv"}, "there is no file"),
    ],
)
def test_a_slip_in_the_recipe_is_named(curator, settings, message):
    with pytest.raises(InputError, match=message):
        curator.add(POSTS).run(**settings)


def test_an_uneven_filter_is_reported_and_an_even_one_is_not(curator):
    def posts(abroad_in_swahili):
        return [
            {"text": f"{text} {n}", "location": "Kampala" if n < abroad else "Nakuru"}
            for text, abroad in ((SWAHILI, abroad_in_swahili), (ENGLISH, 10))
            for n in range(100)
        ]

    settings = {"countries": ["KE"], "duplicates": {"remove": "ids"}}
    warnings = [f.message for f in curator.add(posts(50)).run(**settings).summary.findings]
    assert any("by language group: Swahili 50%, against 10%" in warning for warning in warnings)
    curator.write(posts(16), "posts")
    assert not any("unevenly" in f.message for f in curator.run(**settings).summary.findings)


def test_human_flags_win_over_the_lexicons(curator):
    rows = [
        {"text": SWAHILI, "slang": "1"},
        {"text": "Manze huyo msee ana doo mob", "slang": "0"},
        {"text": "Manze buda ameingia na ganji", "slang": None},
    ]
    records = curator.add(rows, flags={"sheng": "slang"}).run().records
    assert records["sheng"].to_list() == [True, False, True]
    assert (records["tax_sheng"] > 0).to_list() == [True, False, True]
    [agreement] = curator.summary.flag_agreement
    assert (agreement.rows, agreement.both, agreement.kappa) == (2, 0, -1)


def test_langdetect_and_a_lexicon_are_chosen_in_the_recipe(curator):
    (curator.project.root / "words.txt").write_text("zumbukuku\n")
    rows = [{"text": "Le chauffeur a annulé ma course deux fois"}, {"text": f"{SWAHILI} zumbukuku"}]
    curator.add(rows).run(language_model="langdetect", lexicons={"sheng": "words.txt"})
    assert curator.records.select("language", "sheng").rows() == [("fr", False), ("sw", True)]


@pytest.mark.parametrize("table", ["raw", "curated"])
def test_a_recipes_expectation_quarantines_warns_or_stops(curator, table):
    column = "text" if table == "raw" else "clean_text"
    kwargs = {"column": column, "regex": "driver"}
    added = {"type": "expect_column_values_to_not_match_regex", "kwargs": kwargs, "table": table}
    added["title"] = "No drivers"
    curator.add(POSTS).run(expectations=[{**added, "severity": "quarantine"}])
    assert curator.reasons() == {"b": "fails “No drivers”"}
    saved = curator.project.workspace.folder("curate") / "validation" / f"{table}.results.json"
    failed = [c["title"] for c in json.loads(saved.read_text())["checks"] if c["failing"]]
    assert failed == ["No drivers"]
    assert curator.run(expectations=[{**added, "severity": "warn"}]).kept == ["a", "b", "c"]
    assert curator.listing(f"{table}-check-no-drivers")["id"].to_list() == ["b"]
    with pytest.raises(CheckFailed, match=r"1 of 3 rows fail\. It needs no match of driver"):
        curator.run(expectations=[added])
    overrule(curator, "id,action\nb,drop\n")
    assert curator.run(expectations=[added]).kept == ["a", "c"]


def test_with_redaction_off_the_suite_says_what_is_left(curator):
    summary = curator.add(POSTS).run(redact=False).summary
    assert curator.records["clean_text"][2] == POSTS[2]["text"]
    assert any("holds no phone number" in finding.message for finding in summary.findings)


def test_overrides_keep_drop_and_correct_rows(curator):
    curator.add(POSTS).run(countries=["KE"])
    overrule(
        curator,
        "ID;Action;County;Language;New text;Remarks\n"
        "a;Drop;;;;off topic\n'b;keep;;;;\nc;;kisumu;luo;Nipigie <phone>;\nzz;drop;;;;\n",
    )
    records = curator.run(countries=["KE"]).records
    assert curator.reasons() == {"a": "dropped"}
    assert curator.reasons("flagged") == {"b": "country is UG (kept by an override)"}
    corrected = records.select("country", "county", "language", "clean_text").row(1)
    assert corrected == ("KE", "Kisumu", "luo", "Nipigie <phone>")
    assert curator.listing("unmatched-overrides").rows() == [("zz", 5)]


def test_text_pasted_beside_a_ruling_is_not_a_ruling(curator):
    overrule(curator, f"id,text,action\nc,{POSTS[2]['text']},keep\n")
    assert curator.add(POSTS).run().records["clean_text"][2] == "Nipigie <phone> @user @user"


def test_no_copy_steps_in_for_a_dropped_or_rewritten_row(curator):
    texts = {"a": SWAHILI, "a2": SWAHILI, "b": ENGLISH, "b2": ENGLISH, "b3": ENGLISH}
    overrule(curator, "id,action,new_text\na,drop,\nb,,The <name> cancelled\nb3,keep,\n")
    curator.add([{"id": key, "text": text} for key, text in texts.items()]).run()
    assert curator.reasons() == {"a": "dropped", "a2": "copy of a dropped row", "b2": "same text"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,action\n1.95E+18,drop\n", "line 2: the id is missing, or a spreadsheet rounded it"),
        ("id,action\na,kep\n", "line 2: this is no valid action. Did you mean 'keep'"),
        ("id,action\na,keep\na,drop\n", "line 3: an earlier line gives this id another action"),
        ("id,acton\na,keep\n", "unknown column 'acton'. Did you mean 'action'"),
        ("id,action\na,\n", "line 2 rules nothing"),
    ],
)
def test_a_slip_in_the_overrides_is_named(curator, content, message):
    overrule(curator, content)
    with pytest.raises(InputError, match=message):
        curator.add(POSTS).run()


def test_one_prolific_author_neither_makes_a_county_stand_out_nor_hides_one(curator):
    def post(n, county, author, text):
        return {"text": f"{text} {n}", "location": county, "username": author}

    def uneven(english_in_kisumu, prolific_in):
        rows = [
            post(n, county, f"{county}{n}", ENGLISH if n < english else SWAHILI)
            for county, english in (("Kisumu", english_in_kisumu), ("Nakuru", 10), ("Nyeri", 10))
            for n in range(100)
        ]
        curator.write(rows + [post(n, prolific_in, "bot", ENGLISH) for n in range(80)], "posts")
        effects = curator.run(languages=["sw"], duplicates={"remove": "ids"}).summary.effects
        return [group.group for effect in effects for group in effect.groups if group.stands_out]

    curator.add([{"text": SWAHILI}])
    assert "Kisumu" not in uneven(10, prolific_in="Kisumu")
    assert "Kisumu" in uneven(60, prolific_in="Nyeri")
