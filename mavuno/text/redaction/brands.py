"""The handles of the brands and bodies that a corpus is about, for `init` to propose."""

import polars as pl

from mavuno.text.lexicons import shipped

_LEAST_SHARE = 0.005
_FEWEST_WRITERS = 5
_MOST_HANDLES = 20
# What a company adds to its name in a handle, as in @Safaricom_Care and @AIRTEL_KE.
_BRANCH = r"(?:care|cares|help|support|official|kenya|ke|tz|ug|plc|ltd|bank|group|news|tv|business)"
_TRADE = r"[a-z]{2}(?:(?:customer)?care|support|helpdesk|plc|ltd|bank|sacco|airways)(?:ke|kenya)?$"


def brand_handles(texts: pl.Series, authors: pl.Series | None = None) -> list[str]:
    """Handles that many people mention and that name a brand, commonest first, without the @.

    Being mentioned often is not enough, since a private person can be the target of a crowd.
    """
    writers = texts if authors is None else authors.cast(pl.String).fill_null(texts)
    mentions = pl.DataFrame({"writer": writers, "typed": texts.str.extract_all(r"\B@\w{3,30}")})
    typed = pl.col("typed").str.slice(1)
    counts = (
        mentions.explode("typed")
        .drop_nulls()
        .group_by(handle=typed.str.to_lowercase())
        .agg(typed=typed.mode().min(), writers=pl.col("writer").n_unique())
        .filter(pl.col("writers") >= max(_FEWEST_WRITERS, _LEAST_SHARE * writers.n_unique()))
    )
    brands = "|".join(brand.replace(" ", "") for brand in shipped("brands"))
    letters = pl.col("handle").str.replace_all("_", "")
    named = counts.filter(letters.str.contains(f"^(?:{brands}){_BRANCH}*$|{_TRADE}"))
    ranked = named.sort("writers", "handle", descending=[True, False])
    return ranked["typed"].head(_MOST_HANDLES).to_list()
