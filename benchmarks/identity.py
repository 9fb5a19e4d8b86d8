"""Times collect, with its matching against the vault, as a table of posts is edited.

python -m benchmarks.identity [ROWS]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

_WORDS = 12
_AT_ONCE = 250_000
_NUMBER = pl.col("number")
# Each is made of the first table, and so also undoes the edit before it.
EDITS = {
    "first run": {},
    "nothing changed": {},
    "a typo in every hundredth text": {
        "text": pl.col("text") + pl.when(_NUMBER % 100 == 0).then(pl.lit("a")).otherwise(pl.lit(""))
    },
    "every row renumbered": {"id": _NUMBER + 1},
    "a typo in every text": {"text": pl.col("text") + "e"},
}


def write_posts(file: Path, rows: int, edit: dict[str, pl.Expr]) -> None:
    chance = np.random.default_rng(0)
    syllables = [c + v for c in "bdfghjklmnprstwyz" for v in "aeiou"]
    words = pl.Series(
        ["".join(chance.choice(syllables, chance.integers(1, 5))) for _ in range(30_000)]
    )
    with file.open("wb") as out:
        for start in range(0, rows, _AT_ONCE):
            size = min(_AT_ONCE, rows - start)
            drawn = [words.gather(chance.integers(0, len(words), size)) for _ in range(_WORDS)]
            posts = pl.select(
                number=pl.int_range(start, start + size), text=pl.concat_str(drawn, separator=" ")
            )
            posts = posts.with_columns(id=_NUMBER, username=pl.format("mtu_{}", _NUMBER // 10))
            posts.with_columns(**edit).drop("number").write_csv(out, include_header=not start)


def main(rows: int = 1_000_000) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        recipe = {"name": "big", "version": "1.0.0", "license": "mit", "sources": ["posts.csv"]}
        (folder / "recipe.yaml").write_text(json.dumps(recipe))
        for name, edit in EDITS.items():
            write_posts(folder / "posts.csv", rows, edit)
            (folder / "work/big/collect/.stamp.json").unlink(missing_ok=True)
            started = time.perf_counter()
            command = [sys.executable, "-m", "mavuno", "collect", str(folder / "recipe.yaml")]
            _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
            seconds = time.perf_counter() - started
            assert status == 0, name
            known = pl.scan_parquet(folder / "vault/big/identities/records.parquet")
            records = known.select(pl.col("key").n_unique()).collect().item()
            print(
                f"{name}: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
                f"{usage.ru_maxrss / 1024:,.0f} MB, {records - rows:,} rows taken for new",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
