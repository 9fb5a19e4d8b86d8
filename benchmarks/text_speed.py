"""CPU time of normalising, redacting, locating and deduplicating, and the memory of grouping.

Peers (ftfy, phonenumbers, datasketch) run on a sample, if they are installed.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from benchmarks.corpus import posts
from benchmarks.measure import measure, print_table
from mavuno.text.duplicates import THRESHOLD, group, signatures
from mavuno.text.normalise import normalise
from mavuno.text.places import locate_names
from mavuno.text.redaction import redact_column

PEER_SAMPLE = 10_000
GROUP = (
    "import polars as pl; from mavuno.text.duplicates import group; "
    "group(pl.scan_parquet('*.parquet'))"
)


def ftfy_repair(texts: pl.Series) -> object:
    from ftfy import fix_text

    return [fix_text(text) for text in texts]


def phonenumbers_search(texts: pl.Series) -> object:
    from phonenumbers import PhoneNumberMatcher

    return [list(PhoneNumberMatcher(text, "KE")) for text in texts]


def datasketch_search(texts: pl.Series) -> object:
    from datasketch import MinHash, MinHashLSH

    grams = ([text[i : i + 5].encode() for i in range(len(text) - 4)] for text in texts)
    index, twins = MinHashLSH(THRESHOLD), []
    for row, sketch in enumerate(MinHash.generator(grams)):
        twins.append(index.query(sketch))
        index.insert(row, sketch)
    return twins


def cpu_per_million(work: Callable[[pl.Series], object], texts: pl.Series) -> str:
    work(texts[:1000])  # imports and tables are paid for once
    started = time.process_time()
    work(texts)
    return f"{(time.process_time() - started) / len(texts) * 1e6:.1f}"


def grouping_cost(texts: pl.Series, rows: int) -> tuple[str, str, str]:
    """Each copy of the signatures is salted, so that it stands for other texts."""
    signed, keys = signatures(texts), pl.col("^(text_hash|opening|band_.*)$")
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(max(rows // len(texts), 1)):
            salted = signed.with_columns(keys ^ (copy * 0x9E3779B1 % 2**32))
            salted.write_parquet(Path(folder, f"{copy:04}.parquet"))
        cost = measure([sys.executable, "-c", GROUP], Path(folder))
    return f"{(copy + 1) * len(texts):,}", f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=250_000)
    parser.add_argument("--grouped", type=int, default=10_000_000)
    options = parser.parse_args()
    corpus = pl.concat(posts(options.posts), rechunk=True)
    texts = corpus["text"]
    redacted = redact_column(normalise(texts))["text"]
    steps = [
        ("normalise", normalise, texts, "ftfy", ftfy_repair),
        ("redact", redact_column, texts, "phonenumbers", phonenumbers_search),
        ("locate", locate_names, corpus["location"], "", None),
        ("duplicates", lambda t: group(signatures(t)), redacted, "datasketch", datasketch_search),
    ]
    print_table(
        ["Step", "CPU seconds per million", "Peer", "Peer's CPU seconds per million"],
        (
            (
                name,
                cpu_per_million(ours, column),
                peer,
                cpu_per_million(theirs, column[:PEER_SAMPLE]) if theirs and find_spec(peer) else "",
            )
            for name, ours, column, peer, theirs in steps
        ),
    )
    print()
    print_table(
        ["Signatures grouped", "Seconds", "Peak GB"], [grouping_cost(redacted, options.grouped)]
    )


if __name__ == "__main__":
    main()
