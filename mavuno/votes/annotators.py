"""The names under which annotators appear outside the maintainer's machine."""

import polars as pl

from mavuno.runtime.vault import Vault


def public_names(vault: Vault, votes: pl.DataFrame) -> pl.Series:
    """For each row's `annotator` and `kind`: a keyed pseudonym, or an LLM's own name."""
    pseudonyms = "annotator-" + vault.pseudonyms("annotator", votes["annotator"]).str.head(8)
    return votes["annotator"].zip_with(votes["kind"] == "llm", pseudonyms)
