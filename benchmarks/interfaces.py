"""Times each command and `Project` method, and each function on small, large and long inputs."""

import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import mavuno
from benchmarks import corpus
from benchmarks.measure import MAVUNO, measure, print_table

ROOT = Path(__file__).parents[1]
_SIZES = (100, 10_000, 100_000)


def _wide_survey(folder: Path, people: int = 10_000, items: int = 1_000) -> Path:
    answers = np.random.default_rng(0).integers(1, 6, (people, items))
    survey = pl.DataFrame(answers, schema=[f"Q{n}" for n in range(items)]).with_columns(
        RespondentId=pl.int_range(people),
        Age=pl.int_range(people) % 50 + 18,
        Why=next(corpus.posts(people))["text"],
    )
    survey.write_csv(folder / "wide.csv")
    scale = f"{{items: [{', '.join(survey.columns[:items])}], range: [1, 5]}}"
    (folder / "wide.yaml").write_text(
        "name: wide\nversion: 1.0.0\nlicense: mit\nsources:\n- path: wide.csv\n"
        f"  survey: {{consent: elsewhere, questions: {{why: Why}}, scales: {{score: {scale}}}}}\n"
        "tasks: {score: {type: continuous, question: why}}\n"
    )
    return folder / "wide.yaml"


def _long_articles(folder: Path) -> Path:
    (folder / "news.yaml").write_text(
        "name: news\nversion: 1.0.0\nlicense: unknown\n"
        f"sources: [{{path: '{corpus.DATA.resolve()}/swahili-news/news.csv'}}]\n"
        "tasks: {topic: {column: category}}\n"
    )
    return folder / "news.yaml"


def _commands(folder: Path) -> Iterator[list[str]]:
    # A project's folders lie beside its recipes, so a cold run needs a copy of them.
    recipes = shutil.copytree(ROOT / "recipes", folder / "recipes")
    for name in ("mavuno", "dataset_cards"):
        (folder / name).symlink_to(ROOT / name)
    sample, data = recipes / "sample.yaml", corpus.DATA.resolve()
    os.environ["MAVUNO_MIRROR"] = str(data)
    next(corpus.posts(100_000)).write_csv(folder / "new.csv")
    commands = {
        "`--help`": ["--help"],
        "`init`": ["init", "project"],
        "`init --from`, the health survey": [
            *("init", "drafted", "--from"),
            data / "health-survey/SwahiliCulturalPsychData.csv",
        ],
        "`audit`, AfriSenti's training file": ["audit", data / "afrisenti-swa/train.tsv"],
        "`release`, the sample": ["release", sample],
        "`release` again, nothing changed": ["release", sample],
        "`annotate`, the sample": ["annotate", "project/recipe.yaml", "--annotators", "a,b"],
        "`predict`, 100,000 posts": ["predict", sample, "new.csv", "--output", "out.csv"],
        "`export`, the sample": ["export", sample, "--output", "labelled.csv"],
        "`release`, the health survey": ["release", recipes / "swahili-health.yaml"],
        "`release`, AfriSenti": ["release", recipes / "afrisenti-swa.yaml"],
        "`release`, BRIGHTER": ["release", recipes / "brighter-swa.yaml"],
        "`release`, 5,151 news articles": ["release", _long_articles(folder)],
        "`release`, 10,000 people and 1,000 items": ["release", _wide_survey(folder)],
    }
    for name, arguments in commands.items():
        cost = measure([*MAVUNO, *arguments], folder)
        yield [name, f"{cost.seconds:.2f}", f"{cost.gigabytes:.2f}"]


def _methods(folder: Path) -> Iterator[list[str]]:
    """On the health survey, whose stages are up to date. Each first call loads its libraries."""
    project = mavuno.Project(folder / "recipes/swahili-health.yaml")
    plain = ("records", "removed", "scores", "fairness", "shares", "review", "dataset")
    arguments = {"themes": ["trust"], "predict": [next(corpus.posts(10_000))["text"].to_list()]}
    for name, given in (dict.fromkeys(plain, ()) | arguments).items():
        yield [f"`{name}`", *(_seconds(getattr(project, name), *given) for _ in range(2))]


def _seconds(function: Callable[..., object], *arguments: object) -> str:
    started = time.perf_counter()
    function(*arguments)
    return f"{time.perf_counter() - started:.3f}"


def _votes(count: int) -> pd.DataFrame:
    chance = random.Random(0)
    voters = (("a", "human"), ("b", "human"), ("model", "llm"))
    rows = [
        (str(item), name, kind, "xyz"[item % 3] if chance.random() < 0.7 else chance.choice("xyz"))
        for item in range(count)
        for name, kind in voters
    ]
    return pd.DataFrame(rows, columns=["id", "annotator", "kind", "label"])


def _functions(folder: Path) -> Iterator[list[str]]:
    posts = next(corpus.posts(max(_SIZES), seed=2))
    articles = pl.read_csv(corpus.DATA / "swahili-news/news.csv")["content"].to_list()
    truth, scores, side = np.random.default_rng(0).random((3, max(_SIZES)))

    def file(size: int) -> Path:
        posts.head(size).write_csv(folder / "posts.csv")
        return folder / "posts.csv"

    on_texts = ("identify_language", "tag_words", "redact", "find_duplicates")
    inputs = dict.fromkeys(on_texts, lambda n: [posts["text"][:n].to_list()]) | {
        "locate": lambda n: [posts["location"][:n].to_list()],
        "read_posts": lambda n: [file(n)],
        "merge_votes": lambda n: [_votes(n)],
        "group_fairness": lambda n: [truth[:n] > 0.5, scores[:n], side[:n] > 0.5],
    }
    for name, make in inputs.items():
        function = getattr(mavuno, name)
        function(*make(_SIZES[0]))  # loads its tables
        long = _seconds(function, articles) if name in on_texts else ""
        yield [f"`{name}`", *(_seconds(function, *make(size)) for size in _SIZES), long]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print_table(["Command, cold", "Seconds", "Peak GB"], _commands(Path(name)))
        print()
        print_table(["`Project` method, seconds", "First call", "Second"], _methods(Path(name)))
        print()
        sizes = [f"{size:,} rows" for size in _SIZES]
        print_table(["Function, seconds", *sizes, "5,151 articles"], _functions(Path(name)))


if __name__ == "__main__":
    main()
