"""The place and language filters. Each runs only when the recipe lists what to keep."""

import polars as pl

from mavuno.curate.decisions import Decisions
from mavuno.curate.overrides import county_named
from mavuno.errors import InputError
from mavuno.recipe.curate import UNKNOWN, CurateSettings

PLACE = "place filter"
LANGUAGE = "language filter"


def wanted_counties(settings: CurateSettings) -> list[str]:
    counties = []
    for county in settings.counties:
        try:
            counties.append(county_named(county))
        except ValueError as error:
            raise InputError(f"curate.counties: {county!r} is no county. {error}") from error
    return counties


def apply_filters(decisions: Decisions, settings: CurateSettings, counties: list[str]) -> None:
    if settings.countries:
        decisions.remove(PLACE, _unlisted(decisions.rows, "country", settings.countries))
    if counties:
        decisions.remove(PLACE, _unlisted(decisions.rows, "county", counties))
    if wanted := settings.languages:
        rows = decisions.rows.with_columns(pl.col("language").replace("und", None))
        if "sheng" in wanted:
            rows = rows.filter(~pl.col("sheng"))
        listed = [UNKNOWN if code == "und" else code for code in wanted]
        decisions.remove(LANGUAGE, _unlisted(rows, "language", listed))


def _unlisted(rows: pl.LazyFrame, column: str, listed: list[str]) -> pl.DataFrame:
    value = pl.col(column).fill_null(UNKNOWN)
    reason = f"{column} is " + value
    return rows.filter(~value.is_in(listed)).select("row", reason=reason).collect()
