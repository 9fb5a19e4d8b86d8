"""Plays random sequences of a maintainer's acts, and checks that identity holds after each run.

python -m benchmarks.edit_sequences [SEQUENCES [FIRST_SEED]]
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.collect.maintainer import play


def main(sequences: int = 2000, first: int = 0) -> int:
    totals: Counter[str] = Counter()
    with TemporaryDirectory() as folder:
        for seed in range(first, first + sequences):
            try:
                totals += play(Path(folder), seed)
            except Exception as error:
                totals["failures"] += 1
                print(repr(error)[:300], *error.__notes__, sep="\n  ", flush=True)
            totals["sequences"] += 1
            if totals["sequences"] % 10 == 0 or totals["sequences"] == sequences:
                print(dict(totals), flush=True)
    return totals["failures"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
