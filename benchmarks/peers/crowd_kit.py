"""crowd-kit's aggregators on each CSV of votes in a folder, written beside it as NAME.peers."""

import sys
from pathlib import Path

import pandas as pd
from crowdkit.aggregation import (
    GLAD,
    MACE,
    DawidSkene,
    OneCoinDawidSkene,
    Wawa,
    ZeroBasedSkill,
)

METHODS = [DawidSkene, OneCoinDawidSkene, Wawa, ZeroBasedSkill]
SLOW_METHODS = [GLAD, MACE]

if __name__ == "__main__":
    methods = METHODS + (SLOW_METHODS if "--all" in sys.argv else [])
    for path in sorted(Path(sys.argv[1]).glob("*.csv")):
        votes = pd.read_csv(path, dtype=str).rename(columns={"id": "task", "annotator": "worker"})
        merged = {method.__name__: method().fit_predict(votes.copy()) for method in methods}
        pd.DataFrame(merged).rename_axis("id").to_csv(path.with_suffix(".peers"))
