"""The place and language filters. Each runs only when the recipe lists what to keep."""

import polars as pl

from mavuno.curate.decisions import Decisions
from mavuno.recipe.curate import UNKNOWN, CurateSettings

PLACE = "place filter"
LANGUAGE = "language filter"


def apply_filters(decisions: Decisions, settings: CurateSettings) -> None:
    if settings.countries:
        decisions.remove(PLACE, _unlisted(decisions.rows, "country", settings.countries))
    if settings.counties:
        decisions.remove(PLACE, _unlisted(decisions.rows, "county", settings.counties))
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
