"""The whole curate stage, cold, beside its peers. `make bench` runs it."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks import corpus
from benchmarks.measure import MAVUNO, Cost, measure, print_table

PEERS = Path(__file__).parent / "peers"
PEER_PYTHON = Path(__file__).parents[1] / ".venv-peers" / "bin" / "python"

# The slow peers get the corpus's first posts only, enough to dwarf their start-up.
_PEER_SCRIPTS = {
    "pandas, pycld2, rensa, Great Expectations": ("fastest_parts.py", None),
    "datatrove, two workers": ("datatrove_pipeline.py", 100_000),
    "pandas, langdetect, datasketch, Great Expectations": ("rideke_stack.py", 20_000),
}


def _rows(folder: Path, count: int, peers: bool) -> Iterator[list[str]]:
    recipe = corpus.write_project(folder, corpus.posts(count))
    measure([*MAVUNO, "collect", recipe], folder)
    ours = measure([*MAVUNO, "curate", recipe], folder)

    def row(name: str, posts: int, cost: Cost) -> list[str]:
        rate = posts / cost.seconds
        lead = count / ours.seconds / rate
        figures = f"{posts:,} {cost.seconds:.1f} {rate:,.0f} {cost.gigabytes:.2f} {lead:.1f}x"
        return [name, *figures.split()]

    yield row("mavuno curate", count, ours)
    for name, (script, most) in _PEER_SCRIPTS.items() if peers else ():
        given = pl.read_csv(folder / "posts.csv", infer_schema=False, n_rows=most)
        given.write_parquet(folder / "given.parquet")
        command = [PEER_PYTHON, PEERS / script, "given.parquet", f"out-{script}"]
        yield row(name, given.height, measure(command, folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Tool", "Posts", "Seconds", "Posts a second", "Peak GB", "Mavuno's lead"],
            _rows(Path(folder), arguments.posts, peers=not arguments.alone),
        )


if __name__ == "__main__":
    main()
