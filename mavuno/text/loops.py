"""Compiled loops over a column's tokens, where array operations would copy them many times."""

import numpy as np
from numpy import ndarray

from mavuno.text.kernels import kernel


@kernel
def window_sums(
    weights: ndarray,
    first_step: int,
    profile_of: ndarray,
    ids: ndarray,
    rows: ndarray,
    places: ndarray,
    starts: ndarray,
    own: ndarray,
    output: ndarray,
) -> ndarray:
    """The name network at each place: its `own` start plus its window, rectified and weighed."""
    sums, hidden = np.empty(len(places), np.int64), np.empty(len(output), np.int32)
    for number, place in enumerate(places):
        for unit in range(len(hidden)):
            hidden[unit] = starts[own[number], unit]
        for slot in range(len(weights)):
            beside = place + first_step + slot
            if 0 <= beside < len(ids) and rows[beside] == rows[place]:
                profile = profile_of[ids[beside]]
                for unit in range(len(hidden)):
                    hidden[unit] += weights[slot, profile, unit]
        total = 0
        for unit in range(len(hidden)):
            total += max(hidden[unit], 0) * output[unit]
        sums[number] = total
    return sums


@kernel
def tally(rows: ndarray, ids: ndarray, kinds: ndarray, texts: int) -> ndarray:
    """Texts by kinds: how many tokens have a form of each kind. `kinds` has one for each form."""
    counts = np.zeros((texts, kinds.max() + 1), np.int32)
    for token in range(len(ids)):
        counts[rows[token], kinds[ids[token]]] += 1
    return counts


@kernel
def word_structure(starts: ndarray, ids: ndarray, lengths: ndarray) -> tuple[ndarray, ndarray]:
    """Per text: the words that it uses once, and its longest word's length less its shortest's."""
    hapaxes, ranges = np.zeros(len(starts) - 1, np.int32), np.zeros(len(starts) - 1, np.int32)
    uses = np.zeros(len(lengths), np.int32)
    for row in range(len(starts) - 1):
        shortest, longest = 1 << 30, 0
        for place in range(starts[row], starts[row + 1]):
            uses[ids[place]] += 1
            shortest = min(shortest, int(lengths[ids[place]]))
            longest = max(longest, int(lengths[ids[place]]))
        for place in range(starts[row], starts[row + 1]):
            hapaxes[row] += uses[ids[place]] == 1
            uses[ids[place]] = 0
        ranges[row] = max(longest - shortest, 0)
    return hapaxes, ranges


@kernel
def smooth(odds: ndarray, links: ndarray, cost: float) -> ndarray:
    """Max-product message passing along a chain of two states, where a switch costs `cost`."""
    settled, message = odds.copy(), 0.0
    for word in range(1, len(odds)):
        most = cost * links[word - 1]
        message = min(max(odds[word - 1] + message, -most), most)
        settled[word] += message
    message = 0.0
    for word in range(len(odds) - 2, -1, -1):
        most = cost * links[word]
        message = min(max(odds[word + 1] + message, -most), most)
        settled[word] += message
    return settled
