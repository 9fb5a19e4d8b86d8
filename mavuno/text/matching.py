"""Finds a lexicon's words, phrases and inflected verbs among the words of a column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from mavuno.text.grammar import OBJECTS, heads
from mavuno.text.lexicons import LexiconName, Lexicons
from mavuno.text.words import Words, spellings, tokenise, words_of

_LONGEST_PREFIX = 12
_SHORTEST_STEM = 3


@dataclass(frozen=True)
class _Lexicon:
    words: pl.Series
    stems: pl.Series
    phrases: list[list[str]]


@dataclass(frozen=True)
class Matcher:
    words: Words
    lexicons: Lexicons

    @cached_property
    def splits(self) -> pl.DataFrame:
        """Every way to read a distinct word as verb prefixes and a rest.

        The columns are `index` (in the vocabulary), `rest`, `size` and `log_share` (the prefixes').
        """
        word = pl.col("word")
        room = word.str.len_chars().cast(pl.Int32) - _SHORTEST_STEM
        prefixes = _prefixes()
        return (
            self.words.vocabulary.to_frame("word")
            .with_row_index()
            .lazy()
            .filter(room > 0, word.str.contains(r"^(?:[aiumn]|[hklpstvwyz][aiuwy]|cha)"))
            .with_columns(size=pl.int_ranges(1, room.clip(1, _LONGEST_PREFIX) + 1, dtype=pl.Int32))
            .explode("size")
            .with_columns(prefix=word.str.head("size"))
            .join(prefixes.lazy(), on="prefix")
            .select("index", "size", "log_share", rest=word.str.slice("size"))
            .collect()
        )

    def listed(self, name: LexiconName) -> np.ndarray:
        """Per distinct word, whether the lexicon has it, or a verb that it is a form of."""
        lexicon = _compiled(self.lexicons, name)
        found = self.words.vocabulary.is_in(lexicon.words.implode()).to_numpy(writable=True)
        if len(lexicon.stems):
            inflected = self.splits.filter(pl.col("rest").is_in(lexicon.stems.implode()))
            found[inflected["index"].to_numpy()] = True
        return found

    def uses(self, name: LexiconName) -> np.ndarray:
        """Per word, whether an entry starts there. A phrase hides the entries inside it."""
        found = self.listed(name)[self.words.ids]
        for starts, length in sorted(self.phrases(name), key=lambda phrase: phrase[1]):
            found[starts] = True
            found[starts[:, None] + np.arange(1, length)] = False
        return found

    def phrases(self, name: LexiconName) -> Iterator[tuple[np.ndarray, int]]:
        """For each phrase in use, the words that it starts at, and its length."""
        phrases = _compiled(self.lexicons, name).phrases
        if not phrases:
            return
        ids, rows, vocabulary = self.words.ids, self.words.rows, self.words.vocabulary
        present = vocabulary.is_in([word for phrase in phrases for word in phrase]).arg_true()
        id_of = dict(zip(vocabulary[present], present, strict=True))
        coded = [
            [id_of[w] for w in phrase] for phrase in phrases if all(w in id_of for w in phrase)
        ]
        slots = np.zeros(len(vocabulary), dtype=np.uint8)
        for slot in (0, 1):
            slots[[phrase[slot] for phrase in coded]] |= 1 << slot
        slots = slots[ids]
        openings = np.flatnonzero((slots[:-1] & (slots[1:] >> 1)).astype(bool))
        firsts = ids[openings]
        for phrase in coded:
            starts = openings[(firsts == phrase[0]) & (openings + len(phrase) <= len(ids))]
            for offset, word in enumerate(phrase[1:], 1):
                starts = starts[
                    (ids[starts + offset] == word) & (rows[starts + offset] == rows[starts])
                ]
            yield starts, len(phrase)


@cache
def _prefixes() -> pl.DataFrame:
    shares = [(spelt, sum(head.share for head in rivals)) for spelt, rivals in heads().items()]
    return (
        pl.DataFrame(shares, schema=["head", "share"], orient="row")
        .join(pl.DataFrame({"object": list(OBJECTS), "part": list(OBJECTS.values())}), how="cross")
        .group_by(prefix=pl.col("head") + pl.col("object"))
        .agg(log_share=(pl.col("share") * pl.col("part")).max().log().cast(pl.Float32))
    )


@lru_cache(maxsize=32)
def _compiled(lexicons: Lexicons, name: LexiconName) -> _Lexicon:
    entries = pl.Series(lexicons.entries(name), dtype=pl.String)
    is_phrase = entries.str.contains(" ")
    verbs = spellings(entries.filter(entries.str.starts_with("-") & ~is_phrase))
    stems = [stem for verb in verbs for stem in _stems(verb)]
    parts = words_of(tokenise(entries.filter(is_phrase)))
    phrases = np.split(parts.vocabulary.to_numpy()[parts.ids], parts.starts[1:-1])
    singles = spellings(entries.filter(~is_phrase))
    return _Lexicon(
        _with_street_forms(singles) if name == "sheng" else singles,
        pl.Series(stems, dtype=pl.String),
        [list(phrase) for phrase in phrases if len(phrase) > 1],
    )


def _with_street_forms(words: pl.Series) -> pl.Series:
    """Sheng nouns take noun prefixes and the English plural, and their spelling is loose."""
    long = words.filter(words.str.len_chars() > 3)
    prefixed = [prefix + long for prefix in ("ma", "ka", "vi")]
    return pl.concat([words, *prefixed, *(long + end for end in ("s", "z", "h", long.str.tail(1)))])


def _stems(verb: str) -> list[str]:
    """A verb with its common extensions and endings: `bonga` gives `bongee`, `bongeshwa`, ..."""
    root = verb.removesuffix("a") if verb.endswith("a") else verb.rstrip("iue")
    vowels = [letter for letter in root if letter in "aeiou"]
    link = "e" if vowels and vowels[-1] in "eo" else "i"
    if root[-1:] in "aeiou":
        link = f"l{link}"
    extensions = ["w", "an", link, f"{link}w", f"{link}k", f"{link}sh", f"{link}shw", f"{link}an"]
    endings = ("a", "e", "i", "eni", "anga", "angi", "ange")
    plain = [verb, f"{verb}ngi", *(root + ending for ending in endings if verb.endswith("a"))]
    return plain + [root + extension + ending for extension in extensions for ending in endings]
