"""The collect stage's summary."""

from datetime import date
from typing import Literal

from mavuno.runtime.handover import Collected
from mavuno.runtime.summary import Facts

QUARANTINE_FILE = "quarantine.csv"
DIFFERENCES_FILE = "score_differences.csv"


class QuarantinedRow(Facts):
    source: str
    file: str
    line: int
    reason: str


class ScoreDifference(Facts):
    source: str
    scale: str
    file: str
    line: int
    supplied: float
    computed: float


class ScaleFacts(Facts):
    name: str  # a subscale is SCALE/SUBSCALE
    items: int
    scored: int  # respondents with a score
    alpha: float | None  # Cronbach's, over those who answered every item
    mean: float | None
    median: float | None
    compared: int = 0  # respondents with both a supplied and a computed score
    differing: int = 0


class SurveyFacts(Facts):
    respondents: int
    consent_asked: bool
    consent_elsewhere: bool = False
    without_consent: int
    minors: int = 0  # left out as under 18
    failed_attention: int
    unanswered: int  # open questions left blank or refused, which make no record
    scales: list[ScaleFacts] = []


class SearchFacts(Facts):
    queries: list[str]
    spent: float | None = None  # US dollars, at most
    budget: float | None = None


class SourceFacts(Facts):
    name: str
    origin: Literal["file", "url", "x", "snscrape", "youtube"]
    kind: Literal["post", "survey", "text"] = "text"
    platforms: list[str] = []
    records: int = 0
    quarantined: int = 0
    withdrawn: int = 0
    first: date | None = None
    last: date | None = None
    cut_short: str | None = None  # why a live collection is not complete
    survey: SurveyFacts | None = None
    search: SearchFacts | None = None


class CollectSummary(Collected):
    records: int = 0
    votes: int = 0
    sources: list[SourceFacts] = []
    differences: int = 0  # the rows of DIFFERENCES_FILE
