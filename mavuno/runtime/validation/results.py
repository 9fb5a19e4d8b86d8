"""What a suite found. It holds no cell of the table."""

from typing import Literal

from pydantic import Field

from mavuno.runtime.summary import Facts, Finding

Severity = Literal["quarantine", "warn", "stop"]


class CheckResult(Facts):
    title: str
    expectation: str
    severity: Severity
    status: Literal["passed", "failed", "not checked"]
    checked: int = 0  # rows that had a value to check
    failing: int = 0
    detail: str = ""  # an observed figure, or why the check could not run
    # The recipe's values may be private, so these two are never stored or published.
    bound: str = Field(default="", exclude=True)  # what it asks for, in words
    listing: str | None = Field(default=None, exclude=True)  # its failing rows

    @property
    def stops(self) -> bool:
        """A quarantine check that cannot point at rows has no way left to keep bad data out."""
        blind = self.severity == "quarantine" and not self.failing
        return self.status == "failed" and (self.severity == "stop" or blind)

    @property
    def remedy(self) -> str:
        if not self.failing:
            return "Correct the source, or the expectation in the recipe."
        if self.severity == "quarantine":
            return "Such rows are removed; a `keep` ruling brings one back."
        return "Correct these rows in the source, rule them `drop`, or change the expectation."


class SuiteResult(Facts):
    name: str
    checks: list[CheckResult] = []

    def findings(self) -> list[Finding]:
        """One finding for each failed check. The messages name no row."""
        findings = []
        for check in self.checks:
            if check.status != "failed":
                continue
            count = f"{check.failing:,} of {check.checked:,} rows fail"
            outcome = count if check.failing else check.detail or "failed"
            message = f"{self.name.capitalize()} table, “{check.title}”: {outcome}."
            message += f" It needs {check.bound}." if check.bound else ""
            findings.append(
                Finding(
                    level="stop" if check.stops else "warn",
                    message=f"{message} {check.remedy}",
                    listing=check.listing,
                )
            )
        return findings
