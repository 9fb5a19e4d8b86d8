"""The long lists go to spreadsheets in full, and the summary keeps what matters most of them."""

from pathlib import Path

import polars as pl

from mavuno.evaluate.label_review import DISPUTED
from mavuno.evaluate.summary import MOST_AUDIT_ROWS, Audit, Comparison, LabelError, TaskResults
from mavuno.runtime.spreadsheets import write_csv
from mavuno.stats.estimate import Estimate

_MOST_LABEL_ERRORS = 25
_LONGEST_TEXT = 500


def file_comparisons(tasks: list[TaskResults], folder: Path) -> None:
    """Write fairness.csv, then cut each audit down to the summary's size."""
    lines = [
        {"task": task.spec.name, "rows": audit.scope, **_flat(comparison)}
        for task in tasks
        for audit in task.audits
        for comparison in audit.comparisons
    ]
    if lines:
        write_csv(pl.DataFrame(lines, infer_schema_length=None), folder / "fairness.csv")
    for task in tasks:
        for audit in task.audits:
            _shorten(audit, task.chosen)


def _flat(comparison: Comparison) -> dict[str, object]:
    line: dict[str, object] = {}
    for name, value in vars(comparison).items():
        if isinstance(value, Estimate):
            line |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
            line[f"{name}_note"] = value.reason
        elif name == "flags":
            line[name] = "; ".join(f"{measure} {side}" for measure, side in value.items())
        elif name != "leading":
            line[name] = value
    return line


def _shorten(audit: Audit, chosen: str | None) -> None:
    comparisons = audit.comparisons
    audit.compared, audit.flagged = len(comparisons), sum(bool(c.flags) for c in comparisons)

    def priority(index: int) -> tuple:
        own = comparisons[index]
        size = min(own.people, own.against_people)
        return not own.flags, not own.leading, own.model != chosen, -size

    wanted = [index for index, own in enumerate(comparisons) if own.leading or own.flags]
    kept = sorted(sorted(wanted, key=priority)[:MOST_AUDIT_ROWS])
    audit.comparisons = [comparisons[index] for index in kept]
    audit.violations = sorted(audit.violations, key=lambda v: v.model != chosen)[:MOST_AUDIT_ROWS]
    audit.group_scores = sorted(audit.group_scores, key=lambda s: -s.people)[:MOST_AUDIT_ROWS]


def file_label_errors(
    tasks: list[TaskResults], doubts: list[pl.DataFrame], records: pl.LazyFrame, folder: Path
) -> None:
    """Write label-errors.csv, and give each task its most disputed rows."""
    listed = pl.concat([pl.DataFrame(schema=DISPUTED), *doubts])
    texts = records.select("id", text="clean_text").filter(
        pl.col("id").is_in(listed["id"].implode())
    )
    listed = listed.join(texts.collect(), on="id", how="left", maintain_order="left")
    write_csv(listed, folder / "label-errors.csv")
    for task in tasks:
        own = listed.filter(task=task.spec.name).drop("task")
        shown = own.head(_MOST_LABEL_ERRORS).with_columns(
            pl.col("text").fill_null("").str.head(_LONGEST_TEXT)
        )
        task.disputed = own.height
        task.label_errors = [LabelError(**row) for row in shown.to_dicts()]
