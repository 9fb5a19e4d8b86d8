"""The label stage alone, on made-up curated tables with shared authors and duplicates."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import measure, print_table
from mavuno.label import stage
from mavuno.recipe import parse_recipe
from mavuno.runtime import schemas, tables
from mavuno.runtime.executor import Executor
from mavuno.runtime.stage import Context
from mavuno.runtime.workspace import Workspace

CLASSES = pl.Series(["negative", "neutral", "positive"])
VOTERS = {"a": "human", "b": "human", "model": "llm"}
FIRST_ID = 1_900_000_000_000_000_000


def write_curated(folder: Path, rows: int, labelled: int) -> None:
    rng = np.random.default_rng(0)

    def shard(start: int) -> pl.DataFrame:
        row = np.arange(start, min(rows, start + tables.SHARD_ROWS))
        twin = np.where((rng.random(len(row)) < 0.02) & (row % 2 == 1), row - 1, row)
        author = rng.integers(rows // 2, size=len(row))
        frame = pl.DataFrame({"row": row, "id": FIRST_ID + row, "duplicate_group": twin})
        return frame.with_columns(
            author=pl.Series(author).cast(pl.String).str.zfill(24),
            text_hash="row",
            source=pl.lit("posts"),
            clean_text=pl.lit("Dereva alifika mapema, safari ilikuwa poa"),
            language_group=pl.lit("Swahili"),
        )

    shards = map(shard, range(0, rows, tables.SHARD_ROWS))
    tables.write_table(shards, folder / "records", schemas.CURATED)
    ids, truth = (
        FIRST_ID + rng.choice(rows, labelled, replace=False),
        rng.integers(3, size=labelled),
    )
    votes = [
        pl.DataFrame(
            {"id": ids, "task": "sentiment", "annotator": name, "kind": kind}
        ).with_columns(value=CLASSES.gather((truth + (rng.random(labelled) < 0.15)) % 3))
        for name, kind in VOTERS.items()
    ]
    tables.write_table(votes, folder / "votes", schemas.VOTES)


def run_stage(root: Path) -> None:
    content = {
        "name": "bench",
        "version": "1.0.0",
        "license": "mit",
        "sources": [{"path": "x.csv"}],
    }
    recipe = parse_recipe(content | {"tasks": {"sentiment": {"preset": "sentiment"}}}, root)
    workspace, started = Workspace(root, "bench"), time.process_time()
    with workspace.opened():
        out = workspace.folder("label")
        shard_rows = tables.SHARD_ROWS
        stage.run(
            Context(recipe, workspace, workspace.vault, out, Executor(), shard_rows, False, False)
        )
    print(f"{time.process_time() - started:.1f}")


def _row(rows: int, labelled: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        write_curated(Workspace(Path(folder), "bench").folder("curate"), rows, labelled)
        command = [sys.executable, "-m", "benchmarks.labelling", "--inside", folder]
        cost = measure(command, Path(__file__).parents[1])
    figures = [f"{cost.seconds:.1f}", cost.output.strip(), f"{cost.gigabytes:.2f}"]
    return [f"{rows:,}", f"{labelled:,}", *figures]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--labelled", type=int, default=100_000)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        run_stage(options.inside)
    else:
        print_table(
            ["Rows", "Labelled", "Seconds", "CPU seconds", "Peak GB"],
            (_row(rows, min(rows, options.labelled)) for rows in options.rows),
        )
