"""Scores a word in its context, with one hidden layer over the features of the words around it.

The weights are integers, so a score is exact and cannot depend on what is scored beside it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from mavuno.text.names.features import FREQUENCIES, Listing, WordShape
from mavuno.text.spelling import WEIGHTS

Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

WINDOW = (-3, -2, -1, 0, 1, 2)
STEPS = 64  # to a unit, in each layer's weights
STYLES = 4  # a text has no capitals, has them as usual, Is In Title Case, or SHOUTS
# Where each feature's values start among the inputs. The last feature, the cue, has the rest.
FIRST_INPUTS = np.cumsum([0, len(WordShape), len(Listing) * FREQUENCIES, 10, 10, 7])


def is_candidate(features: np.ndarray) -> np.ndarray:
    """Per form, whether it could be a name in any context. Few tokens can, which saves time."""
    shape, (listing, frequency) = features[:, 0], np.divmod(features[:, 1], FREQUENCIES)
    is_word = (shape >= WordShape.LOWER) & (shape != WordShape.INITIAL) & (listing < Listing.REGION)
    commonest = np.where(shape == WordShape.LOWER, 0, 3)
    rare_enough = frequency < np.where(listing == Listing.LOCAL_NAME, 4, 3)
    listed = (listing != Listing.NONE) & (rare_enough | (shape != WordShape.LOWER))
    return is_word & (listed | (frequency <= commonest))


def text_styles(features: np.ndarray, ids: np.ndarray, rows: np.ndarray, texts: int) -> np.ndarray:
    """Per text, how it uses capitals, which decides how much a capital says."""
    from mavuno.text.loops import tally  # Numba is slow to import

    shape = features[:, 0]
    ordinary = (features[:, 1] >= 2) & (features[:, 1] < FREQUENCIES)
    plain = [
        ordinary & (shape == case) for case in (WordShape.LOWER, WordShape.TITLE, WordShape.UPPER)
    ]
    kinds = np.select([*plain, shape > WordShape.LOWER], [0, 1, 2, 3], 4)
    lower, title, upper, other, _ = tally(rows, ids, np.append(kinds, 4), texts).T
    unusual = [title + upper + other == 0, upper > lower + title, title > lower + 1]
    return np.select(unusual, [0, 3, 2], 1)


def neighbours(ids: np.ndarray, rows: np.ndarray, places: np.ndarray, step: int) -> np.ndarray:
    """The form so many tokens on from each place, or -1 beyond its text's edge."""
    beside = places + step
    inside = (rows.take(beside, mode="clip") == rows[places]) & (beside >= 0) & (beside < len(ids))
    return np.where(inside, ids.take(beside, mode="clip"), -1)


@dataclass(frozen=True)
class Network:
    inputs: np.ndarray  # WINDOW by inputs by hidden units. A text's edge adds nothing
    styles: np.ndarray  # STYLES by shapes by hidden units
    output: np.ndarray  # per hidden unit, then the bias

    def scorer(self, features: np.ndarray) -> Scorer:
        """For forms with these features: from tokens' forms, rows and some places, to log odds."""
        from mavuno.text.loops import window_sums  # Numba is slow to import

        # Most forms share their features with many others.
        packed = np.ravel_multi_index(tuple(features.T), features.max(axis=0) + 1)
        distinct, profile_of = np.unique(packed, return_inverse=True)
        profiles = np.zeros((len(distinct), features.shape[1]), dtype=np.intp)
        profiles[profile_of] = features + FIRST_INPUTS
        summed = self.inputs[:, profiles.T].sum(axis=1, dtype=np.int16)
        summed = np.ascontiguousarray(summed)
        starts, output = self.styles.reshape(-1, summed.shape[2]), self.output[:-1].astype(np.int32)

        def score(ids: np.ndarray, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
            if not len(places):
                return np.zeros(0)
            styles = text_styles(features, ids, rows, int(rows[-1]) + 1)
            own = styles[rows[places]] * len(WordShape) + features[ids[places], 0]
            sums = window_sums(
                summed, WINDOW[0], profile_of, ids, rows, places, starts, own, output
            )
            return (sums / STEPS + self.output[-1]) / STEPS

        return score


@cache
def shipped_network() -> Network:
    with np.load(WEIGHTS / "name_network.npz") as stored:
        return Network(**stored)
