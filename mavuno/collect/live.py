"""Live sources: fetch what the vault lacks, if the user named this stage, then replay it."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import chain
from pathlib import Path
from time import time

from mavuno.collect.scraper import OTHER_ROUTES, scrape
from mavuno.collect.source_log import SourceLog
from mavuno.collect.summary import SearchFacts
from mavuno.errors import InputError
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import ReadOptions, stream_dump
from mavuno.io.files.rows import Rows
from mavuno.io.paged import Stopped
from mavuno.io.x.client import X_API, XClient
from mavuno.io.x.pages import PageStore, Span
from mavuno.io.x.search import FEWEST_RESULTS, RECENT_SECONDS, Buyer
from mavuno.io.x.spending import OUT_OF_BUDGET, Prices, Spending, dollars, micros
from mavuno.recipe.sources_live import Scrape, Search, XSearch
from mavuno.runtime.progress import say, track
from mavuno.runtime.stage import Context

_FIRST_POST = date(2006, 3, 21)
_INDEXING_SECONDS = 30  # X takes no `end_time` nearer to now than ten seconds
_DAY = 86_400


def _midnight(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


@dataclass(frozen=True)
class _Period:
    """The time that a search asks for, and the part of it that can be fetched now."""

    search: Search
    now: int

    @property
    def asked(self) -> Span:
        end = _midnight(self.search.end) + _DAY if self.search.end else 2**40
        return _midnight(self.search.start or _FIRST_POST), end

    @property
    def reachable(self) -> Span:
        start, end = self.asked
        if isinstance(self.search, XSearch) and not self.search.archive:
            start = max(start, self.now - RECENT_SECONDS)
        return start, min(end, self.now - _INDEXING_SECONDS)

    def missing(self, store: PageStore) -> list[Span]:
        """The gaps in what was asked. An open end counts only as far as a run has looked."""
        start, end = self.asked
        if not store.cursors:
            return [self.asked]
        if not self.search.start:
            # The seven-day edge moves, so the start is that of the search which went furthest.
            start = min(reversed(store.cursors), key=lambda cursor: cursor.covered[0]).asked[0]
        if end > self.now:
            end = max(cursor.asked[1] for cursor in store.cursors)
        return store.gaps((start, end))


def _left(search: XSearch, keys: Sequence[str], spending: Spending, context: Context) -> int:
    """Queries that have left the recipe still count, against all its budgets together."""
    own = sum(spending.ledger.spent.get(key, 0) for key in keys)
    budgets = sum(micros(source.x.budget) for source in context.recipe.sources if source.x)
    return max(0, min(micros(search.budget) - own, budgets - spending.total))


def _buy(
    search: XSearch,
    stores: Sequence[PageStore],
    period: _Period,
    spending: Spending,
    source_log: SourceLog,
    context: Context,
) -> None:
    def left() -> int:
        return _left(search, [store.key for store in stores], spending, context)

    prices = Prices(micros(search.post_price), micros(search.user_price))
    if left() < FEWEST_RESULTS * prices.most_a_result:
        raise Stopped(OUT_OF_BUDGET)
    if not X_API.secret and any(store.cursors for store in stores):
        source_log.warn(f"{X_API.secret_variable} is not set, so only the stored pages were read.")
        return
    with closing(XClient()) as client:
        say(
            f"{source_log.source.name}: searching X. This run can spend up to "
            f"${dollars(left()):,.2f}, "
            f"which is what is left of the budget of ${search.budget:,.2f}."
        )
        buyer = Buyer(client, search.archive, prices, spending, left)
        try:
            pages = buyer.buy([(store, period.reachable) for store in stores], period.now)
            for _ in track(pages, "Searching X"):
                pass
        finally:
            if count := buyer.partial_errors:
                source_log.warn(
                    f"X withheld {count:,} authors, places or quoted posts from its pages."
                )


def _scrape(search: Scrape, stores: Sequence[PageStore], period: _Period) -> None:
    stopped = None
    for store in stores:
        try:
            for gap in store.gaps(period.reachable):
                scrape(store, gap, search.most_posts)
        except Stopped as error:
            stopped = error
    if stopped and not any(store.cursors for store in stores):
        raise InputError(f"No posts were collected: {stopped}. {OTHER_ROUTES}")
    if stopped:
        raise stopped


def _fetch(
    stores: Sequence[PageStore],
    period: _Period,
    spending: Spending,
    source_log: SourceLog,
    context: Context,
) -> str | None:
    """Fetch what is missing, and give the reason if that ended early."""
    reason = None
    try:
        if isinstance(period.search, XSearch):
            _buy(period.search, stores, period, spending, source_log, context)
        elif isinstance(period.search, Scrape):
            _scrape(period.search, stores, period)
    except Stopped as stopped:
        reason = str(stopped)
    spending.ledger.stopped |= {store.key: reason or "" for store in stores}
    spending.save()
    return reason


def _cut_short(stores: Sequence[PageStore], period: _Period, spending: Spending) -> str | None:
    for store in stores:
        if not (gaps := period.missing(store)):
            continue
        if all(end <= period.reachable[0] for _, end in gaps):
            return "X's recent search reaches back seven days, and older posts need `archive: true`"
        unfinished = (
            "it was interrupted" if store.cursors else "`mavuno collect` has not fetched it"
        )
        return spending.ledger.stopped.get(store.key) or unfinished
    return None


def live_rows(source_log: SourceLog, context: Context) -> Iterator[Rows]:
    source = source_log.source
    search, route = (source.x, "x") if source.x else (source.snscrape, "snscrape")
    assert search
    period, spending = _Period(search, int(time())), Spending(context.vault)
    stores = [
        PageStore(context.vault, route, query, name) for query, name in search.searches.items()
    ]
    stopped = None
    if context.may_spend and any(store.gaps(period.reachable) for store in stores):
        stopped = _fetch(stores, period, spending, source_log, context)

    facts = source_log.facts
    facts.kind, facts.cut_short = "post", _cut_short(stores, period, spending)
    facts.search = SearchFacts(queries=list(search.searches))
    if source.x:
        left = _left(source.x, [store.key for store in stores], spending, context)
        facts.search.budget = source.x.budget
        facts.search.spent = dollars(micros(source.x.budget) - left)
    if reason := facts.cut_short or stopped:
        advice = OTHER_ROUTES if "snscrape" in reason else "`mavuno collect` goes on from there."
        source_log.warn(f"{'cut short' if facts.cut_short else 'nothing new'}: {reason}. {advice}")
    is_open = period.asked[1] > period.reachable[1]
    source_log.can_fetch_more = is_open or any(store.gaps(period.reachable) for store in stores)

    source_log.logs = [log := FileLog(Path(source.name))]
    start, end = period.asked
    for rows in stream_dump(chain.from_iterable(s.values() for s in stores), ReadOptions(), log):
        seconds = rows.cells["created_at"].dt.epoch("s")
        within = seconds.is_between(start, end, closed="left").fill_null(True)
        yield rows.filter(within)
