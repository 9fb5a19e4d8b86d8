"""`mavuno.find_duplicates`."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mavuno.api.strings import as_strings
from mavuno.text.duplicates import THRESHOLD, group, signatures
from mavuno.text.normalise import normalise


def find_duplicates(
    texts: Iterable[str | None], *, threshold: float = THRESHOLD
) -> NDArray[np.integer]:
    """Group the duplicates. Each text gets the position of the first text in its group.

    Texts are duplicates when the Jaccard similarity of their character 5-grams reaches `threshold`,
    ignoring case, punctuation, links and handles. A text with no words is always alone.
    """
    return group(signatures(normalise(as_strings(texts))), threshold)
