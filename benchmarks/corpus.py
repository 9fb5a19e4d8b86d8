"""Builds any number of posts from the reference data, to time the pipeline on.

Each post joins pieces of three real ones. New handles, links, misspellings and locations keep
arriving, so the vocabulary grows with the corpus, and one post in eight repeats an earlier one.
"""

import os
import random
import string
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

DATA = Path(os.environ.get("MAVUNO_DATA", Path(__file__).parents[2] / "shared" / "data"))

_CHUNK = 100_000
_START = datetime(2022, 1, 1, tzinfo=UTC)
_X_EPOCH_MS = 1288834974657


def _column(file: str, name: str, **options: object) -> list[str]:
    return pl.read_csv(DATA / file, infer_schema=False, **options)[name].fill_null("").to_list()


class PostMaker:
    def __init__(self, authors: int, seed: int) -> None:
        self.random = random.Random(seed)
        self.authors = authors
        topics = {
            "politics": _column("kenyan-tweets/hate-speech-2021.csv", "tweet"),
            "telecoms": _column("kenyan-tweets/safaricom-llm-labelled.csv", "Content"),
            "chat": _column("brighter-swa/train.csv", "text"),
            "news": _column("afrisenti-swa/train.tsv", "tweet", separator="\t", quote_char=None),
        }
        self.real = [(t.split(), topic) for topic, texts in topics.items() for t in texts if t]
        self.locations = _column("kenyan-tweets/hate-speech-2021.csv", "location")
        self.recent: list[tuple[str, str, str]] = []

    def _letters(self, count: int) -> str:
        return "".join(self.random.choices(string.ascii_letters, k=count))

    def _word(self, word: str) -> str:
        if word.startswith("@u_"):
            return f"@user{self.random.randrange(self.authors)}"
        if word.startswith("http"):
            return f"https://t.co/{self._letters(10)}"
        if word.isalpha() and self.random.random() < 0.02:
            at = self.random.randrange(len(word))
            return word[:at] + self._letters(1).lower() + word[at + 1 :]
        return word

    def _new_text(self) -> tuple[str, str]:
        parents = self.random.choices(self.real, k=3)
        words: list[str] = []
        for parent, _ in parents:
            length = len(parent) // 3 + 1
            start = self.random.randrange(len(parent) - length + 1)
            words += parent[start : start + length]
        return " ".join(map(self._word, words)), parents[0][1]

    def _repeat(self) -> tuple[str, str]:
        # Cubing favours a few posts, as virality does.
        text, topic, author = self.recent[int(len(self.recent) * self.random.random() ** 3)]
        forms = (f"RT @{author}: {text}", f"{text} https://t.co/{self._letters(10)}", f"{text} aki")
        return self.random.choice((text, *forms)), topic

    def _location(self, author: int) -> str:
        location = self.locations[author * 7919 % len(self.locations)]
        if author % 10:
            return location
        return f"{location} | {self.locations[author // 10 % len(self.locations)]}"

    def post(self, number: int) -> tuple[str, ...]:
        author = int(self.authors * self.random.random() ** 2)
        if self.recent and self.random.random() < 1 / 8:
            text, topic = self._repeat()
        else:
            text, topic = self._new_text()
            self.recent.append((text, topic, f"user{author}"))
        when = _START + timedelta(seconds=3 * number)
        post_id = (int(when.timestamp() * 1000) - _X_EPOCH_MS << 22) + number % 4093 + 1
        return str(post_id), text, f"user{author}", when.isoformat(), self._location(author), topic


def posts(count: int, labelled: int = 0, seed: int = 0) -> Iterator[pl.DataFrame]:
    """Frames of posts. About `labelled` of them have a `topic`: their first piece's origin."""
    maker = PostMaker(authors=max(count // 3, 1), seed=seed)
    columns = ["tweet_id", "text", "username", "date", "location", "topic"]
    for start in range(0, count, _CHUNK):
        rows = [maker.post(number) for number in range(start, min(start + _CHUNK, count))]
        maker.recent = maker.recent[-_CHUNK // 10 :]
        chosen = pl.int_range(pl.len()) % (count // labelled) == 0 if labelled else False
        frame = pl.DataFrame(rows, schema=columns, orient="row")
        yield frame.with_columns(topic=pl.when(chosen).then("topic"))


def write_project(folder: Path, frames: Iterator[pl.DataFrame], labelled: bool = False) -> Path:
    """Write posts.csv and the shortest recipe for it, and return the recipe's path."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "posts.csv").open("wb") as file:
        for index, frame in enumerate(frames):
            frame.write_csv(file, include_header=index == 0)
    recipe = folder / "recipe.yaml"
    recipe.write_text(
        "name: bench\nversion: 1.0.0\nlicense: cc-by-4.0\n"
        "sources: [{path: posts.csv, share: text}]\n"
        + ("tasks: {topic: {column: topic}}\n" if labelled else "")
    )
    return recipe
