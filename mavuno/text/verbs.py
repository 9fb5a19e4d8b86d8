"""Reads a word as a Swahili verb. Every reading that the grammar allows is scored."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from mavuno.text.grammar import EXTENSIONS, OBJECTS, RELATIVES, SHORT_VERBS, VOWELS, Head, heads

_IMPERATIVE = Head((), 0.01, "a")
UNSEEN_SHARE = 0.2  # of verb uses whose lemma the corpus did not have
_SHORT_VERB_SHARE = 0.002
_TENSES_THAT_KEEP_KU = {"na", "li", "me", "ta", "nge", "ngali", "ngeli", "sha", *RELATIVES}


class Reading(NamedTuple):
    prefixes: tuple[str, ...]
    root: str  # with its extensions
    endings: tuple[str, ...]
    lemma: str
    share: float  # of the affixes


class Shapes:
    """A letter trigram model: how much a string looks like the given words."""

    def __init__(self, words: Iterable[str]) -> None:
        padded = [f"  {word} " for word in words]
        self._runs = Counter(
            word[end - size : end]
            for word in padded
            for end in range(3, len(word) + 1)
            for size in (1, 2, 3)
        )
        self._contexts: Counter[str] = Counter()
        for run, count in self._runs.items():
            self._contexts[run[:-1]] += count

    def chance(self, word: str) -> float:
        padded = f"  {word} "
        return math.prod(self._next(padded[end - 3 : end]) for end in range(3, len(padded) + 1))

    def _next(self, run: str) -> float:
        lower = self._next(run[1:]) if len(run) > 1 else 1 / 28
        return (self._runs[run] + 5 * lower) / (self._contexts[run[:-1]] + 5)


class Verbs:
    """Lemmas with their counts. An unlisted lemma is judged by its shape."""

    def __init__(self, counts: Mapping[str, float]) -> None:
        self.counts = counts
        self._total = sum(counts.values())
        self._shapes = Shapes(counts)

    def chance(self, reading: Reading) -> float:
        short = reading.lemma in SHORT_VERBS
        seen = _SHORT_VERB_SHARE if short else self.counts.get(reading.lemma, 0) / self._total
        return reading.share * (seen + UNSEEN_SHARE * self._shapes.chance(reading.lemma))

    def morphemes(self, reading: Reading) -> tuple[str, ...]:
        return (*reading.prefixes, *self._split(reading.root), *reading.endings)

    def _split(self, root: str) -> tuple[str, ...]:
        """`pikiw` gives `pik-i-w`, because `pika` is a verb. `andik` stays: `anda` is none."""
        for extension in EXTENSIONS:
            base = root.removesuffix(extension)
            if base == root or len(base) < 2 or not _harmonises(base, extension):
                continue
            inner = self._split(base)
            common = self.counts.get(f"{base}a", 0) > 0.2 * self.counts.get(f"{root}a", 0)
            if len(inner) > 1 or common or extension == "w":
                return (*inner, extension)
        return (root,)


def _harmonises(base: str, extension: str) -> bool:
    vowels = [letter for letter in base if letter in VOWELS]
    if not vowels:
        return False
    return extension[0] not in "ie" or (vowels[-1] in "eo") == (extension[0] == "e")


def prefixed(word: str) -> Iterator[tuple[Head, str, str]]:
    """Every way to cut a word into a head, an object marker (or none) and a rest."""
    for cut in range(min(len(word) - 1, 11)):
        for head in heads().get(word[:cut], ()) if cut else [_IMPERATIVE]:
            for marker in {"", word[cut : cut + 1], word[cut : cut + 2]} & OBJECTS.keys():
                rest = word[cut + len(marker) :]
                before_vowel = rest[:1] in VOWELS
                last = marker or word[:cut]
                if len(rest) > 1 and (
                    before_vowel if last in ("mw", "kw") else last != "m" or not before_vowel
                ):
                    yield head, marker, rest


def readings(word: str) -> list[Reading]:
    found = []
    for head, marker, stem in prefixed(word):
        prefixes = (*head.morphemes, marker) if marker else head.morphemes
        for root, endings, lemma, part in _endings(stem, head):
            share = head.share * _marker_share(head, marker, lemma) * part
            found.append(Reading(prefixes, root, endings, lemma, share))
    return sorted(reading for reading in found if reading.share)


def _marker_share(head: Head, marker: str, lemma: str) -> float:
    """A verb of one syllable keeps the infinitive's ku after most tenses: `a-me-ku-la`."""
    keeps_ku = len(head.morphemes) > 1 and head.morphemes[-1] in _TENSES_THAT_KEEP_KU
    if lemma[0] == "m" and lemma[1] not in "aeiouw":  # that m is an object, not part of a root
        return 0
    if sum(letter in VOWELS for letter in lemma) > 1:
        return 0.02 * keeps_ku if marker == "kw" else OBJECTS[marker]  # and so may `kw-enda`
    if lemma not in SHORT_VERBS:
        return 0
    if marker in ("", "ku"):
        return 0.8 if keeps_ku == (marker == "ku") else 0.02
    return OBJECTS[marker] * (marker in SHORT_VERBS[lemma])


def _endings(stem: str, head: Head) -> Iterator[tuple[str, tuple[str, ...], str, float]]:
    """Root, endings, lemma and share. Borrowed verbs (`jibu`, `rudi`) keep their own last vowel."""
    root, vowel = stem[:-1], stem[-1]
    if vowel == head.ending or (vowel == "e" and not head.morphemes):
        yield root, (vowel,), f"{root}a", 1 if vowel == head.ending else 0.1
    if vowel in "iue":
        yield stem, (), stem, 0.1 if vowel == "e" else 1
    if len(stem) > 4 and stem.endswith("eni") and (head.ending == "e" or not head.morphemes):
        yield stem[:-3], ("e", "ni"), f"{stem[:-3]}a", 0.1
    if head.ending == "e" and len(head.morphemes) == 1:  # the tenseless relative: `i-fik-a-po`
        for relative in RELATIVES:
            if stem.endswith(f"a{relative}"):
                lemma = stem.removesuffix(relative)
                yield lemma[:-1], ("a", relative), lemma, 0.02
    if len(stem) > 5 and stem.endswith(f"ang{head.ending}"):  # the spoken habitual
        yield stem[:-4], ("ang", vowel), f"{stem[:-4]}a", 0.003
