"""`mavuno.redact`."""

from collections.abc import Iterable

import pandas as pd

from mavuno.api.strings import as_strings
from mavuno.text.redaction import redact_column


def redact(texts: Iterable[str | None], *, keep_handles: Iterable[str] = ()) -> pd.Series:
    """The texts, in order, with personal data replaced by placeholders such as `<phone>`.

    Handles become `@user`, except those in `keep_handles`. A Series keeps its index.
    """
    kept = as_strings(keep_handles).drop_nulls().to_list()
    redacted = redact_column(as_strings(texts), kept)["text"].to_pandas()
    return redacted.set_axis(texts.index) if isinstance(texts, pd.Series) else redacted
