"""Which rows leave, and in what form: redacted text under opaque ids, or platform ids alone."""

from collections.abc import Sequence
from urllib.parse import urlsplit

import polars as pl

from mavuno.io.platforms import PLATFORMS
from mavuno.recipe import Recipe
from mavuno.recipe.sources_survey import consent_advice
from mavuno.release.summary import SharedSource
from mavuno.runtime.summary import Finding
from mavuno.runtime.vault import Vault

_PLACED = pl.col("split") != "withheld"
_IDS_ONLY = [name for name, platform in PLATFORMS.items() if platform.share == "ids"]


def opaque_ids(vault: Vault, ids: pl.Series) -> pl.Series:
    """Stable across versions, and unrelated to the record's id without the vault's key."""
    return vault.pseudonyms("release", ids)


def shares_text(sources: Sequence[SharedSource]) -> pl.Expr:
    return pl.col("source").is_in([source.name for source in sources if source.share == "text"])


def is_released(sources: Sequence[SharedSource]) -> pl.Expr:
    usable = shares_text(sources) | pl.col("platform_id").is_not_null()
    return _PLACED & usable


def public_url(url: str) -> str:
    """Without the parts that can hold a password or a signed token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def shared_sources(recipe: Recipe, rows: pl.LazyFrame) -> list[SharedSource]:
    """What each source gives, from curated rows joined with their splits."""
    counts = (
        rows.filter(_PLACED)
        .group_by("source")
        .agg(
            pl.len(), pl.col("platform").is_in(_IDS_ONLY).any(), pl.col("platform_id").null_count()
        )
        .collect(engine="streaming")
        .rows_by_key("source", unique=True)
    )
    shared = []
    for source in recipe.sources:
        total, from_x, lacking_id = counts.get(source.name, (0, False, 0))
        share = source.share or ("ids" if from_x else "text")
        without_id = lacking_id if share == "ids" else 0
        shared.append(
            SharedSource(
                name=source.name,
                share=share,
                released=total - without_id,
                without_id=without_id,
                license=source.license,
                credit=source.credit,
                url=source.url and public_url(source.url),
                synthetic=source.synthetic,
            )
        )
    return shared


def withheld_rows(rows: pl.LazyFrame, sources: Sequence[SharedSource]) -> pl.DataFrame:
    """The decisions on rows that could have gone out only as an id, and have none."""
    lacking = rows.filter(_PLACED, ~is_released(sources)).select("row", "id").sort("row")
    reason = "only its platform's id could be shared, and it has none"
    return lacking.with_columns(
        step=pl.lit("release"), action=pl.lit("withheld"), reason=pl.lit(reason)
    ).collect(engine="streaming")


def consent_findings(recipe: Recipe, lacking: Sequence[str]) -> list[Finding]:
    return [
        Finding(level="stop", message=f"Source {s.name!r}: {consent_advice(bool(s.survey))}")
        for s in recipe.sources
        if s.name in lacking
    ]


def sharing_findings(sources: Sequence[SharedSource]) -> list[Finding]:
    findings = []
    for source in sources:
        total = source.released + source.without_id
        count = f"Source {source.name!r}: {source.without_id:,} of {total:,} rows have no usable id"
        if source.without_id > source.released:
            message = (
                f"{count}, and only ids would be shared (the default for X, whose terms "
                "allow no more). Either give the source its post ids or status URLs, or, if you "
                "have the right to publish the text, set `share: text` on it: the text then goes "
                "out redacted, under opaque ids."
            )
            findings.append(Finding(level="stop", message=message))
        elif source.without_id:
            findings.append(Finding(level="warn", message=f"{count}, so they are withheld."))
    if not any(source.released or source.without_id for source in sources):
        message = "No row is left to release. The funnel shows which step removed them."
        findings.append(Finding(level="stop", message=message))
    return findings
