"""What pseudo-labelling is worth, with a tenth of the training labels and the rest as the pool."""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.labelled_sets import SETS, with_interval
from benchmarks.measure import print_table
from mavuno.train.examples import Examples


def rows(options: argparse.Namespace) -> Iterator[list[object]]:
    for name in options.sets:
        data = replace(SETS[name](), metric="macro_f1")
        (whole,), (task,) = data.splits, data.tasks
        for rule in options.rules:
            epochs = {"epochs": 4} if rule == "percentile" else {}  # as in RideKE
            model = {"model": options.model, "pseudo_labels": {"rule": rule, **epochs}}
            draws, wins = [], 0
            for seed in range(options.seeds):
                order = np.random.default_rng(seed).permutation(len(whole.train))
                few, rest = (whole.train.take(part) for part in np.split(order, [len(order) // 10]))
                parts = replace(whole, train=few, pool=Examples(rest.rows))
                results = data.fit(model, parts, seed)
                draws.append([data.draws(task, parts, result.scores) for result in results])
                wins += results[0].report.pseudo[0].chosen
            kept, control, pseudo = np.mean(draws, axis=0)
            gains = (with_interval(scores - control, "+") for scores in (pseudo, kept))
            by_seed = " ".join(f"{100 * (run[0][0] - run[1][0]):+.1f}" for run in draws)
            yield [
                name,
                rule,
                with_interval(control),
                *gains,
                f"{wins} of {options.seeds}",
                by_seed,
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sets",
        nargs="+",
        choices=["afrisenti", "brighter", "news"],
        default=["afrisenti", "news"],
    )
    parser.add_argument(
        "--rules", nargs="+", choices=["shares", "freematch", "percentile"], default=["shares"]
    )
    parser.add_argument("--model", default="ngram")
    parser.add_argument("--seeds", type=int, default=5)
    columns = [
        "Data",
        "Rule",
        "Control, macro F1",
        "Always pseudo-labelled",
        "Chosen on validation",
    ]
    print_table([*columns, "Times chosen", "By seed"], rows(parser.parse_args()))


if __name__ == "__main__":
    main()
