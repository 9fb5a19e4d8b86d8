"""A process whose Hub clients point at the stand-in: they read HF_ENDPOINT once, on import.

Each line in is a request, and each line out its result.
"""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout

import datasets

from mavuno import Project, cli

assert datasets.config.HF_ENDPOINT.startswith("http://127.0.0.1:")
datasets.config.USE_PARQUET_EXPORT = False
datasets.disable_progress_bars()


def publish(folder, arguments, token):
    os.chdir(folder)
    os.environ["HF_TOKEN"] = token
    sys.argv = ["mavuno", "publish", "recipe.yaml", *arguments]
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
        try:
            cli.main()
        except SystemExit as stop:
            return stop.code, output.getvalue()


def load(repo, revision):
    dataset = datasets.load_dataset(repo, revision=revision)
    return {id: split for split, rows in dataset.items() for id in rows["id"]}


def forget(recipe, author):
    return Project(recipe, workers=1).forget(authors=author).records


for line in sys.stdin:
    action, *arguments = json.loads(line)
    print(
        json.dumps({"publish": publish, "load": load, "forget": forget}[action](*arguments)),
        flush=True,
    )
