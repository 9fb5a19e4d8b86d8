"""Fetches posts by id."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.io.files.json_values import Values
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import ReadOptions, stream_dump
from mavuno.io.paged import Stopped
from mavuno.io.x.client import LOOKUP, XClient
from mavuno.io.x.spending import PageMeter, Prices, Spending, dollars, micros

_MOST_IDS = 100
_PRICES = Prices(user=0)  # a lookup asks for no authors
# Any other error is the server's, and says nothing about the post.
_GONE = ("/resource-not-found", "/not-authorized-for-resource", "/resource-unavailable")


@dataclass(frozen=True)
class Found:
    gone: Sequence[str]  # deleted, or hidden by their authors
    posts: pl.DataFrame  # `platform_id`, `text` and the other record fields of those that exist


def most_cost(ids: int) -> float:
    """The most that looking up this many ids can cost, in US dollars."""
    return dollars(ids * _PRICES.most_a_result)


def look_up(ids: Sequence[str], budget: float) -> Iterator[Found]:
    """Yield each answer as it comes. Raises Stopped if the budget or X ends it early."""
    spending, start, failed = Spending(), 0, 0

    def left() -> int:
        return micros(budget) - spending.total

    with closing(XClient()) as client:
        while start < len(ids):
            asked = ids[start : start + min(max(left() // _PRICES.most_a_result, 1), _MOST_IDS)]
            meter = PageMeter(spending, "lookup", len(asked) * _PRICES.most_a_result, left)
            body = client.page(LOOKUP, {"ids": ",".join(asked)}, meter)
            meter.settle(_PRICES.of(body))
            page = Values([json.dumps({"data": []} | body).encode()], [1])
            batches = stream_dump([page], ReadOptions(), FileLog(Path("The X API's answer")))
            found = Found(_gone(body, asked), pl.concat(rows.cells for rows in batches))
            failed += len(set(asked) - {*found.gone, *found.posts["platform_id"]})
            yield found
            start += len(asked)
    if failed:
        raise Stopped(f"X failed to answer for {failed:,} of the posts")


def _gone(body: dict[str, Any], asked: Sequence[str]) -> list[str]:
    errors = [e for e in body.get("errors") or () if str(e.get("type")).endswith(_GONE)]
    named = {error.get("resource_id") or error.get("value") for error in errors}
    return [post for post in asked if post in named]
