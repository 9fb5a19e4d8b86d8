"""The release stage and `diff` on recombined real posts, with the earlier stages cached.

python -m benchmarks.releasing [POSTS]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import posts, write_project
from benchmarks.measure import MAVUNO, measure, print_table


def costs(folder: Path, count: int) -> Iterator[list[str]]:
    recipe = write_project(folder, posts(count, labelled=min(count // 10, 100_000)), labelled=True)
    measure([*MAVUNO, "evaluate", recipe], folder)

    def row(work: str, *arguments: object) -> list[str]:
        cost = measure([*MAVUNO, *arguments], folder)
        return [work, f"{count:,}", f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}"]

    yield row("the first version", "release", recipe)
    yield row("the same again", "release", recipe)
    recipe.write_text(recipe.read_text().replace("1.0.0", "1.0.1"))
    yield row("the next version, with its changelog", "release", recipe)
    yield row("diff of the two", "diff", recipe)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        rows = costs(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200_000)
        print_table(["Work", "Posts", "Seconds", "Peak GB"], rows)
