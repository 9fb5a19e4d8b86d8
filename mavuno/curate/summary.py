"""The curate stage's summary. Its complete lists of rows are in listings.py."""

from mavuno.runtime.handover import Curated
from mavuno.runtime.summary import Facts


class Reason(Facts):
    step: str
    action: str  # removed or flagged
    reason: str
    rows: int
    spared_from: str | None = None  # for a removal that was prevented: its reason


class Duplicate(Facts):
    id: str
    text: str
    source: str
    kept: bool
    similarity: float  # to the group's first row


class DuplicateGroup(Facts):
    size: int
    members: list[Duplicate]


class Overlap(Facts):
    """The rows of one part (a source, or its official split) that recur in another."""

    part: str
    other: str
    rows: int
    same_text: int
    duplicates: int  # exact and near
    same_author: int | None  # None where no author is known


class WordSample(Facts):
    id: str
    group: str
    words: list[tuple[str, str]]


class GroupRate(Facts):
    group: str
    rows: int  # that reached the step
    removed: int
    judged: bool  # false for a group that the filter is meant to remove
    stands_out: bool


class FilterEffect(Facts):
    step: str
    dimension: str
    groups: list[GroupRate]


class FlagAgreement(Facts):
    """A source's human taxonomy flags beside the ones that the lexicons give."""

    category: str
    rows: int
    human: int
    ours: int
    both: int
    kappa: float | None


class CurateSummary(Curated):
    collected: int = 0
    kept: int = 0
    reasons: list[Reason] = []
    listed: dict[str, int] = {}  # the number of rows in each of its listings
    surveyed: int = 0  # survey answers that were checked for quality
    duplicate_groups: list[DuplicateGroup] = []  # the largest
    duplicate_group_count: int = 0
    overlaps: list[Overlap] = []
    votes: dict[str, dict[str, int]] = {}  # on kept rows, by task and class
    barred_votes: int = 0  # on a repeat of an id that stays in another official split
    moved_votes: int = 0
    languages: dict[str, int] = {}  # this and the next four count kept rows
    language_groups: dict[str, int] = {}
    countries: dict[str, int] = {}
    counties: dict[str, int] = {}
    taxonomy: dict[str, tuple[int, int]] = {}  # rows that have the feature, and its total
    word_samples: list[WordSample] = []
    flag_agreement: list[FlagAgreement] = []
    redacted: bool = True
    personal_data: dict[str, tuple[int, int]] = {}  # by kind: kept rows that had it, and its total
    public_names: dict[str, int] = {}  # that stay because so many authors write them
    demographics: dict[str, dict[str, int]] = {}  # people by attribute and value
    effects: list[FilterEffect] = []
    overrides: int = 0
