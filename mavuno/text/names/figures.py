"""The names that stay in a text: the shipped public figures, and those that a recipe keeps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.text.names.features import keys_of
from mavuno.text.names.lookup import is_known_name, is_strange

Cover = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_MISSPELT_LENGTHS = (6, 24)
# In "jirani yangu Ruto" the surname is a neighbour's.
ACQUAINTANCES = [
    "jirani",
    "rafiki",
    "mtoto",
    "mwanangu",
    "mume",
    "mke",
    "binamu",
    "shemeji",
    "mjomba",
    "shangazi",
    "beshte",
    "naitwa",
    "anaitwa",
    "neighbour",
    "neighbor",
    "cousin",
    "nephew",
    "niece",
    "husband",
    "landlord",
    "colleague",
    "classmate",
    "baby",
    "hi",
    "hello",
]


@cache
def shipped_figures() -> tuple[str, ...]:
    lines = Path(__file__).with_name("public_figures.txt").read_text("utf-8").splitlines()
    entries = (entry for line in lines if not line.startswith("#") for entry in line.split(","))
    return tuple(filter(None, map(str.strip, entries)))


@dataclass(frozen=True)
class Figures:
    words: pl.Series  # sorted
    alone: np.ndarray  # per word: it stays wherever it is the whole name
    pairs: np.ndarray  # of words that stay side by side, as first * len(words) + second

    def coverer(self, keys: pl.Series) -> Cover:
        """From the forms and rows of tokens, to those in a full name and those that stay alone."""
        listed, known = (keys.is_in(of).to_numpy() for of in (self.words.implode(), ACQUAINTANCES))
        numbers = np.zeros(len(keys), dtype=np.int64)
        numbers[listed] = self.words.search_sorted(keys.filter(listed))

        def cover(ids: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            places = np.flatnonzero(listed[ids])
            words = numbers[ids[places]]
            beside = np.flatnonzero((np.diff(places) == 1) & (np.diff(rows[places]) == 0))
            pairs = words[beside] * len(self.words) + words[beside + 1]
            firsts, alone = places[beside[np.isin(pairs, self.pairs)]], places[self.alone[words]]
            for step in (1, 2):
                before = np.maximum(alone - step, 0)
                alone = alone[~(known[ids[before]] & (rows[before] == rows[alone]))]
            return np.union1d(firsts, firsts + 1), alone

        return cover

    def misspelt(self, names: pl.Series) -> list[str]:
        """Those a slip away from a name that stays, unless the slip makes another local name."""
        first, second = (self.words.gather(n) for n in np.divmod(self.pairs, len(self.words)))
        right = pl.concat([first + " " + second, self.words.filter(self.alone)])
        near = _shortened(names).join(_shortened(right), on="short").drop("short").unique()
        return sorted({typed for typed, meant in near.iter_rows() if _is_slip(typed, meant)})


def _is_slip(typed: str, meant: str) -> bool:
    if " " not in typed:
        return is_strange(typed) or typed == meant + "s"
    slips = {*typed.split()} - {*meant.split()}
    return len(slips) == 1 and not is_known_name(*slips)


def _shortened(names: pl.Series) -> pl.DataFrame:
    """Each `name` whole and without each letter in turn. Names one slip apart share a `short`."""
    name, cut = pl.col("name"), pl.col("cut")
    size = name.str.len_chars()
    long = names.to_frame("name").filter(size.is_between(*_MISSPELT_LENGTHS))
    cuts = long.with_columns(cut=pl.int_ranges(1, size + 1)).explode("cut")
    return cuts.select(name, short=(name.str.head(cut) + name.str.slice(cut + 1)).hash())


@lru_cache(maxsize=8)
def figures(kept: tuple[str, ...] = ()) -> Figures:
    """The shipped figures, and the `kept` names. A kept name of one word stays alone."""
    own = [name.replace(".", " ").split() for name in kept]
    entries = [entry.split() for entry in shipped_figures()]
    entries += [[f"*{name[0]}"] if len(name) == 1 else name for name in own]
    typed = sorted({word for entry in entries for word in entry})
    keys = keys_of(pl.Series(typed).str.strip_prefix("*"))
    words = keys.unique().sort()
    number = dict(zip(typed, words.search_sorted(keys), strict=True))
    alone = np.zeros(len(words), dtype=bool)
    alone[[number[word] for word in typed if word.startswith("*")]] = True
    pairs = {number[a] * len(words) + number[b] for e in entries for a, b in permutations(e, 2)}
    return Figures(words, alone, np.array(sorted(pairs)))
