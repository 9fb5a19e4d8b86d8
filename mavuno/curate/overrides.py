"""Applies the maintainer's rulings on single rows."""

import polars as pl

from mavuno.recipe.curate import UNKNOWN


def apply_corrections(rows: pl.DataFrame, overrides: pl.DataFrame) -> pl.DataFrame:
    """Put the maintainer's language, place and text in place of ours."""
    if overrides.is_empty():
        return rows
    ruled = rows.select("id").join(overrides, on="id", how="left", maintain_order="left")
    typed_country, typed_county = pl.lit(ruled["country"]), pl.lit(ruled["county"])
    county = pl.when(typed_country.fill_null("KE") == "KE").then(
        pl.coalesce(typed_county, "county")
    )
    country = pl.coalesce(
        typed_country, pl.when(typed_county != UNKNOWN).then(pl.lit("KE")), "country"
    )
    ruled_language = pl.lit(ruled["language"].is_not_null())
    return rows.with_columns(
        language=pl.coalesce(ruled["language"], "language"),
        language_confidence=pl.when(ruled_language).then(1.0).otherwise("language_confidence"),
        sheng=pl.coalesce(ruled["sheng"] == "yes", "sheng"),
        code_switched=pl.coalesce(ruled["code_switched"] == "yes", "code_switched"),
        country=country.replace(UNKNOWN, None),
        county=county.replace(UNKNOWN, None),
        clean_text=pl.coalesce(ruled["new_text"], "clean_text"),
    )
