"""The results in full, as tidy tables. The summary keeps what matters most of them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from mavuno.evaluate.audit_facts import MOST_AUDIT_ROWS, Audit
from mavuno.evaluate.label_review import DISPUTED
from mavuno.evaluate.summary import FAIRNESS, GROUP_SCORES, VIOLATIONS, TaskResults
from mavuno.runtime.listings import write_listing
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.tables import write_shard
from mavuno.stats.estimate import Estimate

_Line = dict[str, object]
# An empty table still has the columns that a notebook would filter it by.
_FIRST_COLUMNS = {
    "scores": ("task", "rows", "model", "metric", "label"),
    FAIRNESS: ("task", "rows", "grouping", "group", "against", "model", "label", "flags"),
    "swaps": ("task", "rows", "model", "attribute", "group"),
}


def write_tidy(table: pl.DataFrame, folder: Path, name: str) -> None:
    """NAME.csv for a spreadsheet, and NAME.parquet for `Project`."""
    write_csv(table, folder / f"{name}.csv")
    write_shard(table, folder / f"{name}.parquet")


def file_results(tasks: list[TaskResults], folder: Path) -> None:
    """Write every score and comparison, then cut each audit down to the summary's size."""
    audits = [(task, audit) for task in tasks for audit in task.audits]
    tables = {
        "scores": [line for task in tasks for line in _scores(task)],
        FAIRNESS: [line for task, audit in audits for line in _comparisons(task, audit)],
        "swaps": [
            {"task": task.spec.name, "rows": audit.scope, **flat(vars(flips))}
            for task, audit in audits
            for flips in audit.flips
        ],
    }
    for name, lines in tables.items():
        empty = pl.DataFrame(schema=dict.fromkeys(_FIRST_COLUMNS[name], pl.String))
        table = pl.concat(
            [empty, pl.DataFrame(lines, infer_schema_length=None)], how="diagonal_relaxed"
        )
        write_tidy(table, folder, name)
        if name == FAIRNESS:
            write_listing(table, folder, name)
    for name, lines in _by_group(audits).items():
        if lines:
            write_listing(pl.DataFrame(lines, infer_schema_length=None), folder, name)
    for task, audit in audits:
        _shorten(audit, task)


def _by_group(audits: list[tuple[TaskResults, Audit]]) -> dict[str, list[_Line]]:
    tables: dict[str, list[_Line]] = {VIOLATIONS: [], GROUP_SCORES: []}
    for task, audit in audits:
        place = {"task": task.spec.name, "rows": audit.scope}
        tables[VIOLATIONS] += [place | flat(vars(own)) for own in audit.violations]
        tables[GROUP_SCORES] += [
            place | own.model_dump(exclude={"metrics"}) | flat(own.metrics)
            for own in audit.group_scores
        ]
    return tables


def _scores(task: TaskResults) -> Iterator[_Line]:
    """A line for each metric, and for each label's own."""
    for board, scores in ((b, s) for b in task.boards for s in b.models):
        place = {"task": task.spec.name, "rows": board.scope, "model": scores.model}
        facts = {
            "people": board.people,
            "quoted": board is task.boards[0] and scores.model == task.chosen,
        }
        for metric, figure in scores.metrics.items():
            verdict = {"against_trivial": scores.verdicts.get(metric)}
            yield {**place, "metric": metric, **vars(figure), **verdict, **facts}
        for own in scores.classes:
            for metric in ("precision", "recall", "f1", "auc"):
                figure = getattr(own, metric)
                yield {**place, "metric": metric, "label": own.label, **vars(figure), **facts}


def _comparisons(task: TaskResults, audit: Audit) -> Iterator[_Line]:
    groupings = {grouping.name: grouping for grouping in audit.groupings}
    flips = {(own.model, own.attribute, own.group): own.rate.value for own in audit.flips}
    for own in audit.comparisons:
        grouping, fields = groupings[own.grouping], dict(vars(own))
        for name in ("true_positive_rate", "false_positive_rate"):
            fields[name], fields[f"against_{name}"] = fields.pop(f"{name}s") or (None, None)
        fields["flags"] = "; ".join(f"{measure} {side}" for measure, side in own.flags.items())
        swapped = (own.model, grouping.attribute, own.group) if grouping.kind == "mention" else None
        yield {
            "task": task.spec.name,
            "rows": audit.scope,
            **flat(fields),
            "flip_rate": swapped and flips.get(swapped),
            "kind": grouping.kind,
            "depth": grouping.depth,
            "main_label": own.label == task.main_label,
        }


def flat(fields: Mapping[str, object]) -> _Line:
    line: _Line = {}
    for name, value in fields.items():
        if isinstance(value, Estimate):
            line |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
            line[f"{name}_note"] = value.reason
        else:
            line[name] = value
    return line


def _shorten(audit: Audit, task: TaskResults) -> None:
    comparisons, chosen = audit.comparisons, task.chosen
    audit.compared, audit.flagged = len(comparisons), sum(bool(c.flags) for c in comparisons)

    def priority(index: int) -> tuple:
        own = comparisons[index]
        size = min(own.people, own.against_people)
        return not own.flags, not own.leading, own.model != chosen, -size

    wanted = [index for index, own in enumerate(comparisons) if own.leading or own.flags]
    kept = sorted(wanted, key=priority)[:MOST_AUDIT_ROWS]
    drawn = [i for i in wanted if comparisons[i].label == task.main_label]  # figures show them all
    audit.comparisons = [comparisons[index] for index in sorted({*kept, *drawn})]
    audit.violations = sorted(audit.violations, key=lambda v: v.model != chosen)[:MOST_AUDIT_ROWS]
    audit.group_scores = sorted(audit.group_scores, key=lambda s: -s.people)[:MOST_AUDIT_ROWS]


def file_label_errors(
    tasks: list[TaskResults], doubts: list[pl.DataFrame], records: pl.LazyFrame, folder: Path
) -> None:
    """Write label-errors.csv, and list each task's disputed rows for the review."""
    listed = pl.concat([pl.DataFrame(schema=DISPUTED), *doubts])
    texts = records.select("id", text="clean_text").filter(
        pl.col("id").is_in(listed["id"].implode())
    )
    listed = listed.join(texts.collect(), on="id", how="left", maintain_order="left")
    write_csv(listed, folder / "label-errors.csv")
    for number, task in enumerate(tasks, start=1):
        own = listed.filter(task=task.spec.name).drop("task", "text")
        task.disputed = own.height
        if own.height:
            task.label_errors = write_listing(own, folder, f"label-errors-{number}")
