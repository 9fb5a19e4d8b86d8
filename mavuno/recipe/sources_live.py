"""A source's `x`, `snscrape` or `youtube`: a live search."""

import re
from datetime import date
from typing import Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from mavuno.settings import Settings


class Search(Settings):
    """Posts that match any of some keywords or hashtags. Each is searched, and kept as `query`."""

    keywords: list[str] = []
    """Words or phrases."""
    hashtags: list[str] = []
    """Hashtags, with or without the #."""
    queries: list[str] = []
    """Whole queries in X's own syntax."""
    filter: str = ""
    """Operators added to every search, such as `place_country:KE -is:retweet`."""
    start: date | None = None
    """The first day (UTC)."""
    end: date | None = None
    """The last day, which is included. Left out, each run fetches what is new."""

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        terms = [*self.keywords, *self.hashtags, *self.queries]
        if not terms or not all(term.strip('#" ') for term in terms):
            raise ValueError('give `keywords`, `hashtags` or `queries`; quote a hashtag: "#Uber"')
        if self.start and self.end and self.start > self.end:
            raise ValueError("`start` is after `end`")
        return self

    @property
    def searches(self) -> dict[str, str]:
        """One query a term, each with the name that its pages are stored under.

        Keywords are quoted, so none acts as an operator. X binds AND before OR, so a filter with
        an OR in it is bracketed, or it would find posts without the term.
        """
        tags = ["#" + tag.strip().removeprefix("#") for tag in self.hashtags]
        phrases = [" ".join(term.replace('"', " ").split()) for term in (*self.keywords, *tags)]
        terms = [p if _is_one_word(p) else f'"{p}"' for p in phrases]
        terms += [f"({query})" if self.filter else query for query in self.queries]
        bound = f"({self.filter})" if re.search(r"\bOR\b", self.filter) else self.filter
        return {f"{term} {bound}".strip(): f"{term} {self.filter}".strip() for term in terms}


def _is_one_word(phrase: str) -> bool:
    return phrase.lstrip("#@").replace("_", "").isalnum() and phrase not in ("OR", "AND")


class XSearch(Search):
    """A search through the X API v2, which costs money. The token is read from X_BEARER_TOKEN."""

    budget: FiniteFloat = Field(ge=0)
    """The most that this source may ever spend, in US dollars, over all runs."""
    archive: bool = False
    """Search the full archive, and not only the last seven days. It needs `start`."""
    post_price: FiniteFloat = Field(default=0.005, gt=0)
    """US dollars for each post read."""
    user_price: FiniteFloat = Field(default=0.010, ge=0)
    """US dollars for each user read."""

    @model_validator(mode="after")
    def _check_reach(self) -> Self:
        if self.archive and not self.start:
            raise ValueError("`archive: true` needs `start`, or X searches only the last 30 days")
        return self


class Scrape(Search):
    """A search with snscrape, which X blocks today."""

    most_posts: int = Field(default=10_000, ge=1)
    """Stop each search after this many posts."""


def _ids_in(given: list[str], pattern: str, what: str) -> list[str]:
    found = {text: re.search(pattern, text.strip()) for text in given}
    if wrong := [text for text, match in found.items() if not match]:
        raise ValueError(f"{wrong[0]!r} is not {what}")
    return list(dict.fromkeys(match[1] for match in found.values() if match))


class YouTubeComments(Settings):
    """Comments through the free YouTube Data API. The key is read from YOUTUBE_API_KEY."""

    videos: list[str] = []
    """Videos, by id or address."""
    channels: list[str] = []
    """Channels whose every video is wanted, by the id that starts with UC."""
    quota: int = Field(default=10_000, ge=0)
    """The most units that the project may use in a day. One unit fetches up to 100 threads."""

    @field_validator("videos")
    @classmethod
    def _video_ids(cls, given: list[str]) -> list[str]:
        pattern = r"(?a)(?:^|[?&]v=|youtu\.be/|/(?:shorts|live|embed)/)([\w-]{11})(?:$|[?&#/])"
        return _ids_in(given, pattern, "a video's id or address")

    @field_validator("channels")
    @classmethod
    def _channel_ids(cls, given: list[str]) -> list[str]:
        what = "a channel's id, which its page gives under 'Share channel'"
        return _ids_in(given, r"(?a)(?:^|/channel/)(UC[\w-]{22})(?:$|[?/])", what)

    @model_validator(mode="after")
    def _check_targets(self) -> Self:
        if not self.videos and not self.channels:
            raise ValueError("give `videos` or `channels`")
        return self
