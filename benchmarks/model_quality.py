"""Test scores of any models on the reference sets, each against the first model named.

    python -m benchmarks.model_quality
    python -m benchmarks.model_quality --sets afrisenti --models embeddings xlm-r-best --average
    python -m benchmarks.model_quality --sets news --models cnn bilstm wmbnn wmbnn-off \\
        --rows 1500 --set max_length=64 epochs=6
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from benchmarks.labelled_sets import SETS, LabelledSet, with_interval
from benchmarks.measure import print_table
from mavuno.recipe.train import model_settings
from mavuno.train.examples import Scores

_VARIANTS = {
    "wmbnn-off": {"model": "wmbnn", "morphology": False},
    "cnn-fasttext": {"model": "cnn", "vectors": "fasttext"},
    "xlm-r-best": {"model": "xlm-r", "pretrain": True, "repeats": 3},
}
_USUAL = {"survey": ["logistic", "ngram", "respondent"]}


def _settings(name: str, changes: dict) -> dict:
    """The model, with those of the changes that it has settings for."""
    typed = _VARIANTS.get(name, {"model": name})
    known = type(model_settings(typed)).model_fields
    return typed | {key: value for key, value in changes.items() if key in known}


def _answers(data: LabelledSet, options: argparse.Namespace, models: list[str]) -> Iterator[tuple]:
    changes = {
        key: YAML(typ="safe").load(v) for key, v in (pair.split("=") for pair in options.set)
    }
    everyone: list[list[Scores]] = []
    for name in models:
        everyone.append([])
        for fold, parts in enumerate(data.splits):
            run = [data.tasks[0].name, name, fold, options.rows or "all", *options.set]
            keep = options.checkpoints and options.checkpoints / "-".join(map(str, run))
            everyone[-1].append(data.fit(_settings(name, changes), parts, keep=keep)[0].scores)
        yield name, everyone[-1]
    if options.average:
        yield (
            "average",
            [
                {
                    task.name: np.mean([one[task.name] for one in fold], axis=0)
                    for task in data.tasks
                }
                for fold in zip(*everyone, strict=True)
            ],
        )


def rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for name in options.sets:
        data, first = SETS[name](), {}
        if options.rows:
            few = [
                np.random.default_rng(0).permutation(len(p.train))[: options.rows]
                for p in data.splits
            ]
            splits = [
                replace(p, train=p.train.take(i)) for p, i in zip(data.splits, few, strict=True)
            ]
            data = replace(data, splits=splits)
        models = options.models or _USUAL.get(name, ["linear-svm", "ngram"])
        for model, answers in _answers(data, options, models):
            for task in data.tasks:
                folds = enumerate(zip(data.splits, answers, strict=True))
                draws = np.mean([data.draws(task, *fold, seed) for seed, fold in folds], axis=0)
                gain = with_interval(draws - first[task.name], "+") if task.name in first else ""
                first.setdefault(task.name, draws)
                yield [name, task.name, data.metric, model, with_interval(draws), gain]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--models", nargs="+", help=f"from the catalogue, or {[*_VARIANTS]}")
    parser.add_argument("--rows", type=int, help="train on a sample of this many rows")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="change settings")
    parser.add_argument("--average", action="store_true", help="also score the models' mean")
    parser.add_argument("--checkpoints", type=Path, help="a folder to resume networks from")
    columns = ["Data", "Task", "Metric", "Model", "Score (95% interval)", "Against the first"]
    print_table(columns, rows(parser.parse_args()))


if __name__ == "__main__":
    main()
