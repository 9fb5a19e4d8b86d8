"""The one place that calls Great Expectations. No cell value leaves it.

The library's results quote failing cells and its Data Docs print them unescaped, so only counts
and row positions are taken from them, and the context is ephemeral: it writes nothing.
"""

import logging
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import Any

import polars as pl

from mavuno.errors import InputError
from mavuno.runtime.imports import load
from mavuno.runtime.validation.checks import Check

POSITION = "__position"

_RESULT_FORMAT = {
    "result_format": "COMPLETE",  # the only format that lists every failing row
    "partial_unexpected_count": 0,
    "return_unexpected_index_query": False,
}
_LOADING = Lock()
_CANNOT_RUN = "it cannot run on this column; check its arguments and the column's type"


@dataclass(frozen=True)
class Tally:
    """One check's outcome on one frame."""

    success: bool
    checked: int = 0
    failing: pl.Series = field(default_factory=lambda: pl.Series(POSITION, dtype=pl.UInt32))
    observed: str = ""
    problem: str = ""  # why the check could not run


def batch_definition() -> Any:
    with _LOADING:
        return _batch_definition()


@cache
def _batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    gx = load("great_expectations")
    from great_expectations.data_context.types import base
    from great_expectations.execution_engine import pandas_execution_engine

    logging.getLogger("great_expectations").setLevel(logging.CRITICAL + 1)  # logs quote cells
    # Fingerprinting a batch costs as much as checking it, and nothing here reads the fingerprint.
    pandas_execution_engine.HASH_THRESHOLD = 0
    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(mode="ephemeral", project_config=config)
    asset = context.data_sources.add_pandas("mavuno").add_dataframe_asset("table")
    return asset.add_batch_definition_whole_dataframe("shard")


def _expectation(check: Check, index: int) -> Any:
    from great_expectations.exceptions import GreatExpectationsError
    from great_expectations.expectations.registry import get_expectation_impl

    try:
        kind = get_expectation_impl(check.expectation)
        return kind(**{**check.kwargs, "meta": {"index": index}, "catch_exceptions": True})
    except (ValueError, TypeError, NotImplementedError, GreatExpectationsError) as error:
        raise InputError(
            f"curate.expectations: {check.expectation} does not accept its kwargs. "
            + " ".join(str(error).split())
        ) from error


def evaluate(checks: Sequence[Check], frame: pl.DataFrame) -> list[Tally]:
    """Run the checks as one suite. A failing row is named by its place in the frame."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        batches = batch_definition()
        from great_expectations import ExpectationSuite

        suite = ExpectationSuite("shard", [_expectation(c, i) for i, c in enumerate(checks)])
        # The library compares narrower numbers one at a time.
        wide = frame.cast({pl.Float32: pl.Float64, pl.Int32: pl.Int64, pl.UInt32: pl.Int64})
        table = wide.to_pandas()
        batch = batches.get_batch({"dataframe": table})
        try:
            results = batch.validate(suite, result_format=_RESULT_FORMAT)
        except Exception:  # a few expectations raise before the library's own catching begins
            return [Tally(False, problem=_CANNOT_RUN) for _ in checks]
    # Results come back in another order.
    by_index = {result.expectation_config.meta["index"]: result for result in results.results}
    return [_tally(check, by_index[index], frame) for index, check in enumerate(checks)]


def _tally(check: Check, result: Any, frame: pl.DataFrame) -> Tally:
    if missing := [column for column in check.columns if column not in frame.columns]:
        return Tally(False, problem=f"the table has no column {missing[0]!r}")
    figures = result.result
    if not figures and not result.success:
        return Tally(False, problem=_CANNOT_RUN)
    if "element_count" in figures:
        checked = figures["element_count"] - (figures.get("missing_count") or 0)
    else:
        checked = min((frame[column].count() for column in check.columns), default=frame.height)
    failing = pl.Series(figures.get("unexpected_index_list") or [], dtype=pl.UInt32)
    return Tally(bool(result.success), checked, failing, _observed(check, figures))


def _observed(check: Check, figures: dict[str, Any]) -> str:
    """The observed value when it is a statistic, which no single cell can be read from."""
    value = figures.get("observed_value")
    one_cell = any(word in check.expectation for word in ("_min_", "_max_", "_median_"))
    if one_cell or isinstance(value, bool) or not isinstance(value, int | float):
        return ""
    return f"observed {value:,.10g}"
