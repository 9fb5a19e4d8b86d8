"""Who a voter is, and the name under which they appear outside the maintainer's machine."""

import polars as pl

from mavuno.runtime.vault import Vault

PERSON = pl.col("annotator").str.normalize("NFKC").str.to_lowercase()  # Amina and AMINA are one


def public_names(vault: Vault, votes: pl.DataFrame) -> pl.Series:
    """For each row's `annotator` and `kind`: a keyed pseudonym, or an LLM's own name."""
    pseudonyms = "annotator-" + vault.pseudonyms("annotator", votes["annotator"]).str.head(8)
    return votes["annotator"].zip_with(votes["kind"] == "llm", pseudonyms)
