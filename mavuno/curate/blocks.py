"""The blocks of the curate stage's sections. The public ones hold counts of large groups alone."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from mavuno.curate.summary import CurateSummary, Duplicate, FilterEffect
from mavuno.runtime.blocks import (
    SMALLEST_PUBLIC_GROUP,
    Bars,
    Block,
    Notice,
    Paragraph,
    RowList,
    Table,
    TaggedText,
)
from mavuno.runtime.listings import DUPLICATES
from mavuno.runtime.validation.report import suite_table

_LONGEST_CHART = 15
_REASONS_FOR_A_STEP = 7
_MEDICAL_SHARE = 0.2
_IN_EVERY_TEXT = ("words", "hapaxes", "word_length_range", "function_words", "punctuation")
_LANGUAGES = {
    "sw": "Swahili",
    "en": "English",
    "ki": "Kikuyu",
    "luo": "Luo",
    "kam": "Kamba",
    "kln": "Kalenjin",
    "luy": "Luhya",
    "dav": "Kidaw'ida",
    "so": "Somali",
    "id": "Indonesian",
    "und": "undetermined",
}


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "–"


def _bars(caption: str, counts: Mapping[str, int], smallest: int = 0) -> Bars:
    shown = [(name, n) for name, n in counts.items() if n >= smallest][:_LONGEST_CHART]
    rest = sum(counts.values()) - sum(count for _, count in shown)
    return Bars(caption, [*shown, ("all others", rest)] if rest else shown)


def _lists(summary: CurateSummary, captions: dict[str, str], folded: bool) -> Iterator[Block]:
    return (RowList(name, what, folded) for name, what in captions.items() if summary.listed[name])


def _sampled(what: str, shown: int, total: int) -> str:
    return f"{what} ({total:,})" if shown >= total else f"{what} ({shown:,} of {total:,})"


def funnel_blocks(summary: CurateSummary) -> Iterator[Block]:
    """For the card. The review page draws a funnel of its own, which runs on to the release."""
    left = summary.collected
    steps = [("collected", left)]
    for step, removed in summary.removed.items():
        left -= removed
        steps.append((f"after {step}", left))
    kept = _share(summary.kept, summary.collected)
    yield Paragraph(f"Curation kept {summary.kept:,} of {summary.collected:,} records ({kept}).")
    yield Bars("Records left after each step", steps)
    removals = [reason for reason in summary.reasons if reason.action == "removed"]
    rows = []
    for step, removed in summary.removed.items():
        named = [reason for reason in removals if reason.step == step][:_REASONS_FOR_A_STEP]
        named = [reason for reason in named if reason.rows >= SMALLEST_PUBLIC_GROUP]
        counts = [(reason.reason, reason.rows) for reason in named]
        counts.append(("other reasons" if named else "all", removed - sum(n for _, n in counts)))
        rows += [(step, why, n, _share(n, summary.collected)) for why, n in counts if n]
    if rows:
        yield Table(["Step", "Reason for removal", "Rows", "Share"], rows)


def validation_blocks(summary: CurateSummary) -> Iterator[Block]:
    yield Paragraph(
        "Great Expectations checked the records as collected (raw), as kept (curated), and any "
        "declared label sets (votes). A check that had no value is never counted as passed."
    )
    for suite in summary.suites:
        yield suite_table(suite, folded=all(check.status != "failed" for check in suite.checks))


def rows_blocks(summary: CurateSummary) -> Iterator[Block]:
    removals = sorted((r for r in summary.reasons if r.action == "removed"), key=lambda r: -r.rows)
    if removals:
        yield _bars("Why rows were removed", {f"{r.step}: {r.reason}": r.rows for r in removals})
    yield from _lists(summary, {"removed": "Removed rows"}, folded=False)
    if flags := [r for r in summary.reasons if r.action == "flagged"]:
        yield Bars("Rows that were flagged and kept", [(flag.reason, flag.rows) for flag in flags])
    if summary.overrides:
        yield Paragraph(f"Rows with a ruling in the overrides file: {summary.overrides:,}.")
    captions = {
        "flagged": "Flagged rows",
        "unmatched-overrides": "Overrides that match no record",
        "unmatched-votes": "Votes that match no record",
    }
    yield from _lists(summary, captions, folded=True)


def duplicates_blocks(summary: CurateSummary) -> Iterator[Block]:
    if not summary.duplicate_groups:
        yield Paragraph("No two texts are exact or near duplicates.")
        return
    yield Paragraph(
        f"Groups of exact or near duplicates: {summary.duplicate_group_count:,}. The copy that "
        "stays is the one already released, else the earliest that is no retweet. Duplicates also "
        "stay when they are survey answers, lie in different official splits or in the test set, "
        "or are near duplicates with different labels. Votes moved to a kept copy: "
        f"{summary.moved_votes:,}."
    )
    rows = [
        (
            f"{number} ({group.size:,} rows)",
            _outcome(duplicate),
            f"{duplicate.similarity:.2f}",
            duplicate.text,
            duplicate.id,
        )
        for number, group in enumerate(summary.duplicate_groups, start=1)
        for duplicate in group.members
    ]
    columns = ["Group", "Outcome", "Similarity", "Text", "Record id"]
    caption = _sampled(
        "The largest groups", len(summary.duplicate_groups), summary.duplicate_group_count
    )
    yield Table(columns, rows, caption, searchable=True, id_column=4, listing=DUPLICATES)


def _outcome(duplicate: Duplicate) -> str:
    return f"{'kept' if duplicate.kept else 'removed'} ({duplicate.source})"


def overlap_blocks(summary: CurateSummary) -> Iterator[Block]:
    if any(overlap.duplicates or overlap.same_author for overlap in summary.overlaps):
        yield Paragraph(
            "How many rows of one part recur in another, counted before duplicates are removed. "
            "A test row with a duplicate in training data makes scores look better than they are."
        )
        columns = [
            "Rows of",
            "Found in",
            "Rows",
            "Same text",
            "Same or near",
            "Share",
            "Same author",
        ]
        rows = [
            (
                o.part,
                o.other,
                o.rows,
                o.same_text,
                o.duplicates,
                _share(o.duplicates, o.rows),
                o.same_author,
            )
            for o in summary.overlaps
        ]
        yield Table(columns, rows)
    elif summary.overlaps:
        yield Paragraph(
            "No text, near duplicate or known author recurs in another source or split."
        )


def languages_blocks(summary: CurateSummary, public: bool) -> Iterator[Block]:
    if not summary.kept:
        return
    smallest = SMALLEST_PUBLIC_GROUP if public else 0
    named = {_LANGUAGES.get(code, code): count for code, count in summary.languages.items()}
    yield _bars("Curated records by language group", summary.language_groups, smallest)
    yield _bars("Curated records by dominant language", named, smallest)
    yield Paragraph("A model names the languages. The Sheng tag comes from a lexicon.")
    if summary.word_samples and not public:
        rows = [(s.group, TaggedText(s.words), s.id) for s in summary.word_samples]
        yield Table(
            ["Group", "Words", "Record id"],
            rows,
            "A sample, word by word",
            searchable=True,
            id_column=2,
        )


def places_blocks(summary: CurateSummary) -> Iterator[Block]:
    if set(summary.countries) - {"unknown"}:
        yield _bars("Kept records by country", summary.countries)
    if summary.counties:
        yield _bars("Kept records by county, where one is known", summary.counties)
    if len(summary.counties) > _LONGEST_CHART:
        yield Table(["County", "Rows"], list(summary.counties.items()), "Every county", folded=True)


def _is_telling(feature: str, share: float) -> bool:
    """Whether a reader of the release learns anything from this feature's count."""
    return share >= _MEDICAL_SHARE if feature == "medical_terms" else feature not in _IN_EVERY_TEXT


