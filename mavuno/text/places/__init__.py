"""Profile locations, place fields and coordinates to a country, and in Kenya to a county."""

import polars as pl

from mavuno.text.places.borders import countries_at
from mavuno.text.places.gazetteer import COUNTIES, KENYA, country_codes
from mavuno.text.places.names import canonical_county, read_location
from mavuno.text.places.towns import counties_at

__all__ = ["COUNTIES", "PLACE_FIELDS", "canonical_county", "locate_names", "locate_records"]

_SCHEMA = {"country": pl.String, "county": pl.String}
PLACE_FIELDS = {
    "location": pl.String,
    "place": pl.String,
    "place_country": pl.String,
    "longitude": pl.Float64,
    "latitude": pl.Float64,
}
# Old phone clients wrote "ÜT: -1.2833,36.8167" into the profile, latitude first.
_TYPED_POINT = r"(-?[0-9]{1,2}\.[0-9]{2,}) ?, ?(-?[0-9]{1,3}\.[0-9]{2,})"


def locate_names(locations: pl.Series) -> pl.DataFrame:
    """`country` (ISO alpha-2) and `county` for free-text locations, each null when unknown."""
    locations = locations.cast(pl.String).rename("location")
    distinct = locations.drop_nulls().unique()
    places = pl.DataFrame(map(read_location, distinct.to_list()), _SCHEMA, orient="row")
    point = distinct.str.extract_groups(_TYPED_POINT).struct
    typed = _locate_points(point[1], point[0])
    places = places.with_columns(
        distinct,
        country=pl.coalesce("country", typed["country"]),
        county=pl.when(pl.col("country").is_null()).then(typed["county"]).otherwise("county"),
    )
    return (
        locations.to_frame()
        .join(places, "location", "left", maintain_order="left")
        .select(*_SCHEMA)
    )


def locate_records(records: pl.DataFrame) -> pl.DataFrame:
    """`country` and `county` from whichever of the place columns the records have.

    The tagged place comes first, then coordinates, then the author's profile. Some scrapers give a
    corner of the place's bounding box as the coordinates, and Kenya's corner is in Tanzania.
    """
    fields = records.with_columns(
        pl.lit(None, dtype).alias(name)
        for name, dtype in PLACE_FIELDS.items()
        if name not in records
    )
    tagged = _tagged_country(fields["place_country"])
    point = _locate_points(fields["longitude"], fields["latitude"])
    direct = tagged.fill_null(point["country"])
    # Once the post is known to be Kenyan, "Mbale" is the one in Vihiga.
    suffix = pl.select(pl.when(direct == KENYA).then(pl.lit(", Kenya")).otherwise(pl.lit("")))
    place = locate_names(fields["place"].cast(pl.String) + suffix.to_series())
    profile = locate_names(fields["location"])
    country = pl.coalesce(direct, place["country"], profile["country"])
    county = pl.coalesce(place["county"], point["county"], profile["county"])
    return pl.select(country=country, county=pl.when(country == KENYA).then(county))


def _locate_points(longitude: pl.Series, latitude: pl.Series) -> pl.DataFrame:
    country = countries_at(longitude, latitude)
    in_kenya = longitude.set(country.ne_missing(KENYA), None)
    return pl.DataFrame({"country": country, "county": counties_at(in_kenya, latitude)})


def _tagged_country(values: pl.Series) -> pl.Series:
    """Exports give a place's country as a code or as a name."""
    values = values.cast(pl.String)
    countries = {
        value: code
        if (code := value.strip().upper()) in country_codes()
        else read_location(value)[0]
        for value in values.drop_nulls().unique()
    }
    return values.replace(countries)
