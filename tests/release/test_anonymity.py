import random
from collections import Counter

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from mavuno.release.anonymity import anonymise

BANDS = [18, 25, 35, 45, 55]
_BLANK = pl.all_horizontal(pl.all().is_null())


def people(*groups, columns=("age", "gender", "tribe")):
    rows = [values for count, *values in groups for _ in range(count)]
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")


def test_a_table_that_already_meets_k_is_untouched():
    given = people((5, "31", "Female", "Luo"), (6, "40", "Male", None))
    safe, facts = anonymise(given, 5, BANDS)
    assert safe.equals(given)
    assert (facts.smallest_group, facts.unique_before) == (5, 0)


def test_generalising_stops_as_soon_as_k_is_met():
    safe, facts = anonymise(
        people(*((1, str(age), "Male", "Luo") for age in range(25, 35))), 5, BANDS
    )
    assert set(safe.rows()) == {("25-34", "Male", "Luo")}
    assert [(a.generalised, a.blanked) for a in facts.attributes][::2] == [
        ("to age bands", 0),
        (None, 0),
    ]
    assert facts.unique_before == 10


def test_tribes_become_families_before_anything_is_blanked():
    safe, _ = anonymise(people((3, "17", "Male", "Kikuyu"), (2, "16", "Male", "Kamba")), 5, BANDS)
    assert set(safe.rows()) == {("under 18", "Male", "Bantu")}


def test_only_the_telling_cell_is_blanked():
    rare = [(1, "Female", place) for place in "abcde"]
    given = people((5, "Male", "z"), *rare, columns=("gender", "county"))
    safe, facts = anonymise(given, 5, BANDS)
    assert Counter(safe.rows()) == {("Male", "z"): 5, ("Female", None): 5}
    assert [a.blanked for a in facts.attributes] == [0, 5]


def test_a_lone_blank_row_gets_company():
    safe, _ = anonymise(people((20, "Male"), (1, None), columns=("gender",)), 5, BANDS)
    assert Counter(safe["gender"]) == {"Male": 16, None: 5}


def test_age_codes_are_not_taken_for_years():
    safe, _ = anonymise(people((9, "1"), (9, "2"), (1, "3"), columns=("age",)), 5, BANDS)
    assert set(safe["age"]) == {"1", "2", None}


def test_measurements_become_quartiles():
    safe, _ = anonymise(people(*((1, str(kg)) for kg in range(50, 90)), columns=("kg",)), 5, BANDS)
    assert set(safe["kg"]) == {"under 59", "59 to under 69", "69 to under 79", "79+"}


cell = st.sampled_from(["a", "b", "c", "d", None])


@given(st.lists(st.tuples(cell, cell, cell), min_size=6, max_size=80), st.integers(2, 6))
def test_every_group_reaches_k_and_no_value_is_invented(rows, k):
    safe, facts = anonymise(people(*((1, *row) for row in rows), columns="xyz"), k, BANDS)
    assert min(Counter(safe.rows()).values()) == facts.smallest_group >= k
    for before, after in zip(rows, safe.rows(), strict=True):
        assert all(new in (old, None) for old, new in zip(before, after, strict=True))


def test_the_health_survey_keeps_most_of_its_cells(reference_data):
    raw = pl.read_csv(
        reference_data / "health-survey/SwahiliCulturalPsychData.csv", infer_schema=False
    )
    columns = ["D1-Age", "D2-Gender", "D3-Tribe", "D5-Education", "D6-Income"]
    given = raw.select(pl.col(name).alias(name[3:].lower()) for name in columns)
    safe, facts = anonymise(given, 5, BANDS)
    assert round(facts.unique_before / facts.people, 2) == 0.49
    assert min(Counter(safe.rows()).values()) >= 5
    assert sum(a.blanked for a in facts.attributes) < 0.07 * 5 * facts.people


def test_quartile_edges_are_short():
    people = pl.DataFrame({"bmi": [str(20 + number / 7) for number in range(40)]})
    bands = set(anonymise(people, 5, [18])[0]["bmi"])
    assert bands == {"under 21.29", "21.29 to under 22.71", "22.71 to under 24.14", "24.14+"}


@given(st.integers(0, 1000), st.integers(0, 40), st.integers(0, 5))
def test_joining_two_versions_leaves_nobody_below_k(seed, newcomers, leavers):
    chance = random.Random(seed)
    everyone = people(
        *(
            (1, str(chance.randint(18, 60)), chance.choice("FM"), chance.choice("abc"))
            for _ in range(60 + newcomers)
        ),
        columns=("age", "gender", "county"),
    )
    columns = everyone.columns[: chance.choice([2, 3])]
    first = anonymise(everyone.head(60).select(columns), 5, BANDS)[0]
    earlier = pl.concat([first, first.clear(newcomers)])
    second = anonymise(everyone[leavers:], 5, BANDS, earlier[leavers:])[0]
    assert min(Counter(second.rows()).values()) >= 5
    for name in columns:  # the second version adds nothing to what the first said of someone
        old, new = first[name][leavers:], second[name].head(60 - leavers)
        assert (new.is_null() | (new == old) | first[leavers:].select(_BLANK).to_series()).all()
    if not leavers and len(columns) == 3:
        joined = earlier.select(pl.col(name).fill_null(second[name]) for name in columns)
        assert min(Counter(joined.filter(~_BLANK).rows()).values()) >= 5
