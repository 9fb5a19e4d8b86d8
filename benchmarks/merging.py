"""Accuracy of `merge_votes` against held-out annotators, beside majority vote and crowd-kit.

crowd-kit runs in an environment of its own: pass its interpreter as --peers.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.corpus import DATA
from benchmarks.measure import print_table
from mavuno import merge_votes

COLUMNS = ["id", "annotator", "kind", "label"]
Trial = tuple[str, pd.DataFrame, pd.Series]  # the setting, the votes, and the truth by id


def reference_votes(folder: Path) -> dict[str, pd.DataFrame]:
    wide = pd.read_csv(folder / "afrisenti-kinyarwanda.csv", dtype=str)
    seats = [
        pd.DataFrame(
            {
                "id": wide["text_id"],
                "annotator": wide[f"annotator_{seat}"].str.removesuffix(".0"),
                "kind": "human",
                "label": wide[f"label_{seat}"],
            }
        )
        for seat in (1, 2, 3)
    ]
    sets = {"kinyarwanda": pd.concat(seats).dropna().drop_duplicates(["id", "annotator"])}
    for name in ("framing", "cebab_stars"):
        rows = [
            (id, annotator, kind, str(label))
            for kind in ("human", "llm")
            for annotator, own in json.loads((folder / f"{name}-{kind}.json").read_bytes()).items()
            for id, label in own.items()
        ]
        sets[name] = pd.DataFrame(rows, columns=COLUMNS)
    return sets


def leaders(votes: pd.DataFrame) -> pd.DataFrame:
    """Each id's most voted labels, with the chance that a random tie-break picks each."""
    counts = votes.groupby(["id", "label"]).size().rename("votes").reset_index()
    top = counts[counts["votes"] == counts.groupby("id")["votes"].transform("max")]
    return top.assign(chance=1 / top.groupby("id")["label"].transform("size"))


def trials(votes: pd.DataFrame) -> Iterator[Trial]:
    votes = votes.reset_index(drop=True)
    humans, llms = votes[votes["kind"] == "human"], votes[votes["kind"] == "llm"]
    seat = humans.sample(frac=1, random_state=0).groupby("id").cumcount().reindex(humans.index)
    for turn in range(3):
        truth = humans[seat == turn].set_index("id")["label"]
        yield "other humans", humans[seat != turn], truth
        if len(llms):
            yield "other humans and LLMs", pd.concat([humans[seat != turn], llms]), truth
    if len(llms):
        truth = leaders(humans).query("chance == 1").set_index("id")["label"]
        yield "LLMs alone", llms, truth
        ids = np.random.default_rng(0).permutation(sorted(set(humans["id"])))
        for known in np.array_split(ids, 4):
            given = pd.concat([humans[humans["id"].isin(known)], llms])
            yield "LLMs, humans on other rows", given, truth[~truth.index.isin(known)]


def accuracies(votes: pd.DataFrame, truth: pd.Series, peers: Path) -> dict[str, float]:
    truth = truth[truth.index.isin(votes["id"])]
    top = leaders(votes)
    right = top[top["label"] == top["id"].map(truth)]
    merged = pd.read_csv(peers, dtype=str, index_col="id") if peers.exists() else pd.DataFrame()
    merged = merged.reindex(truth.index)
    merged["Mavuno"] = merge_votes(votes).set_index("id")["label"]
    return {"majority": right["chance"].sum() / len(truth), **merged.eq(truth, axis=0).mean()}


def report(folder: Path, runs: list[tuple[str, Trial]]) -> None:
    scores = pd.DataFrame(
        {"set": name, "given": setting, **accuracies(votes, truth, folder / f"{index}.peers")}
        for index, (name, (setting, votes, truth)) in enumerate(runs)
    )
    means = (100 * scores.groupby(["set", "given"], sort=False).mean()).round(1)
    means.loc[("mean", ""), :] = means.mean().round(1)
    print_table([*means.index.names, *means.columns], means.reset_index().to_numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="a Python that has crowd-kit")
    parser.add_argument("--all", action="store_true", help="also run GLAD and MACE, which are slow")
    options = parser.parse_args()
    sets = reference_votes(DATA / "votes")
    runs = [(name, trial) for name, votes in sets.items() for trial in trials(votes)]
    with tempfile.TemporaryDirectory() as folder:
        if options.peers:
            for index, (_, (_, votes, _)) in enumerate(runs):
                votes.to_csv(Path(folder, f"{index}.csv"), index=False)
            script = Path(__file__).parent / "peers" / "crowd_kit.py"
            subprocess.run([options.peers, script, folder, *["--all"] * options.all], check=True)
        report(Path(folder), runs)


if __name__ == "__main__":
    main()
