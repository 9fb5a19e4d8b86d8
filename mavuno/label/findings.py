"""What the maintainer is told about votes and splits."""

from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

import polars as pl

from mavuno.errors import did_you_mean
from mavuno.label.summary import InvalidVotes, LabelSummary, TaskReport
from mavuno.recipe import Recipe
from mavuno.recipe.label import LabelSettings
from mavuno.runtime.summary import Finding
from mavuno.tasks import Task
from mavuno.text.cells import folded
from mavuno.text.redaction import redact_column

_MOST_VALUES = 50
_MOST_IN_A_MESSAGE = 5
_MOST_IDS = 20
_LONGEST_VALUE = 40
_TYPO_RATIO = 10  # a class this much rarer than one spelt almost alike is likely a slip


def invalid_votes(invalid: pl.DataFrame, tasks: Mapping[str, Task]) -> list[InvalidVotes]:
    """The commonest values that their task does not allow."""
    grouped = invalid.group_by("task", "value").agg(
        count=pl.len(),
        annotators=pl.col("annotator").unique().sort().head(_MOST_IN_A_MESSAGE),
        ids=pl.col("id").unique().sort().head(_MOST_IDS),
    )
    top = grouped.sort("count", "task", "value", descending=[True, False, False]).head(_MOST_VALUES)
    if top.is_empty():
        return []
    # A shifted column puts a whole post where its label should be.
    shown = top.with_columns(value=redact_column(top["value"])["text"].str.head(_LONGEST_VALUE))
    return [
        InvalidVotes(**row, advice=_advice(row["value"], tasks[row["task"]]))
        for row in shown.to_dicts()
    ]


def _advice(value: str, task: Task) -> str:
    if task.type == "continuous":
        bounds = (
            " from {:g} to {:g}".format(*task.range)
            if task.range and task.range_binds_people
            else ""
        )
        return f"A vote is a number{bounds}, such as 0.5."
    meant = {folded(a): label for a, label in task.aliases.items() if label}
    meant |= {folded(label): label for label in task.labels}
    close = get_close_matches(folded(value), meant, n=1)
    return did_you_mean(meant[close[0]] if close else value, task.labels)


def about_invalid(mistakes: list[InvalidVotes]) -> list[Finding]:
    messages = [
        f"{each.task}: {each.value!r} is not valid, in {each.count:,} of the votes by "
        f"{', '.join(each.annotators)} (ids {', '.join(each.ids[:_MOST_IN_A_MESSAGE])}). "
        + each.advice
        for each in mistakes[:_MOST_IN_A_MESSAGE]
    ]
    more = "The review report lists more. " if len(mistakes) > _MOST_IN_A_MESSAGE else ""
    messages.append(
        f"{more}Correct the votes, or add each value to its task's `labels` or `aliases` "
        "(an alias of null means no vote)."
    )
    return [Finding(level="stop", message=message) for message in messages]


def about_labels(summary: LabelSummary, recipe: Recipe, votes: pl.DataFrame) -> list[Finding]:
    messages, endpoints = [], [llm.name for llm in summary.llms]
    for task, report in zip(summary.tasks, summary.reports, strict=True):
        messages += [f"{task.name}: {message}" for message in _about_task(report, endpoints)]
        if not recipe.tasks[task.name].labels:
            messages += [f"{task.name}: {message}" for message in _likely_typos(report)]
    voters = votes["annotator"].unique().sort().to_list()
    messages += [
        f"The adjudicator {name!r} has cast no vote. {did_you_mean(name, voters)}"
        for name in recipe.label.adjudicators
        if get_close_matches(name.lower(), map(str.lower, voters))[:1] not in ([], [name.lower()])
    ]
    return [Finding(level="warn", message=message) for message in messages]


def _about_task(report: TaskReport, endpoints: list[str]) -> Iterator[str]:
    if not report.annotators:
        yield "nobody has voted yet. `mavuno annotate RECIPE` writes a batch for annotators."
    if report.open_ties:
        yield (
            f"open ties ({report.open_ties:,}) stay out of validation and test until settled: "
            "run `mavuno annotate RECIPE --pick disagreements`."
        )
    if report.rare_classes:
        yield (
            "too rare to appear in every split: "
            f"{', '.join(report.rare_classes)}. Label more rows, or merge classes with `aliases`."
        )
    if report.uncoded:
        counted = ", ".join(f"{label} ({rows:,} rows)" for label, rows in report.uncoded.items())
        yield (
            f"some rows were labelled before a label existed, and are uncoded for it: {counted}. "
            "`mavuno annotate RECIPE --pick uncoded` assigns them again."
        )
    for voter in report.annotators:
        if voter.abstentions and voter.kind == "llm" and voter.name not in endpoints:
            yield (
                f"{voter.abstentions:,} of {voter.name}'s {voter.abstentions + voter.votes:,} "
                "answers are not valid, and count as abstentions."
            )


def _likely_typos(report: TaskReport) -> Iterator[str]:
    totals: Counter[str] = sum(map(Counter, report.classes.values()), Counter())
    for label, count in sorted(totals.items()):
        common = [other for other, total in totals.items() if total >= _TYPO_RATIO * count]
        if close := get_close_matches(label, common, n=1, cutoff=0.8):
            yield (
                f"{label!r} ({count:,} rows) looks like a slip for {close[0]!r}. Add it to "
                "`aliases`, or list the task's `labels`."
            )


def about_batches(
    assigned: pl.DataFrame, votes: pl.DataFrame, rows: pl.DataFrame, recipe: Recipe
) -> list[Finding]:
    """A row that nobody fills in stays out of later batches, so it must not be forgotten."""
    asked = assigned.filter(pl.col("task").is_in(list(recipe.tasks))).join(rows, "id", "semi")
    voted = votes.filter(pl.col("kind") != "llm").join(asked, ["id", "task"], "semi")
    waiting = asked.join(voted, ["id", "task"], "anti")
    if waiting.is_empty():
        return []
    batches = ", ".join(f"batch-{number:03d}" for number in waiting["batch"].unique().sort())
    message = (
        f"{waiting['id'].n_unique():,} rows of {batches} still await a vote. To pass a workbook to "
        "someone else, change the name in its `annotator` column. To have the rows assigned again, "
        "delete the batch's folder."
    )
    return [Finding(level="note", message=message)]


def about_splits(summary: LabelSummary, settings: LabelSettings) -> list[Finding]:
    splits, findings = summary.splits, []
    if splits.shared_authors or splits.shared_texts:
        message = (
            f"{splits.shared_authors:,} authors and {splits.shared_texts:,} texts are in two "
            "splits. This is a fault in Mavuno: please report it."
        )
        findings.append(Finding(level="stop", message=message))
    if splits.oversized_groups and summary.tasks:
        sizes = ", ".join(f"{size:,}" for size in splits.oversized_groups)
        message = (
            f"Authors and duplicates join groups of {sizes} rows. A group stays in one split, "
            "so the splits may be uneven."
        )
        findings.append(Finding(level="warn", message=message))
    if "train" in splits.rows and "test" not in splits.rows and settings.test:
        message = "The test split is empty."
        if "unlabelled" in splits.rows:
            message += " `mavuno annotate RECIPE` writes a random batch for it."
        findings.append(Finding(level="warn", message=message))
    if withheld := splits.rows.get("withheld"):
        message = f"{withheld:,} rows are withheld, so that no author or duplicate crosses splits."
        findings.append(Finding(level="note", message=message))
    return findings
