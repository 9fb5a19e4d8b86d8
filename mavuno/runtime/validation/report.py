"""A suite's results as a table."""

from collections import Counter

from mavuno.runtime.blocks import Table
from mavuno.runtime.validation.results import SuiteResult


def suite_table(suite: SuiteResult, folded: bool = False) -> Table:
    """One line for each check, the failed ones first. It names no row."""
    order = ("failed", "passed", "not checked")
    checks = sorted(suite.checks, key=lambda check: order.index(check.status))
    counts = Counter(check.status for check in checks)
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    return Table(
        ["Expectation", "Result", "If it fails", "Checked", "Failing", "Note"],
        [[c.title, c.status, c.severity, c.checked, c.failing, c.detail] for c in checks],
        caption=f"The {suite.name} table: {tally}",
        folded=folded,
    )
