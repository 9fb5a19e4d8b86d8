"""How long `curate` takes again after one ruling, and with 5% more posts."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import mavuno
from benchmarks import corpus
from benchmarks.measure import MAVUNO, measure, print_table


def _project(folder: Path, count: int) -> tuple[Path, pl.DataFrame]:
    """A recipe over `count` posts, and a twentieth as many to add later."""
    posts = pl.concat(corpus.posts(count + count // 20))
    return corpus.write_project(folder, iter([posts[:count]])), posts[count:]


def _drop_one(folder: Path) -> None:
    post = pl.read_csv(folder / "posts.csv", infer_schema=False, n_rows=10)["tweet_id"][7]
    (folder / "overrides.csv").write_text(f"id,action\n{post},drop\n")


def _append(folder: Path, posts: pl.DataFrame) -> None:
    with (folder / "posts.csv").open("ab") as file:
        posts.write_csv(file, include_header=False)


def _by_command(folder: Path, count: int) -> Iterator[float]:
    recipe, more = _project(folder, count)
    for edit in (lambda: None, lambda: _drop_one(folder), lambda: _append(folder, more)):
        edit()
        measure([*MAVUNO, "collect", recipe], folder)
        yield measure([*MAVUNO, "curate", recipe], folder).seconds


def _in_one_process(folder: Path, count: int) -> Iterator[float]:
    recipe, more = _project(folder, count)
    project = mavuno.Project(recipe)
    for edit in (lambda: None, lambda: _drop_one(folder), lambda: _append(folder, more)):
        edit()
        project.update("collect")
        started = time.perf_counter()
        project.update("curate")
        yield time.perf_counter() - started


def _rows(posts: int, small: int) -> Iterator[list[str]]:
    for name, timer, count in (
        ("Command", _by_command, posts),
        ("Command", _by_command, small),
        ("Project", _in_one_process, small),
    ):
        with tempfile.TemporaryDirectory() as folder:
            yield [name, f"{count:,}", *(f"{s:.2f}" for s in timer(Path(folder), count))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--small", type=int, default=10_000)
    arguments = parser.parse_args()
    columns = ["Through", "Posts", "Cold", "After one ruling", "With 5% more"]
    print_table(columns, _rows(arguments.posts, arguments.small))


if __name__ == "__main__":
    main()
