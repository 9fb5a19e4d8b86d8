"""What every stage's summary holds."""

from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, ConfigDict

FINDING_PREFIX = "finding:"


class Facts(BaseModel):
    """A typed part of a summary."""

    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="constants")


class Finding(Facts):
    """Something the maintainer should know. `stop` ends the run once the report is written."""

    level: Literal["stop", "warn", "note"]
    message: str
    # A warning that keeps the verdict from "Passed", until it goes or is marked as reviewed.
    needs_decision: bool = False
    listing: str | None = None  # the rows that it is about: see runtime/listings.py

    @property
    def key(self) -> str:
        """Its id in the overrides file. Once its figures change, it needs a new decision."""
        return FINDING_PREFIX + sha256(self.message.encode()).hexdigest()[:12]


class Summary(Facts):
    headline: str = ""  # the one line that the command prints for the stage
    findings: list[Finding] = []
    closing_lines: list[str] = []  # printed last, unwrapped, when the user named this stage
    can_buy_more: bool = False  # naming the stage then runs it again, even when it is cached

    @property
    def stops(self) -> list[str]:
        """The messages of the findings that end the run."""
        return [finding.message for finding in self.findings if finding.level == "stop"]
