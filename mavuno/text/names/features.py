"""What a token says for itself: its shape, what the lexicon knows of it, and its letters."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from unicodedata import normalize

import numpy as np
import polars as pl

from mavuno.text.spelling import SYMBOLS, WEIGHTS, letter_runs
from mavuno.text.words import RESPELT, WordIndex, spellings


class WordShape(IntEnum):
    MARK = 0
    NUMBER = 1
    TAG = 2  # a handle, hashtag or placeholder
    LOWER = 3
    TITLE = 4
    UPPER = 5
    INITIAL = 6
    CAMEL = 7


class Listing(IntEnum):
    """What the lexicon lists a word as. From REGION on, it is never a person's name."""

    NONE = 0
    LOCAL_NAME = 1
    FOREIGN_NAME = 2
    NAME_OR_PLACE = 3
    PROPER_NOUN = 4
    PLACE = 5
    REGION = 6
    GROUP = 7
    BODY = 8
    TITLE = 9


NAME_LISTINGS = (Listing.LOCAL_NAME, Listing.FOREIGN_NAME, Listing.NAME_OR_PLACE)
FREQUENCIES = 5  # as an ordinary word: from 0, never seen, to 4, one of the commonest
LETTER_STEPS = 8  # to a nat, in the stored weights
_LETTER_EDGES = LETTER_STEPS * np.array([-6, -4, -2.5, -1.5, -0.5, 0.5, 1.5, 3])
_LENGTH_EDGES = np.array([3, 4, 5, 7, 10, 13])
POSSESSIVE = r"['’][sS]$"
# A verb's subject and tense say more about the word before it than its stem does.
_VERB_OPENING = r"^((?:a|wa|i|ni|tu|u|li|ki|ya|zi)(?:li|me|na|ta|ka|ki)|ha[kjt]|ku|no|ose).{3}"
_ENDING = r".{3}(ing|ed|ly|s)$"
_UNMARKED = {"'": "", "ĩ": "i", "ũ": "u"}
_RESPELL, _UNMARK = str.maketrans(RESPELT), str.maketrans(_UNMARKED)


def name_keys(spelt: pl.Series) -> pl.Series:
    """From `words.spellings`: `Ng'ang'a's` and `Mũthoni` are looked up as `nganga`, `muthoni`."""
    return spelt.str.strip_suffix("'s").str.replace_many(_UNMARKED)


def keys_of(words: pl.Series) -> pl.Series:
    return name_keys(spellings(words))


def key_of(word: str) -> str:
    """As `keys_of`, for a word that is not stretched, without the cost of a column."""
    return normalize("NFKC", word).lower().translate(_RESPELL).removesuffix("'s").translate(_UNMARK)


@dataclass(frozen=True)
class NameLexicon:
    words: (
        pl.DataFrame
    )  # key, listing, frequency, and cue (0 for a word with no weights of its own)
    runs: pl.DataFrame  # order, code, and the run's weight for a name over a `word` and a `place`

    @cached_property
    def _run_weights(self) -> np.ndarray:
        """For every four symbols, the summed weights of all their endings."""
        table = np.zeros((1, 2), dtype=np.int16)
        for _, runs in self.runs.sort("order").group_by("order", maintain_order=True):
            table = np.tile(table, (SYMBOLS, 1))
            table[runs["code"].to_numpy()] += runs.select("word", "place").to_numpy()
        return table

    def letter_odds(self, keys: pl.Series) -> np.ndarray:
        """Per word, the odds from its letters that it is a name: over a word, and over a place."""
        if keys.is_empty():
            return np.zeros((0, 2), dtype=np.int16)
        codes, starts = letter_runs(keys)
        return np.add.reduceat(self._run_weights.take(codes, axis=0), starts[:-1])

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.words["key"])

    def look_up(self, keys: pl.Series) -> pl.DataFrame:
        """Per key: `listing`, `frequency`, `cue`, and the letters' odds `word` and `place`."""
        places, entries = self._index.matches(keys)
        found = keys.to_frame("key")
        for column in self.words.drop("key"):
            values = np.zeros(len(keys), dtype=column.to_numpy().dtype)
            values[places] = column.to_numpy()[entries]
            found = found.with_columns(pl.Series(column.name, values))
        rare = found.select(needs_letters()).to_series().arg_true()
        odds = np.zeros((len(keys), 2), dtype=np.int16)
        odds[rare.to_numpy()] = self.letter_odds(keys.gather(rare))
        return found.with_columns(word=odds[:, 0], place=odds[:, 1])

    @cached_property
    def _affixes(self) -> dict[str, int]:
        return dict(
            self.words.filter(pl.col("key").str.contains("^-.")).select("key", "cue").rows()
        )

    def describe(self, forms: pl.Series, entries: pl.DataFrame) -> np.ndarray:
        """Forms by features, each a small number. `entries` is what `look_up` gave for them."""
        shapes = _shapes(forms)
        affix = affixes(entries["key"]).replace_strict(self._affixes, default=0)
        cues = np.where(entries["cue"] > 0, entries["cue"], affix)
        spelt = entries.select(needs_letters()).to_series().to_numpy() & (shapes >= WordShape.LOWER)
        return np.column_stack(
            [
                shapes,
                entries["listing"].to_numpy() * FREQUENCIES + entries["frequency"].to_numpy(),
                spelt * (1 + np.digitize(entries["word"], _LETTER_EDGES)),
                spelt * (1 + np.digitize(entries["place"], _LETTER_EDGES)),
                np.digitize(entries["key"].str.len_bytes(), _LENGTH_EDGES),
                cues,
            ]
        ).astype(np.int16)


def needs_letters() -> pl.Expr:
    unplaced = pl.col("listing").is_in([Listing.NONE, Listing.PROPER_NOUN])
    return unplaced & (pl.col("frequency") == 0)


def affixes(keys: pl.Series) -> pl.Series:
    """The cue that stands in for a word with none of its own, such as `-ali` for `alilazwa`."""
    return "-" + keys.str.extract(_VERB_OPENING).fill_null(keys.str.extract(_ENDING)).fill_null("")


def _shapes(forms: pl.Series) -> np.ndarray:
    patterns = {
        WordShape.LOWER: r"^\p{Ll}[\p{L}\p{M}'’‘`ʼ-]*$",
        WordShape.INITIAL: r"^\p{Lu}$",
        WordShape.UPPER: r"^\p{Lu}[\p{Lu}\p{M}'’‘`ʼ-]+(?:['’]s)?$",
        WordShape.TITLE: r"^\p{Lu}[\p{Ll}\p{M}]*(?:['’‘`ʼ-]\p{L}[\p{Ll}\p{M}]*)*$",
        WordShape.CAMEL: r"^\p{Latin}[\p{L}\p{M}'’‘`ʼ-]+$",
        WordShape.TAG: r"^[@#<].",
        WordShape.NUMBER: r"[0-9]",
    }
    shapes, left = np.full(len(forms), WordShape.MARK), np.arange(len(forms))
    for shape, pattern in patterns.items():
        fits = forms.gather(left).str.contains(pattern).to_numpy()
        shapes[left[fits]], left = shape, left[~fits]
    return shapes


@cache
def shipped_lexicon() -> NameLexicon:
    return NameLexicon(
        pl.read_parquet(WEIGHTS / "name_words.parquet"),
        pl.read_parquet(WEIGHTS / "name_letters.parquet"),
    )
