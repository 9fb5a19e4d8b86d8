import pandas as pd
import polars as pl
import pytest

import mavuno
from mavuno.text.places import COUNTIES, canonical_county, locate_names, locate_records

PLACES = {
    ("KE", "Nairobi"): [
        "Nairobi", "Kanairo", "NRB", "Buruburu", "Karen", "South B", "Lang’ata", "Nàiróbì", "047",
        "𝓝𝓪𝓲𝓻𝓸𝓫𝓲", "ɴᴀɪʀᴏʙɪ", "иαιяσвι", "N A I R O B I", "Nairobiiii", "#NairobiKenya",
        "Mombasa Road", "London / Nairobi", "Johannesburg, Nairobi", "Soweto, Kayole",
        "Kayole Soweto", "Naiobi", "Nairobii", "Niarobi", "Na1robi", "Huruma flats",
        "Born in London, living in Nairobi", "ÜT: -1.2833,36.8167",
    ],
    ("KE", "Vihiga"): ["Mbale, Kenya", "Luanda, Vihiga"],
    ("KE", "Nakuru"): ["Rongai, Nakuru", "Naivasha", "Nakuruu"],
    ("KE", "Mombasa"): ["Msa 001"],
    ("NZ", None): ["Taita, NZ"],
    ("KE", "Uasin Gishu"): ["Uganda Road, Eldoret", "Kisumu Road, Eldoret"],
    ("KE", "Kakamega"): ["Kakamega, Maraba"],
    ("KE", "Murang'a"): ["Mũrang'a", "MURANGA COUNTY"],
    ("KE", None): [
        "+254", "254", "🇰🇪", "🅺🅴🅽🆈🅰", "KE", "Rift Valley", "Nairobi, Mombasa", "Majengo",
        "Uganda | Kenya",
    ],
    ("UG", None): ["Mbale, Uganda", "Busia Uganda", "Mbale", "+256", "Busia, UG"],
    ("US", None): ["Karen, Texas", "Karen TX", "Kenyan in Texas", "Killeen, TX 254"],
    ("TZ", None): ["Arusha", "Meru, Arusha", "Kilimani, Zanzibar", "Dar"],
    ("GB", None): [
        "Eastleigh, Hampshire", "London 🇰🇪", "Eastleigh, Southampton",
        "Born in Kenya, based in London",
    ],
    ("NR", None): ["Nauru"],
    ("GE", None): ["Tbilisi, Georgia"],
    (None, None): [
        "Wakanda", "Proud Kikuyu", "Karen's heart", "Home", "Mandela", "", None, "Not in Kenya",
        "Kenyan living abroad", "Room 254", "007",
    ],
}  # fmt: skip


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_locations(place):
    located = locate_names(pl.Series(PLACES[place])).rows()
    assert dict(zip(PLACES[place], located, strict=True)) == dict.fromkeys(PLACES[place], place)


def test_every_county_names_itself():
    assert len(COUNTIES) == 47
    assert locate_names(pl.Series(COUNTIES)).rows() == [("KE", county) for county in COUNTIES]
    assert [canonical_county(county.upper().replace("-", "/")) for county in COUNTIES] == [
        *COUNTIES
    ]
    assert canonical_county("Rift Valley") is None


def test_coordinates_on_each_side_of_border_towns():
    points = [
        ("KE", 0.4608, 34.1115), ("UG", 0.4669, 34.0900),  # Busia
        ("KE", 0.636, 34.281), ("UG", 0.644, 34.260),  # Malaba
        ("KE", -2.5433, 36.7905), ("TZ", -2.555, 36.784),  # Namanga
        ("KE", -1.236, 34.478), ("TZ", -1.254, 34.476),  # Isebania and Sirari
        ("KE", 3.5167, 39.0584), ("ET", 3.545, 39.050),  # Moyale
        ("KE", 3.9366, 41.867), ("SO", 3.928, 41.875),  # Mandera and Beled Hawo
        ("KE", -2.27, 40.90), ("GB", 51.5, -0.12), ("LS", -29.5, 28.2), ("VN", 21.03, 105.85),
        (None, 0.0, 0.0), (None, 95.0, 36.8), (None, None, 36.8), (None, float("nan"), 36.8),
    ]  # fmt: skip
    frame = pl.DataFrame(points, ["expected", "latitude", "longitude"], orient="row")
    assert locate_records(frame)["country"].to_list() == frame["expected"].to_list()


def test_the_most_direct_evidence_wins():
    records = pl.DataFrame(
        [
            {"location": "Kisumu", "longitude": 32.58, "latitude": 0.32},
            {"location": "Kisumu", "place": "Mbale", "place_country": "ke"},
            {"location": "Kisumu", "place": "Kenya", "place_country": "Kenya"},
            {"location": "London", "place": "Thika, Kenya"},
            {"location": "Kisumu", "place_country": "Tanzania"},
            {"location": "Kisumu", "place_country": ""},
            {"place": "Kenya", "place_country": "KE", "longitude": 33.91, "latitude": -4.67},
            {"location": "Kisumu", "longitude": 39.66, "latitude": -4.05},
        ]
    )
    assert locate_records(records).rows() == [
        ("UG", None), ("KE", "Vihiga"), ("KE", "Kisumu"), ("KE", "Kiambu"), ("TZ", None),
        ("KE", "Kisumu"), ("KE", None), ("KE", "Mombasa"),
    ]  # fmt: skip


def test_the_public_function_keeps_order_and_index():
    located = mavuno.locate(pd.Series(["Juja", None, "Juja"], index=[9, 4, 1]))
    assert located["county"].fillna("").to_dict() == {9: "Kiambu", 4: "", 1: "Kiambu"}
    assert list(mavuno.locate([]).columns) == ["country", "county"]


def test_coordinates_give_a_county_only_where_the_nearest_town_is_clear():
    points = [
        ("Nairobi", -1.286, 36.817), ("Kisumu", -0.09, 34.76), ("Uasin Gishu", 0.52, 35.28),
        (None, 2.9, 38.9), (None, 0.4669, 34.0900), (None, None, None),
    ]  # fmt: skip
    frame = pl.DataFrame(points, ["expected", "latitude", "longitude"], orient="row")
    assert locate_records(frame)["county"].to_list() == frame["expected"].to_list()
