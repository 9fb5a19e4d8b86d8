"""`mavuno.redact`."""

from collections.abc import Iterable

import pandas as pd

from mavuno.api.strings import as_strings
from mavuno.text.normalise import normalise
from mavuno.text.redaction import KINDS, redact_column


def redact(
    texts: Iterable[str | None], *, keep_handles: Iterable[str] = (), keep_names: Iterable[str] = ()
) -> pd.Series:
    """Replace the personal data in each text with placeholders such as `<phone>`.

    Handles become `@user`, except those in `keep_handles`. People's names become `<name>`, except
    those of well-known public figures and those in `keep_names`. A Series keeps its index.
    """
    handles, names = (as_strings(kept).drop_nulls() for kept in (keep_handles, keep_names))
    given = as_strings(texts)
    redacted, repaired = redact_column(given, handles, names), normalise(given)
    # An HTML entity or an invisible character can hide an item. Only such a text is repaired.
    rows = (repaired != given).arg_true()
    again = redact_column(repaired.gather(rows), handles, names)
    hid = again.select(KINDS).sum_horizontal() > redacted[rows].select(KINDS).sum_horizontal()
    result = redacted["text"].scatter(rows.filter(hid), again["text"].filter(hid)).to_pandas()
    return result.set_axis(texts.index) if isinstance(texts, pd.Series) else result
