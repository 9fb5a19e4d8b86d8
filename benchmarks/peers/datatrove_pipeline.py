"""datatrove's four MinHash stages, then cld2 and its PII formatter, on two workers."""

import sys
from pathlib import Path

import pandas as pd
import pycld2
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import ParquetReader
from datatrove.pipeline.writers import ParquetWriter
from datatrove.utils.word_tokenizers import WordTokenizer


class Spaces(WordTokenizer):
    """Quicker than the default spaCy tokeniser, and enough for posts."""

    def word_tokenize(self, text: str) -> list[str]:
        return text.split()

    def sent_tokenize(self, text: str) -> list[str]:
        return [text]

    def span_tokenize(self, text: str) -> list[tuple[int, int]]:
        return [(0, len(text))]


def add_language(documents, rank: int = 0, world_size: int = 1):
    for document in documents:
        try:
            document.metadata["language"] = pycld2.detect(document.text, bestEffort=True)[2][0][1]
        except pycld2.error:
            document.metadata["language"] = "un"
        yield document


def main(source: str, out: str) -> None:
    posts = pd.read_parquet(source).drop(columns="topic").fillna("")
    Path(out, "in").mkdir(parents=True)
    for half in range(2):
        posts[half::2].to_parquet(f"{out}/in/{half}.parquet", index=False)
    config = minhash.MinhashConfig(n_grams=3, num_buckets=8, hashes_per_bucket=8)
    reader = ParquetReader(f"{out}/in", id_key="tweet_id")
    sign = minhash.MinhashDedupSignature(f"{out}/signatures", config, language=Spaces())
    bucket = minhash.MinhashDedupBuckets(f"{out}/signatures", f"{out}/buckets", config=config)
    cluster = minhash.MinhashDedupCluster(f"{out}/buckets", f"{out}/remove", config=config)
    drop = minhash.MinhashDedupFilter(f"{out}/remove")
    finish = [reader, drop, add_language, PIIFormatter(), ParquetWriter(f"{out}/kept")]
    for number, (steps, tasks) in enumerate(
        [([reader, sign], 2), ([bucket], 8), ([cluster], 1), (finish, 2)]
    ):
        LocalPipelineExecutor(
            steps, tasks=tasks, workers=min(tasks, 2), logging_dir=f"{out}/log{number}"
        ).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
