"""Runs recipes/rideke-method.yaml end to end, by default on a sample of each of its files."""

import argparse
import tempfile
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.corpus import DATA
from benchmarks.measure import print_table
from mavuno import pipeline
from mavuno.io.files.tables import read_table
from mavuno.recipe import parse_recipe
from mavuno.runtime.blocks import cell_text
from mavuno.runtime.workspace import Workspace

_RECIPE = Path(__file__).parents[1] / "recipes" / "rideke-method.yaml"


def _reference_file(source_name: str) -> Path:
    if source_name == "kenyan-tweets":
        return DATA / "kenyan-tweets" / "safaricom-llm-labelled.csv"
    corpus, side = source_name.split("-")
    return next((DATA / f"{corpus}-swa").glob(f"{side}.*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200, help="of each file; 0 takes all")
    parser.add_argument("--epochs", type=int, default=3, help="supervised; the paper has 10")
    parser.add_argument("--model", default="xlm-r")
    options = parser.parse_args()
    content = YAML(typ="safe").load(_RECIPE)
    content["train"]["models"][0] |= {"model": options.model, "epochs": options.epochs}
    with tempfile.TemporaryDirectory() as folder:
        for source in content["sources"]:
            rows, path = (
                read_table(_reference_file(source["name"])),
                Path(folder, source["name"] + ".parquet"),
            )
            rows.sample(min(options.rows or rows.height, rows.height), seed=0).write_parquet(path)
            source |= {"path": path, "url": None, "sha256": None}
        recipe = parse_recipe(content, _RECIPE.parent)
        summaries = pipeline.run(recipe, Workspace(Path(folder), recipe.name), "evaluate")
    scores = [score for score in summaries["evaluate"].scores if "f1" in score.metric.lower()]
    print_table(
        ["Task", "Model", "Metric", "Test score", "Low", "High"],
        (
            [s.task, s.model, s.metric, *(cell_text(x) for x in (s.value, s.low, s.high))]
            for s in scores
        ),
    )
    (run,) = (run for model in summaries["train"].models for run in model.pseudo)
    print(
        f"\nValidation: control {run.control_score:.3f}, pseudo-labelled {run.pseudo_score:.3f}\n"
    )
    print_table(
        ["Epoch", "Task", "Class", "Threshold", "Predicted", "Accepted"],
        (
            [c.epoch, c.task, c.label, f"{c.threshold:.3f}", c.predicted, c.accepted]
            for c in run.counts
        ),
    )


if __name__ == "__main__":
    main()
