"""Times the review app's search, filters and rulings: `python -m benchmarks.review`.

Each time covers a whole request: the search, the counts, 30 rows, and one row in full.
"""

import argparse
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import posts, write_project
from mavuno import Project
from mavuno.review.app import create_app

_ORIGIN = "http://127.0.0.1:8000"
_QUERIES = (
    "",
    "q=serikali",
    "q=na",
    "q=zzzzqq",
    "q=watu+wa+kenya",
    'q="kwa+sababu"',
    "status=removed&step=duplicates",
    "language=sw&county=Nairobi&at=5000",
    "q=leo&language=sw&status=kept&ruling=none",
    "list=curate/removed&queue=1",
)


def measure(recipe: Path) -> None:
    project = Project(recipe)
    project.update("curate")
    client = create_app(project, "token", 8000).test_client()

    def timed(name: str, path: str, content: dict | None = None) -> None:
        method = "GET" if content is None else "POST"
        wall, cpu = time.perf_counter(), time.process_time()
        answer = client.open(
            f"/token/{path}", _ORIGIN, method=method, json=content, headers={"Origin": _ORIGIN}
        )
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        assert answer.status_code == 200, answer.text
        print(f"| {name} | {wall:.2f} | {cpu:.2f} |", flush=True)

    print("| Request | Seconds | CPU seconds |\n|---|---:|---:|")
    timed("The report", "")
    timed("The first rows, which builds the index", "rows?at=1")
    for query in _QUERIES:
        timed(f"`rows?{query}`", f"rows?{query}")
    timed("One ruling", "rule", {"id": "1", "column": "action", "value": "reviewed"})
    timed("The next row of a queue", "rows?list=curate/removed&queue=1")
    project.recipe.curate.overrides.unlink()
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path, help="Keep the corpus here, for another run.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        recipe = next(folder.glob("*.yaml"), None) or write_project(folder, posts(options.rows))
        measure(recipe)


if __name__ == "__main__":
    main()
