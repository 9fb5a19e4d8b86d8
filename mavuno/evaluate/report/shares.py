"""Who says what: the tables of shares and means."""

from collections.abc import Iterator, Sequence

from mavuno.evaluate.audit_facts import GROUP_DIGITS
from mavuno.evaluate.report.words import percent
from mavuno.evaluate.summary import OVERALL, SHARE_LIST, EvaluateSummary, Share, ShareMethod
from mavuno.runtime.blocks import Block, Cell, Paragraph, Table
from mavuno.stats.estimate import shown
from mavuno.text.wording import count, listed, plural

_EVERY_GROUP = " Every group is in shares.csv, in the evaluate folder."
METHODS: dict[ShareMethod, str] = {
    "as labelled": "from the labelled rows",
    "human sample": "from the rows that humans coded at random",
    "LLM, corrected": "from an LLM's labels, corrected by a random sample that humans coded",
    "model, corrected": "from a model's labels, corrected by a random sample that humans coded",
    "LLM, uncorrected": "from an LLM's labels, with its errors uncorrected for want of a random "
    "sample of 30 rows that humans coded",
}


def share_blocks(summary: EvaluateSummary, public: bool) -> Iterator[Block]:
    if not summary.shares:
        return
    yield Paragraph(
        "Brackets hold 95% intervals, which allow for a survey's weights, strata and clusters, "
        "and for one person's several rows. They are not corrected for the number of groups. "
        f"Groups of under {count(summary.min_group, summary.unit)} are left out, and so is the "
        "next smallest where subtraction would give them away."
        + (" Groups' sizes are rounded to tens." if public else _EVERY_GROUP)
    )
    tables: dict[tuple[str, str], list[Share]] = {}
    for share in summary.shares:
        name = "Mean scores" if share.label is None else f"Shares of {share.task}"
        tables.setdefault((name, share.population), []).append(share)
    for (name, population), shares in tables.items():
        weighted = ", weighted" * shares[0].weighted
        methods = listed(dict.fromkeys(METHODS[share.method] for share in shares))
        yield _table(shares, f"{name} in {population}{weighted}, {methods}", public, summary.unit)


def share_cell(share: Share, public: bool) -> str:
    if share.label is None:
        return share.estimate.reason or shown(share.estimate, GROUP_DIGITS + (not public))
    return percent(share.estimate, 0 if public else 1)


def _table(shares: list[Share], caption: str, public: bool, unit: str) -> Table:
    """A row for each group, and a column for each class or scale."""
    columns = list(dict.fromkeys(share.label or share.task for share in shares))
    groups: dict[tuple[str, str], dict[str, Share]] = {}
    for share in shares:
        groups.setdefault((share.by, share.group), {})[share.label or share.task] = share
    rows: list[Sequence[Cell]] = []
    for (by, group), own in groups.items():
        people = max(share.people for share in own.values())
        cells = (share_cell(own[name], public) if name in own else None for name in columns)
        rows.append([by.replace("_", " "), group, people, *cells])
        if by == OVERALL and any(share.uncorrected is not None for share in own.values()):
            raw = (_uncorrected(own.get(name)) for name in columns)
            rows.append([by, "before correction", people, *raw])
    headers = ["By", "Group", plural(2, unit).capitalize(), *columns]
    return Table(headers, rows, caption, searchable=len(rows) > 20, listing=SHARE_LIST)


def _uncorrected(share: Share | None) -> Cell:
    if share is None or share.uncorrected is None:
        return None
    return share.uncorrected if share.label is None else f"{share.uncorrected:.0%}"
