"""Runs a suite over a table's shards, with the same result however the table is cut."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import polars as pl
from xxhash import xxh3_128_hexdigest

from mavuno.recipe.expectations import is_about_layout, is_row_wise
from mavuno.runtime.content_cache import ContentCache
from mavuno.runtime.executor import Executor
from mavuno.runtime.listings import listing_path, write_listing
from mavuno.runtime.tables import among, scan_files
from mavuno.runtime.validation.checks import Check
from mavuno.runtime.validation.engine import POSITION, Tally, evaluate
from mavuno.runtime.validation.results import CheckResult, SuiteResult

_MOST_JOB_ROWS = 150_000


@dataclass(frozen=True)
class Validation:
    result: SuiteResult
    # For each check, every row that made it fail: `id`, `value`, and `row` if the table has it.
    failing: list[pl.DataFrame]

    def failures(self) -> list[tuple[CheckResult, pl.DataFrame]]:
        pairs = zip(self.result.checks, self.failing, strict=True)
        return [(check, rows) for check, rows in pairs if rows.height]

    def write_listings(self, folder: Path) -> None:
        for check, rows in self.failures():
            words = "-".join(re.findall("[a-z0-9]+", check.title.lower()))[:60]
            name = f"{self.result.name}-check-{words}"
            while listing_path(folder, name).exists():  # two checks of one title
                name += "-again"
            check.listing = write_listing(rows, folder, name)


@dataclass(frozen=True)
class _Job:
    checks: dict[int, Check]  # by place in the suite; they share one `where`
    files: Sequence[Path]
    offset: int = 0
    skip: pl.Expr | None = None
    cache: ContentCache | None = None


def validate(
    name: str,
    checks: Sequence[Check],
    files: Sequence[Path],
    executor: Executor,
    skip: pl.Expr | None = None,
    cache: ContentCache | None = None,
) -> Validation:
    """Check the table that these Parquet files hold. The rows to `skip` fail no check.

    Row-wise checks run shard by shard. The others, such as uniqueness or a mean, run once over
    the whole of the columns that they name.
    """
    jobs = [replace(job, skip=skip, cache=cache) for job in _jobs(checks, files)]
    tallies: list[list[Tally]] = [[] for _ in checks]
    for job_tallies in executor.map(_run, jobs, f"Checking the {name} table", place="resident"):
        for index, tally in job_tallies.items():
            tallies[index].append(tally)
    results, failing = [], []
    for check, parts in zip(checks, tallies, strict=True):
        if skip is not None:
            parts = [_without(part, files, skip) for part in parts]
        results.append(result := _result(check, parts))
        positions = pl.concat([part.failing for part in parts])
        listed = result.status == "failed" and len(positions)
        failing.append(_failing_rows(check, files, positions) if listed else pl.DataFrame())
    return Validation(SuiteResult(name=name, checks=results), failing)


def save(checks: Sequence[Check], result: SuiteResult, folder: Path) -> None:
    """Write NAME.suite.json, which Great Expectations loads, and NAME.results.json (no rows)."""
    expectations = [
        {
            "type": check.expectation,
            "kwargs": check.kwargs,
            "severity": "warning" if check.severity == "warn" else "critical",
            "meta": {"title": check.title, "action": check.severity},
        }
        for check in checks
    ]
    suite = json.dumps({"name": result.name, "expectations": expectations}, indent=1, default=str)
    results = result.model_dump_json(indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{result.name}.suite.json").write_text(suite, encoding="utf-8")
    (folder / f"{result.name}.results.json").write_text(results, encoding="utf-8")


def _scan(files: Sequence[Path], offset: int = 0) -> pl.LazyFrame:
    return scan_files(files).with_row_index(POSITION, offset)


def _jobs(checks: Sequence[Check], files: Sequence[Path]) -> list[_Job]:
    whole, shared, apart = [], {}, []
    for index, check in enumerate(checks):
        if not is_row_wise(check.expectation):
            whole.append(_Job({index: check}, files))
        elif check.where is None:
            shared[index] = check
        else:
            apart.append({index: check})
    heights = [_scan([file]).select(pl.len()).collect().item() for file in files]
    offsets = list(accumulate(heights, initial=0))
    # Each run of the library has a fixed cost, so a job takes a few shards where there are many.
    step = max(1, _MOST_JOB_ROWS // max([1, *heights]))
    return whole + [
        _Job(together, files[first : first + step], offsets[first])
        for first in range(0, len(files), step)
        for together in [shared, *apart]
        if together
    ]


def _run(job: _Job) -> dict[int, Tally]:
    checks = list(job.checks.values())
    table = _scan(job.files, job.offset)
    # Where each row is judged alone, all are, so that a new ruling leaves the tallies in the cache.
    alone = all(is_row_wise(c.expectation) and "mostly" not in c.kwargs for c in checks)
    if job.skip is not None and checks[0].columns and not alone:
        table = table.filter(~job.skip)
    if (where := checks[0].where) is not None:
        if missing := sorted(set(where.meta.root_names()) - set(table.collect_schema())):
            problem = f"the table has no column {missing[0]!r}"
            return dict.fromkeys(job.checks, Tally(False, problem=problem))
        table = table.filter(where)
    if is_about_layout(checks[0].expectation):
        table = table.head(1)
    else:
        named = {POSITION, *(column for check in checks for column in check.columns)}
        table = table.select(column for column in table.collect_schema() if column in named)
    frame = table.collect()
    cells = frame.drop(POSITION)
    tallies = _remembered(checks, cells, job.cache) if job.cache else evaluate(checks, cells)
    placed = (replace(tally, failing=frame[POSITION].gather(tally.failing)) for tally in tallies)
    return dict(zip(job.checks, placed, strict=True))


def _remembered(checks: Sequence[Check], cells: pl.DataFrame, cache: ContentCache) -> list[Tally]:
    """The same checks of the same cells are not made twice."""

    def make(folder: Path) -> None:
        tallies = [vars(t) | {"failing": t.failing.to_list()} for t in evaluate(checks, cells)]
        (folder / "tallies.json").write_text(json.dumps(tallies))

    rows = xxh3_128_hexdigest(cells.hash_rows().to_numpy().tobytes()) if cells.width else ""
    inputs = [[(c.expectation, c.kwargs) for c in checks], dict(cells.schema), cells.height, rows]
    stored = json.loads((cache.entry(inputs, make) / "tallies.json").read_bytes())
    return [Tally(**t | {"failing": pl.Series(t["failing"], dtype=pl.UInt32)}) for t in stored]


def _without(tally: Tally, files: Sequence[Path], skip: pl.Expr) -> Tally:
    if tally.failing.is_empty():
        return tally
    failing = among(_scan(files), tally.failing.alias(POSITION)).filter(~skip)
    left = failing.select(POSITION).collect().to_series()
    return replace(tally, failing=left, checked=tally.checked - len(tally.failing) + len(left))


def _failing_rows(check: Check, files: Sequence[Path], positions: pl.Series) -> pl.DataFrame:
    rows = among(_scan(files), positions.alias(POSITION))
    nested = any(rows.collect_schema()[column].is_nested() for column in check.columns)
    value = pl.lit(None, pl.String) if nested else check.failing_value()
    return rows.select(pl.col("^row$"), pl.col("id").cast(pl.String), value=value).collect()


def _result(check: Check, parts: list[Tally]) -> CheckResult:
    checked = sum(part.checked for part in parts)
    failing = sum(len(part.failing) for part in parts)
    problem = next((part.problem for part in parts if part.problem), "")
    if is_row_wise(check.expectation):
        # `mostly` is a share of the table, not of each shard.
        passed = not checked or (checked - failing) / checked >= check.kwargs.get("mostly", 1)
    else:
        passed = parts[0].success
    result = CheckResult(
        title=check.title,
        expectation=check.expectation,
        severity=check.severity,
        status="passed" if passed and not problem else "failed",
        checked=checked,
        failing=failing,
        detail=problem or parts[0].observed,
        bound=check.bound,
    )
    if not checked and not problem and check.columns:
        # The library passes most checks when there is nothing to check.
        result.status = "not checked" if check.may_be_empty else "failed"
        result.detail = "there is no value to check"
    return result
