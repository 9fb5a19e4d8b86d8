"""`mavuno.locate`."""

from collections.abc import Iterable

import pandas as pd

from mavuno.api.strings import as_strings
from mavuno.text.normalise import normalise
from mavuno.text.places import locate_names


def locate(places: Iterable[str | None]) -> pd.DataFrame:
    """Find the `country` (ISO alpha-2) and Kenyan `county` of each free-text location.

    Each is null where the text does not tell. A Series keeps its index.
    """
    located = locate_names(normalise(as_strings(places))).to_pandas()
    return located.set_axis(places.index) if isinstance(places, pd.Series) else located