def taxonomy_blocks(summary: CurateSummary, public: bool) -> Iterator[Block]:
    if summary.kept and summary.taxonomy:
        rows = [
            (name.replace("_", " "), having, _share(having, summary.kept), total)
            for name, (having, total) in summary.taxonomy.items()
            if not public or _is_telling(name, having / summary.kept)
        ]
        caption = "Code-mixing, Sheng, tribal words, loanwords and other counts"
        yield Table(
            ["Feature", "Records with it", "Share", "Total count"], rows, caption, folded=True
        )
    if summary.flag_agreement:
        columns = [
            "Feature",
            "Rows",
            "Flagged by the source",
            "By the lexicons",
            "By both",
            "Kappa",
        ]
        agreement = [
            (a.category.replace("_", " "), a.rows, a.human, a.ours, a.both, a.kappa)
            for a in summary.flag_agreement
        ]
        yield Table(columns, agreement, "The source's own flags, which win, beside the lexicons'")


def personal_data_blocks(summary: CurateSummary, public: bool) -> Iterator[Block]:
    if not summary.redacted:
        yield Notice("warn", "Redaction is off, so personal data stays in the text.")
        return
    if summary.public_names and not public:
        rows = [(name.title(), authors) for name, authors in summary.public_names.items()]
        caption = "Names that stay because the posts treat them as public. Mask any that is private"
        yield Table(["Name", "Authors"], rows, caption, searchable=True, word_column=0)
    found = [(kind.replace("_", " "), *counts) for kind, counts in summary.personal_data.items()]
    if not found:
        yield Paragraph("Redaction found no personal data in the curated text.")
        return
    yield Table(["Kind", "Records", "Replaced"], found, "Replaced by placeholders in curated text")
    if not public:
        yield from _lists(summary, {"personal-data": "Rows that held personal data"}, folded=True)


