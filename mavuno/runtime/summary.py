"""What every stage's summary holds."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Facts(BaseModel):
    """A typed part of a summary."""

    model_config = ConfigDict(ser_json_inf_nan="constants")


class Finding(Facts):
    """Something the maintainer should know. `stop` ends the run once the report is written."""

    level: Literal["stop", "warn", "note"]
    message: str


class Summary(Facts):
    headline: str = ""  # the one line that the command prints for the stage
    findings: list[Finding] = []
    closing_lines: list[str] = []  # printed last, unwrapped, when the user named this stage
    can_buy_more: bool = False  # naming the stage then runs it again, even when it is cached
