"""How the gate's search for private values grows with the texts and with the values.

Each size has as many made-up names as texts. The time for each text should stay level.
"""

import argparse
import time

import numpy as np
import polars as pl

from mavuno.runtime.tables import SHARD_ROWS
from mavuno.text.phrase_keys import find_keys, phrase_keys

_SECRET = bytes(32)
_VOCABULARY = 100_000


def _phrases(random: np.random.Generator, words: pl.Series, count: int, length: int) -> pl.Series:
    columns = [words.gather(random.integers(len(words), size=count)) for _ in range(length)]
    return pl.select(pl.concat_str(columns, separator=" ")).to_series()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z"), (_VOCABULARY, 7), dtype=np.uint8)
    words = pl.Series([bytes(row).decode() for row in letters])
    for rows in parser.parse_args().rows:
        known = phrase_keys(_phrases(random, words, rows, 2), _SECRET)
        firsts, keys = (known[name].unique().sort().to_numpy() for name in ("first", "key"))
        texts = _phrases(random, words, SHARD_ROWS, 20)
        shards, start = max(rows // SHARD_ROWS, 1), time.process_time()
        for _ in range(shards):
            find_keys(texts, firsts, keys, _SECRET)
        each = (time.process_time() - start) / (shards * SHARD_ROWS) * 1e6
        print(f"{rows:,} texts and names: {each:.1f} µs of CPU for each text")


if __name__ == "__main__":
    main()
