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
from mavuno.curate.authors import distinct_authors
from mavuno.curate.clean import Cleaner
from mavuno.curate.names import corpus_names
from mavuno.recipe.curate import CurateSettings
from mavuno.runtime.withdrawals import AUTHOR_COLUMNS
from mavuno.text.lexicons import Lexicons
from mavuno.text.names.features import WordShape
from mavuno.text.names.finder import find_names
from mavuno.text.normalise import normalise
from mavuno.text.redaction import redact_patterns

# Model-labelled, by row and first byte. The rules and lists were made from the even rows alone.
MASKS = Path(__file__).with_name("name_mask_labels.tsv")  # a sample of the odd rows' masks
PRIVATE = Path(__file__).with_name("name_recall_labels.tsv")  # all private names of sampled rows
# Each file's text, and a column whose value tells authors apart.
TWEETS = {
    "hate-speech-2021": (pl.col("tweet"), pl.col("user")),
    "safaricom-llm-labelled": (pl.col("Content"), pl.col("URL").str.extract(r"\.com/(\w+)")),
}


def news_rows(file: Path) -> Iterator[tuple[object, ...]]:
    blocks = file.read_text("utf-8").split("\n\n")
    sentences = [re.findall(r"(?m)^(.+) (\S+)$", block) for block in blocks]
    for case, change in (("as typed", str), ("lower case", str.lower)):
        names = find_names(pl.Series(" ".join(change(word) for word, _ in s) for s in sentences))
        tokens = names.vocabulary.tokens
        tags = [[tag for word, tag in s for _ in f"{change(word)} ".encode()] for s in sentences]
        at = zip(tokens.rows, tokens.offsets, strict=True)
        is_word = names.vocabulary.features[tokens.ids, 0] >= WordShape.LOWER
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
    """What curation masks by default, with each file as a corpus."""
    masks = []
    for name, (text, author) in TWEETS.items():
        table = pl.read_csv(corpus.DATA / "kenyan-tweets" / f"{name}.csv", infer_schema=False)
        posts = table.select(text=text.fill_null(""), author=author, kind=pl.lit("post"))
        texts = redact_patterns(normalise(posts["text"]))["text"]
        _, mentions, usage = _cleaner().read(texts)
        about = pl.DataFrame({"writer": posts["author"], "text_hash": texts.hash(), "text": texts})
        mentions = mentions.hstack(about[mentions["row"]]).with_columns(open=True)
        records = posts.lazy().with_columns(
            *(pl.col("author").alias(column) for column in AUTHOR_COLUMNS), platform=pl.lit("x")
        )
        fewest = CurateSettings().public_name_authors
        names = corpus_names(mentions.lazy(), usage.lazy(), distinct_authors(records), fewest, ())
        masks.append(mentions.filter(names.masks()).with_columns(file=pl.lit(name)))
    return pl.concat(masks)


def tweet_rows() -> Iterator[tuple[object, ...]]:
    masks = tweet_masks().select("file", pl.col("row", "start", "end").cast(pl.Int64))
    labels, private = (pl.read_csv(file, separator="\t") for file in (MASKS, PRIVATE))
    still = labels.join(masks, on=["file", "row", "start"], how="semi")
    yield from still["verdict"].value_counts(sort=True).rows()
    yield "no longer masked", len(labels) - len(still)
    pairs = private.join(masks, on=["file", "row"])
    found = pairs.filter(pl.col("start").is_between("start_right", "end", closed="left"))
    yield "private names masked, of those in sampled posts", f"{len(found)} of {len(private)}"


def _cleaner() -> Cleaner:
    return Cleaner(CurateSettings(), Lexicons())


def cost(count: int = 300_000) -> str:
    texts = normalise(pl.concat(corpus.posts(count))["text"])
    cleaner = _cleaner()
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
