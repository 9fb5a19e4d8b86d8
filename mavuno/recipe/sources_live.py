"""A source's `x` or `snscrape`: a live search."""

import re
from datetime import date
from typing import Self

from pydantic import Field, FiniteFloat, model_validator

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
