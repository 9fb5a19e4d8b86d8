"""Lists Swahili words as a first language colours them: `python -m scripts.fit_accents`.

Run it after `fit_morphology`. Speakers of Kikuyu, Kamba, Luo, Kalenjin and Luhya carry their
sounds into their spelling: `kubolesha` for `kuboresha`, `ninawesa` for `ninaweza`. Each common
word is respelt with one such change, and the respellings that are no word of their own are kept.
"""

import re
from collections.abc import Iterator

import polars as pl

from mavuno.text.morphology import listed_words, shipped_stems
from mavuno.text.spelling import WEIGHTS, shipped_model
from mavuno.text.tags import SWAHILI
from mavuno.text.verbs import readings

# A standard spelling, as a pattern, and what it becomes.
SHIFTS = (
    ("r", "l"), ("l", "r"), ("z", "s"), ("sh", "s"), ("s(?=i)", "sh"), ("sh", "ch"), ("ch", "sh"),
    ("ch", "j"), ("(?<!n)j", "ch"), ("dh", "th"), ("n(?=[djz])", ""), ("m(?=b)", ""),
    ("(?<=[aeiou])d(?!h)", "nd"), ("(?<=[aeiou])j", "nj"), ("(?<=[aeiou])b", "mb"),
    ("(?<=[aeiou])k", "g"), ("(?<=[aeiou])t(?!h)", "d"), ("(?<=[aeiou])d(?!h)", "t"),
    ("(?<=[aeiou])b", "p"), ("(?<=[aeiou])p", "b"),
)  # fmt: skip
COMMON_LOG_SHARE = -12
RARER_BY = 2.5  # nats: how much rarer than its source a respelling must be, if it occurs at all
SHORTEST = 6  # shorter words differ from each other by one sound too often


def respellings(word: str) -> Iterator[str]:
    for standard, shifted in SHIFTS:
        yield re.sub(standard, shifted, word)
        for match in re.finditer(standard, word):
            yield word[: match.start()] + shifted + word[match.end() :]


def main() -> None:
    words = shipped_model().words
    swahili = dict(words.filter(pl.col("language") == SWAHILI).select("word", "log_share").rows())
    verbs, nouns = shipped_stems()

    def is_standard(word: str, source: str) -> bool:
        source_counts = [verbs.get(reading.lemma, 0) for reading in readings(source)]
        # A verb's shifted forms are frequent enough to have been learnt as a rare verb.
        enough = min(10, 0.1 * max(source_counts, default=0))
        return (
            swahili.get(word, -99) > swahili[source] - RARER_BY
            or word in listed_words()
            or any(verbs.get(reading.lemma, 0) > enough for reading in readings(word))
        )

    sources = [w for w, share in swahili.items() if share > COMMON_LOG_SHARE and len(w) >= SHORTEST]
    found = {new for word in sources for new in respellings(word) if not is_standard(new, word)}
    table = pl.DataFrame({"word": sorted(word for word in found if not nouns.get(word))})
    table.write_parquet(WEIGHTS / "accents.parquet", compression_level=19)
    print(f"{len(table):,} spellings")


if __name__ == "__main__":
    main()
