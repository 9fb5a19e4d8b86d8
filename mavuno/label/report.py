"""Who labelled what, how far they agree, and how the rows were split."""

from collections.abc import Iterator, Sequence

from mavuno.label.llm_report import llm_blocks, use_table
from mavuno.label.summary import (
    Agreement,
    LabelSummary,
    PickYield,
    SplitReport,
    TaskReport,
)
from mavuno.runtime.blocks import (
    Block,
    Bullets,
    Cell,
    Heading,
    Notice,
    Paragraph,
    RowList,
    Section,
    Table,
    stand_in_notice,
)
from mavuno.stats.estimate import shown
from mavuno.tasks import Task

_KINDS = {"human": "human", "llm": "LLM", "survey": "survey score", "unstated": "unstated"}
_TRUTHS = {
    "human": "Validation and test labels are human only.",
    "survey": "Labels are scores from the respondents' own closed answers.",
    "llm": "No human has labelled this task, so every score is agreement with the LLM.",
    "unstated": "Nobody has stated who made these labels, so every score is agreement with labels "
    "of unstated origin.",
}
_MERGES = {
    "skill": "Votes are weighted by each voter's measured skill.",
    "majority": "Votes count equally.",
}


def sections(summary: LabelSummary, *, public: bool) -> list[Section]:
    if summary.invalid:
        return [] if public else [Section("Labels", [_invalid(summary)])]
    blocks: list[Block] = [stand_in_notice(summary.synthetic)] if summary.synthetic else []
    if any(report.annotator_count > 1 for report in summary.reports):
        rule = (
            "An adjudicator's vote wins, then the humans'; LLMs decide only where no human voted."
        )
        blocks.append(Paragraph(f"{rule} {_MERGES[summary.merge]} Brackets hold 95% intervals."))
    if summary.llms:
        blocks.append(use_table(summary, public))
    for task, report in zip(summary.tasks, summary.reports, strict=True):
        blocks += [Heading(task.name), *_task(task, report, summary.epsilon, public)]
    if summary.notes and not public:
        blocks.append(RowList(summary.notes, "Annotators' notes and LLMs' rationales", folded=True))
    splits = Section("Splits", list(_splits(summary.splits, public)), rests_on_votes=True)
    return [Section("Labels", blocks), splits] if blocks else [splits]


def _invalid(summary: LabelSummary) -> Table:
    return Table(
        ["Task", "Value", "Votes", "Annotators", "First ids", "Nearest"],
        [
            [x.task, x.value, x.count, ", ".join(x.annotators), ", ".join(x.ids), x.advice]
            for x in summary.invalid
        ],
        "Votes that their task does not allow",
    )


def _task(task: Task, report: TaskReport, epsilon: float, public: bool) -> Iterator[Block]:
    if not report.annotators:
        yield Paragraph("No row has been labelled yet.")
        return
    names = {
        a.name: a.public_name if public else a.name for a in report.annotators if a.kind != "llm"
    }
    yield Paragraph(_TRUTHS[task.truth])
    yield from _counts(task, report)
    if report.annotator_count > 1 or task.truth == "llm":
        yield Table(
            ["Voter", "Kind", "Votes", "Abstentions"],
            [
                [a.public_name if public else a.name, _KINDS[a.kind], a.votes, a.abstentions]
                for a in report.annotators
            ],
            f"Voters ({report.annotator_count:,})",
            folded=report.annotator_count > 10,
        )
        settled = ", ".join(f"{method} {count:,}" for method, count in report.methods.items())
        yield Paragraph(f"How labels were settled: {settled or 'none is in a split'}.")
    if report.open_ties:
        yield Paragraph(
            f"{report.open_ties:,} ties are unsettled. {report.test_ties:,} of them would be test "
            f"rows ({report.test_tie_share:.1%} of that split) and are left out, which makes the "
            "test easier. In train, a tie has the likelier of its labels, or none."
        )
    if report.agreement:
        yield from _agreement(task, report.agreement, names, public)
    elif task.truth in ("human", "unstated"):
        who = "humans" if task.truth == "human" else "voters of unstated origin"
        yield Paragraph(f"No row has votes from two {who}, so their agreement is not measured.")
    yield from llm_blocks(task, report, epsilon, public)
    yield from () if public else map(_pick_yield, report.picks)


