"""What a release holds and what the gate found, for the review report and the card."""

from mavuno.release.summary import Anonymity, ReleaseSummary
from mavuno.runtime.blocks import Block, Bullets, Cell, Heading, Notice, Paragraph, Section, Table
from mavuno.runtime.validation.report import suite_table

_TYPES = {"label": "ClassLabel", "labels": "list of ClassLabel"}
_SHARES = {"text": "redacted text", "ids": "ids only"}


def sections(summary: ReleaseSummary, *, public: bool) -> list[Section]:
    if not summary.splits:
        return []
    if public:
        return [_contents(summary), _sources(summary), _privacy(summary), _gate(summary, public)]
    changes = [Section("Changes", [Bullets(summary.changes)])] if summary.changes else []
    return [_gate(summary, public), _contents(summary), _privacy(summary), *changes]


def _contents(summary: ReleaseSummary) -> Section:
    splits = summary.splits
    blocks: list[Block] = [
        Table(["Split", "Rows"], [*splits.items(), ("all", sum(splits.values()))]),
        Table(
            ["Column", "Type", "Meaning"],
            [[c.name, _TYPES.get(c.type, c.type), c.description] for c in summary.columns],
        ),
    ]
    for task, by_label in summary.classes.items():
        used = [split for split in splits if any(split in counts for counts in by_label.values())]
        rows: list[list[Cell]] = [
            [label, *(n.get(split, 0) for split in used)] for label, n in by_label.items()
        ]
        if used:
            caption = f"Released rows by class of {task}, in index order"
            blocks.append(Table(["Class", *used], rows, caption, folded=True))
    if summary.votes:
        text = f"The votes config holds the {summary.votes:,} single votes behind the labels."
        blocks.append(Paragraph(text))
    return Section("Contents", blocks, rests_on_votes=True)


def _sources(summary: ReleaseSummary) -> Section:
    rows = [
        (source.name, source.released, _SHARES[source.share], source.license or "not stated")
        for source in summary.sources
    ]
    credited: dict[str, list[str]] = {}
    for source in summary.sources:
        if source.credit:
            credited.setdefault(source.credit, []).append(source.name)
    notes = [f"{', '.join(names)}: {credit}" for credit, names in credited.items()]
    notes += [f"{source.name} is from {source.url}" for source in summary.sources if source.url]
    table = Table(["Source", "Rows released", "Shared as", "Licence"], rows)
    return Section("Licences and credit", [table, *([Bullets(notes)] if notes else [])])


def _privacy(summary: ReleaseSummary) -> Section:
    shares = {source.share for source in summary.sources if source.released}
    measures = []
    if "ids" in shares:
        measures.append(
            "Posts shared as ids come with labels alone: no text, author, place or language tag. "
            "A post that its author deletes cannot be fetched again."
        )
    if "text" in shares:
        measures.append(
            "Shared text goes out under opaque ids, without platform ids, exact times or "
            "coordinates. Redaction is automatic and misses some names, and a search engine can "
            "still find a public post by its wording."
        )
    if count := sum(source.without_id for source in summary.sources):
        measures.append(f"Posts withheld because they have no usable id: {count:,}.")
    if summary.votes:
        measures.append("The votes name no person: any annotator appears under a pseudonym.")
    anonymity = _anonymity(summary.anonymity) if summary.anonymity else []
    return Section("Privacy", [Bullets(measures), *anonymity])


def _anonymity(facts: Anonymity) -> list[Block]:
    if facts.people < facts.k:
        return [Paragraph(f"Fewer than {facts.k} people answered, so demographics are left out.")]
    rows = [
        (a.name, a.generalised or "no", a.values_before, a.values_after, a.blanked)
        for a in facts.attributes
    ]
    return [
        Heading("Demographics"),
        Paragraph(
            f"The demographics are {facts.k}-anonymous, counted in people, with a blank counted "
            f"as a value. As given, they singled out {facts.unique_before / facts.people:.0%} of "
            f"the {facts.people:,} people; as released, the smallest group has "
            f"{facts.smallest_group:,}. No answer was dropped to reach that."
        ),
        Table(["Attribute", "Generalised", "Values before", "Values now", "People blanked"], rows),
        Notice(
            "warn",
            "k covers the listed demographics only, not the text or the scores, which can single "
            "a person out. It protects nobody when the raw file is itself public.",
        ),
    ]


def waiver_notices(summary: ReleaseSummary) -> list[Notice]:
    failing = {check.check: check.rows for check in summary.checks}
    return [
        Notice("warn", f"The {name} check is waived ({failing.get(name, 0):,} failing): {reason}")
        for name, reason in summary.waivers.items()
    ]


def _gate(summary: ReleaseSummary, public: bool) -> Section:
    rows = [[c.check.replace("_", " "), c.status, c.detail] for c in summary.checks]
    blocks: list[Block] = [Table(["Check", "Result", "What it asks"], rows)]
    blocks += waiver_notices(summary)
    if summary.refusals and not public:
        refused = [[r.check, r.place, r.problem] for r in summary.refusals]
        caption = "What was refused"
        blocks.append(
            Table(
                ["Check", "Where", "Problem"], refused, caption, searchable=True, listing="refused"
            )
        )
    if summary.suite:
        blocks.append(suite_table(summary.suite, folded=True))
    return Section("Release checks", blocks, rests_on_votes=True)
