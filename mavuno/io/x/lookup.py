"""Fetches posts by id."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.io.files.json_values import Values
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import ReadOptions, stream_dump
from mavuno.io.x.client import LOOKUP, XClient
from mavuno.io.x.spending import PageMeter, Prices, Spending, dollars, micros

_MOST_IDS = 100


@dataclass(frozen=True)
class Found:
    asked: Sequence[str]
    posts: pl.DataFrame  # `platform_id`, `text` and the other record fields of those that exist
    spent: float  # US dollars so far, at most


def most_cost(ids: int) -> float:
    """The most that looking up this many ids can cost, in US dollars."""
    return dollars(ids * Prices().most_a_result)


def look_up(ids: Sequence[str], budget: float) -> Iterator[Found]:
    """Yield each answer as it comes. Raises `client.Stopped` if the budget or X ends it early."""
    prices, spending, start = Prices(), Spending(), 0

    def left() -> int:
        return micros(budget) - spending.total

    with closing(XClient()) as client:
        while start < len(ids):
            asked = ids[start : start + min(max(left() // prices.most_a_result, 1), _MOST_IDS)]
            meter = PageMeter(spending, "lookup", len(asked) * prices.most_a_result, left)
            body = client.page(LOOKUP, {"ids": ",".join(asked)}, meter)
            meter.settle(prices.of(body))
            page = Values([json.dumps({"data": []} | body).encode()], [1])
            batches = stream_dump([page], ReadOptions(), FileLog(Path("The X API's answer")))
            yield Found(asked, pl.concat(rows.cells for rows in batches), dollars(spending.total))
            start += len(asked)
