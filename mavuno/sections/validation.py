"""A suite's results as a table."""

from mavuno.blocks import Table
from mavuno.summaries.validation import SuiteResult


def suite_table(suite: SuiteResult, folded: bool = False) -> Table:
    """One line for each check, the failed ones first. It names no row."""
    order = ("failed", "passed", "not checked")
    checks = sorted(suite.checks, key=lambda check: order.index(check.status))
    passed = sum(check.status == "passed" for check in checks)
    failed = sum(check.status == "failed" for check in checks)
    return Table(
        ["Expectation", "Result", "If it fails", "Checked", "Failing", "Note"],
        [[c.title, c.status, c.severity, c.checked, c.failing, c.detail] for c in checks],
        caption=f"The {suite.name} table: {passed} passed, {failed} failed",
        folded=folded,
    )
