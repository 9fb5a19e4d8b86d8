"""Times the collect stage on each common format, beside pandas reading the same file.

python -m benchmarks.reading [POSTS]
"""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.corpus import DATA, posts
from benchmarks.measure import MAVUNO, measure, print_table

_PANDAS = {
    ".csv": "pd.read_csv(path, dtype=str, keep_default_na=False)",
    ".jsonl": "[len(chunk) for chunk in pd.read_json(path, lines=True, chunksize=50_000)]",
}


def write_files(folder: Path, count: int) -> list[Path]:
    """The same posts as a table, as one with no ids, as flat JSON and as snscrape writes them."""
    lines = (DATA / "dumps" / "snscrape-0.4.jsonl").read_bytes().splitlines()
    shapes = [json.loads(line) for line in lines]
    paths = [folder / name for name in ("ids.csv", "no-ids.csv", "flat.jsonl", "snscrape.jsonl")]
    with (
        paths[0].open("wb") as with_ids,
        paths[1].open("wb") as without_ids,
        paths[2].open("wb") as flat,
        paths[3].open("w") as scraped,
    ):
        for index, frame in enumerate(posts(count)):
            frame.write_csv(with_ids, include_header=index == 0)
            frame.drop("tweet_id").write_csv(without_ids, include_header=index == 0)
            frame.write_ndjson(flat)
            for number, (id, text, _, date, *_) in enumerate(frame.iter_rows()):
                own = {"id": int(id), "content": text, "renderedContent": text, "date": date}
                print(json.dumps(shapes[number % len(shapes)] | own), file=scraped)
    return paths


def small_files(folder: Path) -> Iterator[list[str]]:
    """The first 20,000 posts of two of the files again, as folders of 2,000 files."""
    for name, header in (("ids.csv", 1), ("snscrape.jsonl", 0)):
        parts = folder / f"small-{Path(name).stem}"
        parts.mkdir()
        if header:
            table = pl.read_csv(folder / name, n_rows=20_000, infer_schema=False)
            contents = [part.write_csv() for part in table.iter_slices(10)]
        else:
            with (folder / name).open() as file:
                contents = ["".join(islice(file, 10)) for _ in range(2_000)]
        for number, content in enumerate(filter(None, contents)):
            (parts / f"{number}-{name}").write_text(content)
        recipe = f"name: {parts.name}\nversion: 1.0.0\nlicense: mit\nsources: [{parts.name}]\n"
        (folder / "recipe.yaml").write_text(recipe)
        ours = measure([*MAVUNO, "collect", "recipe.yaml"], folder)
        yield [f"{name}, 10 posts a file", f"{ours.seconds:.1f}", f"{ours.gigabytes:.2f}"]


def rows(folder: Path, count: int) -> Iterator[list[str]]:
    for path in write_files(folder, count):
        recipe = f"name: {path.stem}\nversion: 1.0.0\nlicense: mit\nsources: [{path.name}]\n"
        (folder / "recipe.yaml").write_text(recipe)
        ours = measure([*MAVUNO, "collect", "recipe.yaml"], folder)
        script = f"import pandas as pd; path = {path.name!r}; {_PANDAS[path.suffix]}"
        theirs = measure([sys.executable, "-c", script], folder)
        yield [
            path.name,
            f"{path.stat().st_size / 1e6:,.0f}",
            f"{ours.seconds:.1f}",
            f"{count / ours.seconds:,.0f}",
            f"{ours.gigabytes:.2f}",
            f"{theirs.seconds:.1f}",
            f"{theirs.gigabytes:.2f}",
        ]


if __name__ == "__main__":
    columns = ["File", "MB", "collect, s", "Posts a second", "GB", "pandas read only, s", "GB"]
    with TemporaryDirectory() as scratch:
        print_table(columns, rows(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 500_000))
        print_table(["2,000 files", "collect, s", "GB"], small_files(Path(scratch)))
