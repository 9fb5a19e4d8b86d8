"""What a suite found. It holds no cell of the table, bar the keys of a few failing rows."""

from typing import Literal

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
    examples: list[str] = []  # keys of the first failing rows: leave them out of anything public

    @property
    def stops(self) -> bool:
        """A quarantine check that cannot point at rows has no way left to keep bad data out."""
        blind = self.severity == "quarantine" and not self.failing
        return self.status == "failed" and (self.severity == "stop" or blind)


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
            if check.severity == "quarantine" and check.failing:
                outcome += ", for quarantine"
            message = f"{self.name.capitalize()} table, “{check.title}”: {outcome}."
            findings.append(Finding(level="stop" if check.stops else "warn", message=message))
        return findings
