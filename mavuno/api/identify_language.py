from collections.abc import Iterable
from typing import Literal

import pandas as pd

from mavuno.api.strings import as_strings
from mavuno.errors import InputError, did_you_mean
from mavuno.text.language import analyse, langdetect_languages

_METHODS = ("mavuno", "langdetect")


def identify_language(
    texts: Iterable[str | None], method: Literal["mavuno", "langdetect"] = "mavuno"
) -> pd.DataFrame:
    """Give each text a row with its `language`, `confidence`, `code_switched` and `sheng`.

    `language` is the dominant one: `sw`, `en`, `ki`, `luo`, `kam`, `kln`, `luy`, `dav`, `so`,
    `id`, `other`, or `und` for a text that gives no evidence. With `method="langdetect"`, the
    first two columns come from that library, seeded, in its own codes. A pandas Series keeps its
    index.
    """
    if method not in _METHODS:
        raise InputError(f"Unknown method {method!r}. {did_you_mean(str(method), _METHODS)}")
    strings = as_strings(texts)
    found = analyse(strings).select("language", "confidence", "code_switched", "sheng")
    if method == "langdetect":
        found = found.with_columns(langdetect_languages(strings))
    frame = found.to_pandas()
    return frame.set_axis(texts.index) if isinstance(texts, pd.Series) else frame
