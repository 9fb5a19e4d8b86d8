"""`mavuno audit` on published datasets, cold, as a newcomer runs it."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpus import DATA
from benchmarks.measure import MAVUNO, measure, print_table

_DATASETS = ("afrisenti-swa", "brighter-swa", "kenyan-tweets", "swahili-news")


def _rows(folder: Path) -> Iterator[list[str]]:
    for name in _DATASETS:
        cost = measure([*MAVUNO, "audit", (DATA / name).resolve()], folder)
        page = (folder / "audit.html").stat().st_size / 1e6
        yield [name, f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}", f"{page:.2f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Files", "Seconds", "Peak GB", "Page, MB"], _rows(Path(folder)))


if __name__ == "__main__":
    main()