def effects_blocks(summary: CurateSummary, public: bool) -> Iterator[Block]:
    effects = [e for e in summary.effects if not public or e.dimension == "language group"]
    if not effects:
        return
    yield Paragraph(
        "The share of each group's rows that a step removed, among the rows that reached it. A "
        "group stands out when its rate is well above the others' and neither chance nor a few "
        "prolific authors explain it."
    )
    for step, of_step in groupby(effects, key=lambda effect: effect.step):
        yield from _step_effects(step, list(of_step), SMALLEST_PUBLIC_GROUP if public else 0)


def _step_effects(step: str, effects: list[FilterEffect], smallest: int) -> Iterator[Block]:
    groups = [(e.dimension, g) for e in effects for g in e.groups if g.rows >= smallest]
    uneven = ", ".join(f"{g.group} (by {by})" for by, g in groups if g.stands_out)
    rows = [
        (by, g.group, g.rows, g.removed, _share(g.removed, g.rows), "stands out" * g.stands_out)
        for by, g in sorted(groups, key=lambda pair: not pair[1].stands_out)
    ]
    if uneven:
        yield Notice("warn", f"{step.capitalize()}: removal falls hardest on {uneven}.")
    if rows:
        columns = ["By", "Group", "Rows", "Removed", "Rate", "Note"]
        caption = step.capitalize() + ("" if uneven else ": no group stands out")
        yield Table(columns, rows, caption, searchable=True, folded=not uneven)


def survey_blocks(summary: CurateSummary) -> Iterator[Block]:
    if not summary.surveyed:
        return
    flags = [reason for reason in summary.reasons if reason.step == "survey"]
    yield Paragraph(
        f"Answers checked: {summary.surveyed:,}. A flag removes a row only when the recipe lists "
        "it under curate.survey.remove, but a possible diagnosis is held back until it is ruled on."
        + ("" if flags else " None was flagged.")
    )
    if flags:
        rows = [(f.reason, f.action, f.rows, _share(f.rows, summary.surveyed)) for f in flags]
        yield Table(["Flag", "Outcome", "Answers", "Share"], rows)


def demographics_blocks(summary: CurateSummary) -> Iterator[Block]:
    for attribute, counts in summary.demographics.items():
        yield _bars(f"People by {attribute.replace('_', ' ')}", counts)


def votes_blocks(summary: CurateSummary) -> Iterator[Block]:
    return (_bars(f"{task}: votes by class", counts) for task, counts in summary.votes.items())
