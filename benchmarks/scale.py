"""Each stage's time and memory on many posts, from collect to release."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks import corpus
from benchmarks.measure import MAVUNO, measure, print_table
from mavuno.pipeline import STAGES

_SLOGAN = "Wakenya tukatae hii bei mpya ya mafuta, serikali ishushe ushuru mara moja #BeiIshuke "


def _with_campaign(frames: Iterator[pl.DataFrame], posts: int) -> Iterator[pl.DataFrame]:
    """Turn the first posts into one slogan, each with its own ending."""
    for frame in frames:
        ending = pl.col("text").str.replace_all(r"\W", "").str.tail(6)
        joins = pl.int_range(pl.len()) < posts
        yield frame.with_columns(text=pl.when(joins).then(_SLOGAN + ending).otherwise("text"))
        posts -= frame.height


def _rows(folder: Path, recipe: Path) -> Iterator[list[str]]:
    costs = []
    for stage in STAGES:
        costs.append(cost := measure([*MAVUNO, stage.name, recipe], folder))
        headline = next(line for line in cost.output.splitlines() if line.startswith(stage.name))
        result = headline.removeprefix(stage.name).rpartition("(")[0].strip()
        yield [stage.name, f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}", result]
    page = (folder / "work" / "bench" / "review.html").stat().st_size
    seconds, peak = sum(c.seconds for c in costs), max(c.gigabytes for c in costs)
    yield ["all", f"{seconds:.1f}", f"{peak:.2f}", f"the review report is {page / 1e6:.1f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--labelled", type=int, default=100_000)
    parser.add_argument("--campaign", type=int, default=0, help="how many are near-identical")
    options = parser.parse_args()
    frames = _with_campaign(corpus.posts(options.posts, options.labelled, seed=1), options.campaign)
    with tempfile.TemporaryDirectory() as name:
        recipe = corpus.write_project(Path(name), frames, labelled=options.labelled > 0)
        print_table(["Stage", "Seconds", "Peak GB", "Result"], _rows(Path(name), recipe))


if __name__ == "__main__":
    main()
