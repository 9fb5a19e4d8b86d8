"""The release stage's summary."""

from typing import Literal

from mavuno.runtime.summary import Facts, Summary
from mavuno.runtime.validation.results import SuiteResult

ColumnType = Literal["string", "bool", "int32", "float64", "label", "labels"]


class Column(Facts):
    """One released column. `label` is a class index, and `labels` a list of them."""

    name: str
    type: ColumnType
    description: str = ""
    labels: list[str] = []
    is_task: bool = False


class SharedSource(Facts):
    name: str
    share: Literal["text", "ids"]
    released: int
    without_id: int = 0  # withheld, since only an id could have been shared
    license: str | None = None
    credit: str | None = None
    url: str | None = None
    synthetic: bool = False


class AttributeLoss(Facts):
    name: str
    generalised: str | None = None  # how, in words
    values_before: int
    values_after: int
    blanked: int  # people whose answer was blanked


class Anonymity(Facts):
    k: int
    people: int
    unique_before: int  # people whom the exact values single out
    smallest_group: int
    attributes: list[AttributeLoss]


class GateResult(Facts):
    check: str
    status: Literal["passed", "failed", "waived", "not checked"]
    detail: str
    rows: int = 0  # how many failed


class Refusal(Facts):
    """Something that the gate refused. Only the review report shows these."""

    check: str
    place: str  # a record's id, or a file and line
    problem: str


class ReleaseSummary(Summary):
    version: str = ""
    columns: list[Column] = []
    splits: dict[str, int] = {}
    classes: dict[str, dict[str, dict[str, int]]] = {}  # task, then label, then split
    votes: int = 0
    sources: list[SharedSource] = []
    anonymity: Anonymity | None = None
    checks: list[GateResult] = []
    suite: SuiteResult | None = None
    waivers: dict[str, str] = {}
    refusals: list[Refusal] = []
    changes: list[str] = []
