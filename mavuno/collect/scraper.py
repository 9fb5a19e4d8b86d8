"""Runs snscrape as a separate program, since it is GPL, and stores what it finds."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from mavuno.errors import InputError
from mavuno.io.files.json_values import Values, decoded
from mavuno.io.paged import Stopped
from mavuno.io.platforms.x import Post, whole_text
from mavuno.io.x.pages import Page, PageStore, Span
from mavuno.io.x.search import covered_from

OTHER_ROUTES = (
    "X has blocked snscrape since mid-2023. What works: an `x` source (the paid API), or a `path` "
    "to an earlier snscrape, twscrape or twarc dump, an account archive or a table of posts."
)

_PAGE_POSTS = 500


def _program() -> str:
    folders = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    if found := shutil.which("snscrape", path=folders):
        return found
    raise InputError(
        f"snscrape is not installed (the 'snscrape' extra, on Python 3.11). {OTHER_ROUTES}"
    )


def _pages(output: IO[bytes]) -> Iterator[list[dict[str, Any]]]:
    """Posts with only the fields that Mavuno reads, so the vault holds nobody's profile."""
    decoder = msgspec.json.Decoder(Post)
    while lines := list(islice(output, _PAGE_POSTS)):
        posts = decoded(Values(lines, range(len(lines))), decoder)[0]
        yield [msgspec.to_builtins(post) for post in posts if post.date and whole_text(post)]


def scrape(store: PageStore, gap: Span, most_posts: int) -> None:
    """Store one period of one search. Raises Stopped unless all of it was fetched."""
    (start, end), low, count = gap, gap[1], 0
    search = f"{store.query} since_time:{start} until_time:{end}"
    command = [_program(), "--jsonl", "--max-results", str(most_posts), "twitter-search", "--"]
    with (
        TemporaryFile() as complaints,
        subprocess.Popen([*command, search], stdout=subprocess.PIPE, stderr=complaints) as process,
    ):
        assert process.stdout
        for posts in _pages(process.stdout):
            low = covered_from([post["date"] for post in posts], low, start)
            store.add(Page(query=store.query, asked=gap, covered=(low, end), data=posts))
            count += len(posts)
        status = process.wait()
        complaints.seek(0)
        blocked = b"blocked" in complaints.read()
    if status:
        raise Stopped("X blocked snscrape" if blocked else f"snscrape failed with status {status}")
    if not count and not store.cursors:
        raise Stopped("snscrape found nothing, which is also how a blocked search can end")
    if count >= most_posts:
        raise Stopped("it reached `most_posts`")
    store.add(Page(query=store.query, asked=gap, covered=gap))