def _pick_yield(found: PickYield) -> Table:
    parts = ((found.picked, found.picked_rows), (found.control, found.control_rows))
    rows: list[Sequence[Cell]] = [
        (label, *(f"{counts.get(label, 0):,} of {total:,}" for counts, total in parts))
        for label in sorted({*found.picked, *found.control})
    ]
    caption = f"What batch-{found.batch:03d} found with --pick {found.pick}"
    return Table(["Label", "Picked", "Random control"], rows, caption)


def _counts(task: Task, report: TaskReport) -> Iterator[Block]:
    splits = list(report.origins)
    rows: list[Sequence[Cell]] = [
        (f"origin: {shown}", *(report.origins[split].get(kind, 0) for split in splits))
        for kind, shown in _KINDS.items()
        if any(kind in counts for counts in report.origins.values())
    ]
    classes: list[Sequence[Cell]] = [
        (c, *(report.classes[split].get(c, 0) for split in splits)) for c in task.labels
    ]
    if splits:
        yield Table(["Label", *splits], [*classes, *rows], "Labels by split")
    if report.rare_classes:
        yield Notice(
            "warn", f"Too rare to appear in every split: {', '.join(report.rare_classes)}."
        )
    for label, count in report.uncoded.items():
        yield Notice(
            "note", f"{count:,} rows were labelled before {label} existed, and are uncoded for it."
        )
    if task.median is not None:
        yield Paragraph(f"The median is {task.median:.4g}; a score on it counts as {task.ties}.")


def _agreement(
    task: Task, agreements: list[Agreement], names: dict[str, str], public: bool
) -> Iterator[Block]:
    yield Table(
        ["On", "Rows with several votes", "Krippendorff's alpha", "Fleiss' kappa"],
        [
            [a.label or task.name, a.rows, shown(a.alpha), shown(a.fleiss) if a.fleiss else None]
            for a in agreements
        ],
        "Agreement among annotators, before adjudication",
    )
    pairs = [
        (agreement, pair, names.get(pair.first, "another"), names.get(pair.second, "another"))
        for agreement in agreements
        for pair in agreement.pairs
    ]
    measure = "Krippendorff's alpha" if task.type == "continuous" else "Cohen's kappa"
    yield Table(
        ["On", "Pair", "Rows", measure],
        [
            [a.label or task.name, f"{one} and {other}", p.rows, shown(p.beyond_chance)]
            for a, p, one, other in pairs
        ],
        "Agreement by pair",
        folded=len(pairs) > 6,
    )
    for _, pair, one, other in pairs[: 1 if public else None]:
        if pair.confusion:
            rows: list[Sequence[Cell]] = [
                (label, *row) for label, row in zip(task.labels, pair.confusion, strict=True)
            ]
            yield Table(["", *task.labels], rows, f"{one} (rows) against {other}", folded=True)


def _splits(splits: SplitReport, public: bool) -> Iterator[Block]:
    if not public:  # the card counts the released files
        yield Table(["Split", "Rows"], list(splits.rows.items()))
    authors = "failed" if splits.shared_authors else "passed"
    if not splits.rows_with_author:
        authors = "not checked, since the sources name no authors"
    elif splits.rows_with_author < sum(splits.rows.values()):
        authors += f" for the {splits.rows_with_author:,} rows that have one; others not checked"
    facts = [
        f"No author in two splits: {authors}.",
        f"No duplicate in two splits: {'failed' if splits.shared_texts else 'passed'}.",
    ]
    if splits.official:
        facts.append("The sources' official splits are kept.")
    if splits.folds:
        facts.append(
            f"Labelled rows also form {splits.folds} cross-validation folds of whole groups."
        )
    facts += [
        f"{n:,} unlabelled rows are reserved for {split}." for split, n in splits.reserved.items()
    ]
    if splits.oversized_groups:
        sizes = ", ".join(f"{size:,}" for size in splits.oversized_groups)
        facts.append(f"Oversized groups of authors and duplicates, in rows: {sizes}.")
    if splits.attribute_gaps:
        gaps = ", ".join(f"{name} {100 * gap:.1f}" for name, gap in splits.attribute_gaps.items())
        facts.append(f"The largest gap in a group's share, train against test, in points: {gaps}.")
    yield Bullets(facts)
    if splits.withheld:
        yield Table(["Reason", "Rows"], list(splits.withheld.items()), "Rows withheld")
