"""Buys the pages of a search that the vault lacks, within a budget."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from mavuno.io.paged import BadCursor, Stopped
from mavuno.io.x.client import ARCHIVE_SEARCH, RECENT_SEARCH, XClient
from mavuno.io.x.pages import Page, PageStore, Span
from mavuno.io.x.spending import PageMeter, Prices, Spending

FEWEST_RESULTS = 10
RECENT_SECONDS = 7 * 86_400

_MOST_RESULTS = {ARCHIVE_SEARCH: 500, RECENT_SEARCH: 100}
_SLACK_SECONDS = 3_600  # a start this near the seven-day edge could cross it during a wait


def _timestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def covered_from(times: Sequence[Any], before: int, start: int) -> int:
    """Results come newest first, so all is held that is newer than the oldest one's second."""
    oldest = [int(datetime.fromisoformat(time).timestamp()) + 1 for time in times if time]
    return max(min([before, *oldest]), start + 1)


class Buyer:
    """Takes one page for each query in turn, so that a small budget is shared among them."""

    def __init__(
        self,
        client: XClient,
        archive: bool,
        prices: Prices,
        spending: Spending,
        left: Callable[[], int],
    ) -> None:
        self.partial_errors = 0
        self._client, self._prices, self._spending, self._left = client, prices, spending, left
        self._path = ARCHIVE_SEARCH if archive else RECENT_SEARCH
        self._sharing = 1

    def buy(self, wanted: Sequence[tuple[PageStore, Span]], now: int) -> Iterator[None]:
        """Yields after each stored page. Raises Stopped when no more can be had."""
        turns = [self._pages(store, span, now) for store, span in wanted]
        while turns:
            self._sharing = len(turns)
            turn = turns.pop(0)
            if next(turn, False):
                turns.append(turn)
                yield

    def _pages(self, store: PageStore, wanted: Span, now: int) -> Iterator[bool]:
        for gap in store.gaps(wanted):
            try:
                yield from self._sweep(store, gap, self._resumed(store, gap, now))
            except BadCursor:
                for rest in store.gaps(gap):
                    try:
                        yield from self._sweep(store, rest, self._first(rest, now))
                    except BadCursor:
                        raise Stopped("X refused its own cursor") from None

    def _first(self, gap: Span, now: int) -> dict[str, str]:
        start, end = gap
        at_edge = self._path == RECENT_SEARCH and start < now - RECENT_SECONDS + _SLACK_SECONDS
        return {"end_time": _timestamp(end)} | (
            {} if at_edge else {"start_time": _timestamp(start)}
        )

    def _resumed(self, store: PageStore, gap: Span, now: int) -> dict[str, str]:
        """The stored cursor that leads into this gap, or else a new search of it."""
        first = self._first(gap, now)
        for cursor in reversed(store.cursors):
            same_start = cursor.parameters.get("start_time") == first.get("start_time")
            if cursor.parameters and cursor.covered[0] == gap[1] and same_start:
                return cursor.parameters
        return first

    def _sweep(self, store: PageStore, gap: Span, parameters: dict[str, str]) -> Iterator[bool]:
        (start, end), low, tokens = gap, gap[1], {parameters.get("next_token")}
        while parameters:
            share = self._left() // self._prices.most_a_result // self._sharing
            size = min(max(share, FEWEST_RESULTS), _MOST_RESULTS[self._path])
            most = size * self._prices.most_a_result
            meter = PageMeter(self._spending, store.key, most, self._left)
            asked = {"query": store.query, "max_results": str(size), "sort_order": "recency"}
            body = self._client.page(self._path, asked | parameters, meter)
            posts, token = body.get("data") or [], (body.get("meta") or {}).get("next_token")
            times = [post.get("created_at") for post in posts]
            low = covered_from(times, low, start) if token else start
            parameters = parameters | {"next_token": token} if token else {}
            content = {"data": posts, "includes": body.get("includes") or {}}
            cursor = {"asked": gap, "covered": (low, end), "parameters": parameters}
            store.add(Page.model_validate({"query": store.query} | content | cursor))
            meter.settle(self._prices.of(body))
            self.partial_errors += len(body.get("errors") or ())
            if token and token in tokens:
                raise BadCursor
            tokens.add(token)
            yield True
