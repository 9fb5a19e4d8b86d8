"""What each page of the app shows."""

from functools import partial
from typing import Any
from urllib.parse import urlencode

import polars as pl

from mavuno.review import detail, lists
from mavuno.review.page import templates, verdict_context
from mavuno.review.session import Selection, Session
from mavuno.review.verdict import Verdict, settled_ids
from mavuno.text.places import COUNTIES
from mavuno.text.tags import LANGUAGES

PAGE_ROWS = 30
_REPORT_ROWS = 200
_POSITION = "at"
_YES_OR_NO = ("yes", "no")
_TAG_CHOICES = {
    "language": LANGUAGES,
    "county": (*sorted(COUNTIES), "unknown"),
    "country": ("KE", "TZ", "UG", "unknown"),
    "sheng": _YES_OR_NO,
    "code_switched": _YES_OR_NO,
}


def link(query: dict[str, str], **changes: object) -> str:
    """The address of the rows page, with some of the query changed."""
    changed = query | {_POSITION: None} | changes
    return "rows?" + urlencode({name: value for name, value in changed.items() if value})


def render(session: Session, template: str, context: dict[str, Any]) -> str:
    shared = verdict_context(session.report, session.overrides)
    if session.needs_rerun and shared["verdict"].tone in ("pass", "partial"):
        # The results do not hold these rulings yet, so nothing has passed.
        shared["verdict"] = Verdict("decide", "Rerun to apply your rulings")
    page = templates().get_template(template)
    return page.render(shared | context, live=True, session=session, link=link, view=template)


def report(session: Session) -> dict[str, Any]:
    actions = session.overrides.rows.select("id", "action").drop_nulls()
    return {
        "sample": partial(lists.sample, session.report, most=_REPORT_ROWS),
        "actions": dict(actions.iter_rows()),
    }


def queues(session: Session) -> dict[str, Any]:
    """Each kind of flag, with its rows and how many of them have no ruling."""
    flags = session.report.records.decisions().filter(action="flagged")
    unruled = ~pl.col("id").is_in(settled_ids(session.overrides).implode())
    counted = flags.group_by("reason").agg(total=pl.len(), left=unruled.sum())
    return {"flags": counted.sort("total", "reason", descending=[True, False]).collect().to_dicts()}


def rows(session: Session, query: dict[str, str]) -> dict[str, Any]:
    """A page of the matching rows, and the whole of the one at `at`. A queue shows only that."""
    selection, typed = session.select(query), query.get(_POSITION, "")
    count = len(selection.rows)
    at = max(0, min(int(typed[:12]) if typed.isdecimal() else 0, count - 1))
    size = 1 if query.get("queue") else PAGE_ROWS
    first = at - at % size
    shown = detail.briefs(session.report.records, selection.rows[first : first + size].tolist())
    ruled = session.overrides.rows.filter(pl.col("id").is_in([row["id"] for row in shown]))
    rulings = {ruling.pop("id"): ruling for ruling in ruled.drop("line").iter_rows(named=True)}
    for row in shown:
        row["ruling"] = {name: v for name, v in rulings.get(row["id"], {}).items() if v}
    return {
        "query": query,
        "selection": selection,
        "count": count,
        "at": at,
        "first": first,
        "size": size,
        "rows": shown,
        "row": _whole(session, selection, shown[at - first]) if shown else None,
        "tag_choices": _TAG_CHOICES,
    }


def _whole(session: Session, selection: Selection, row: dict[str, Any]) -> dict[str, Any]:
    records = session.report.records
    duplicates, duplicate_count = detail.duplicates_of(records, row)
    facts: list[dict[str, Any]] = []
    if selection.listed is not None:
        own = records.described(selection.listed.filter(row=row["row"]).head(5))
        facts = own.drop(
            "row", "id", "file", "line", "text", "duplicate_row", strict=False
        ).to_dicts()
    return row | {
        "duplicates": duplicates,
        "duplicate_count": duplicate_count,
        "tasks": detail.votes_on(records, row["id"]),
        "listed": facts,
    }
