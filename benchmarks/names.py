"""Accuracy and cost of the name finder: `python -m benchmarks.names [MASAKHANER_FILE...]`.

Without files it reads MasakhaNER's development sentences, which the finder's thresholds were chosen
on. Give it that corpus's test files for held-out figures.
"""

import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import corpus
from benchmarks.measure import print_table
from mavuno.curate.clean import Cleaner
from mavuno.recipe.curate import CurateSettings
from mavuno.text.lexicons import Lexicons
from mavuno.text.names.features import Shape
from mavuno.text.names.finder import find_names
from mavuno.text.normalise import normalise
from mavuno.text.redaction import redact_patterns

# Model-labelled: a sample of the masks in the odd rows of the Kenyan tweets, by row and first byte.
LABELS = Path(__file__).with_name("name_mask_labels.tsv")
TWEETS = {"hate-speech-2021": "tweet", "safaricom-llm-labelled": "Content"}


def news_rows(file: Path) -> Iterator[tuple[object, ...]]:
    blocks = file.read_text("utf-8").split("\n\n")
    sentences = [re.findall(r"(?m)^(.+) (\S+)$", block) for block in blocks]
    for case, change in (("as typed", str), ("lower case", str.lower)):
        names = find_names(pl.Series(" ".join(change(word) for word, _ in s) for s in sentences))
        tokens = names.vocabulary.tokens
        tags = [[tag for word, tag in s for _ in f"{change(word)} ".encode()] for s in sentences]
        at = zip(tokens.rows, tokens.offsets, strict=True)
        is_word = names.vocabulary.features[tokens.ids, 0] >= Shape.LOWER
        truth = np.array([tags[row][byte].endswith("PER") for row, byte in at])[is_word]
        found = names.is_name[is_word]
        yield (
            file.stem,
            case,
            truth.sum(),
            f"{found[truth].mean():.1%}",
            f"{truth[found].mean():.1%}",
        )


def tweet_masks() -> pl.DataFrame:
    masks = []
    for name, column in TWEETS.items():
        table = pl.read_csv(corpus.DATA / "kenyan-tweets" / f"{name}.csv", infer_schema=False)
        texts = redact_patterns(normalise(table[column].fill_null("")))["text"]
        found = find_names(texts).mentions.filter("masked", pl.col("row") % 2 == 1)
        masks.append(found.with_columns(file=pl.lit(name), text=texts.gather(found["row"])))
    return pl.concat(masks)


def tweet_rows() -> Iterator[tuple[object, ...]]:
    labels = pl.read_csv(
        LABELS, separator="\t", schema_overrides={"row": pl.UInt32, "start": pl.UInt32}
    )
    still = labels.join(tweet_masks(), on=["file", "row", "start"], how="semi")
    yield from still["verdict"].value_counts(sort=True).rows()
    yield "no longer masked", len(labels) - len(still)


def cost(count: int = 300_000) -> str:
    texts = normalise(pl.concat(corpus.posts(count))["text"])
    cleaner = Cleaner(CurateSettings(), Lexicons(), Path())
    started = time.process_time()
    for start in range(0, count, 50_000):
        cleaner.read(redact_patterns(texts[start : start + 50_000])["text"])
    return f"{time.process_time() - started:.1f}"


if __name__ == "__main__":
    files = [*map(Path, sys.argv[1:])] or sorted((corpus.DATA / "masakhaner").glob("*-dev.txt"))
    rows = [row for file in files for row in news_rows(file)]
    print_table(["Sentences", "Case", "Name words", "Recall", "Precision"], rows)
    print_table(["Masks in tweets", "Count"], tweet_rows())
    print(f"CPU-seconds to redact and tag 300,000 posts: {cost()}")
