"""What the app shows of a record: a line in a list, or everything that is known of it."""

from typing import Any

import polars as pl

from mavuno.review.records import Records
from mavuno.runtime.listings import DUPLICATES, listing_path
from mavuno.runtime.schemas import LABELS, SPLITS, VOTES
from mavuno.runtime.tables import among
from mavuno.text.duplicates import similarity

_RAW = ("row", "id", "source", "file", "line", "location", "question", "official_split")
_TAGS = ("language", "sheng", "code_switched", "country", "county")
_MOST_DUPLICATES = 8


def briefs(records: Records, numbers: list[int]) -> list[dict[str, Any]]:
    """These rows in this order, each with its texts, tags, `status` and `decisions`."""
    wanted = pl.Series("row", numbers, pl.UInt32)
    rows = wanted.to_frame()
    for table in (
        records.collected().select(*_RAW, raw="text"),
        records.cleaned().select("row", *_TAGS, text="clean_text"),
        records.table("label", "splits", SPLITS).select("row", "split"),
    ):
        rows = rows.join(
            among(table, wanted).collect(), on="row", how="left", maintain_order="left"
        )
    decided = among(records.decisions(), wanted).collect()
    found = rows.to_dicts()
    for row in found:
        row["decisions"] = decided.filter(row=row["row"]).to_dicts()
        actions = [d["action"] for d in row["decisions"] if d["action"] != "flagged"]
        row["status"] = actions[0] if actions else None
    return found


def duplicates_of(records: Records, row: dict[str, Any]) -> tuple[list[dict[str, Any]], int]:
    """Some of the rows with the same or nearly the same text, or the same id, and how many."""
    others = records.collected().filter(id=row["id"]).select("row").collect()["row"]
    path = listing_path(records.workspace.folder("curate"), DUPLICATES)
    if "curate" in records.stages and path.exists():
        members = pl.scan_parquet(path, glob=False)
        groups = among(members, others).collect()["group"]
        grouped = (
            among(members, groups).collect().sort("kept", descending=True, maintain_order=True)
        )
        others = pl.concat([others, grouped["row"]])
    others = others.filter(others != row["row"]).unique(maintain_order=True)
    if others.is_empty():
        return [], 0
    shown = briefs(records, others.head(_MOST_DUPLICATES).to_list())
    texts = pl.Series([other["text"] for other in shown], dtype=pl.String)
    scores = similarity(pl.Series([row["text"]] * len(shown), dtype=pl.String), texts)
    return [o | {"similarity": float(s)} for o, s in zip(shown, scores, strict=True)], len(others)


def votes_on(records: Records, key: str) -> list[dict[str, Any]]:
    """For each task: its merged `label`, if it has one, and the `votes` that were cast."""
    wanted = pl.Series("id", [key])
    votes = pl.DataFrame(schema=VOTES)
    for stage in ("label", "curate", "collect"):  # a removed row's votes are only in the first
        if votes.is_empty():
            votes = among(records.table(stage, "votes", VOTES), wanted).collect()
    labels = among(records.table("label", "labels", LABELS), wanted).collect()
    merged = dict(labels.select("task", "value").rows())
    return [
        {"task": task, "label": merged.get(task), "votes": votes.filter(task=task).to_dicts()}
        for task in sorted({*votes["task"], *merged})
    ]
