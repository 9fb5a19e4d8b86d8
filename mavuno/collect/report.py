"""Where the records came from, for the review report and the card."""

from collections.abc import Iterator
from pathlib import Path

from mavuno.collect.summary import (
    DIFFERENCES_FILE,
    QUARANTINE_FILE,
    CollectSummary,
    ScaleFacts,
    SearchFacts,
    SourceFacts,
    SurveyFacts,
)
from mavuno.io.platforms import PLATFORMS
from mavuno.runtime.blocks import Block, Cell, Heading, Notice, Paragraph, RowList, Section, Table

_KINDS = {"post": "posts", "survey": "survey answers", "text": "texts"}


def sections(summary: CollectSummary, *, public: bool) -> list[Section]:
    blocks: list[Block] = [
        Notice("warn", f"The collection of {source.name} was cut short: {source.cut_short}.")
        for source in summary.sources
        if source.cut_short
    ]
    columns = ["Source", "Holds", "Records", "Dates", "Unreadable rows", "Withdrawn"]
    shown = -1 if public else None
    blocks.append(Table(columns[:shown], [_row(s, public)[:shown] for s in summary.sources]))
    for source in summary.sources:
        if source.search:
            blocks.append(_search(source.name, source.search, public))
        if source.survey:
            blocks += [Heading(f"The survey {source.name}"), *_survey(source.survey)]
    if not public:
        blocks += _rows_to_check(summary)
    return [Section("Collection", blocks)]


def _row(source: SourceFacts, public: bool) -> list[Cell]:
    pattern = "%Y-%m" if public else "%Y-%m-%d"
    ends = dict.fromkeys(day.strftime(pattern) for day in (source.first, source.last) if day)
    dates = " to ".join(ends) or None
    platforms = (PLATFORMS[name] for name in source.platforms)
    kind = ", ".join(f"{p.noun} from {p.title}" for p in platforms) or _KINDS[source.kind]
    return [source.name, kind, source.records, dates, source.quarantined, source.withdrawn]


def _search(name: str, search: SearchFacts, public: bool) -> Paragraph:
    text = f"{name} was collected by searching X for: {'; '.join(search.queries)}."
    if search.budget is not None and not public:
        text += f" It has spent at most ${search.spent:,.2f} of its ${search.budget:,.2f}."
    return Paragraph(text)


def _survey(survey: SurveyFacts) -> Iterator[Block]:
    consent = "The export records no consent."
    if survey.consent_elsewhere:
        consent = "The maintainers state that consent was taken outside the export."
    if survey.consent_asked:
        consent = f"Left out for lack of consent: {survey.without_consent:,}."
    if survey.minors:
        consent += f" Left out as under 18: {survey.minors:,}."
    yield Paragraph(
        f"Respondents: {survey.respondents:,}. {consent} Failed an attention check: "
        f"{survey.failed_attention:,}. Open answers left blank or refused: {survey.unanswered:,}."
    )
    if survey.scales:
        columns = ["Scale", "Items", "Scored", "Cronbach's alpha", "Mean", "Median"]
        yield Table([*columns, "Supplied scores that differ"], list(map(_scale, survey.scales)))


def _scale(scale: ScaleFacts) -> list[Cell]:
    differing = f"{scale.differing:,} of {scale.compared:,}" if scale.compared else None
    return [scale.name, scale.items, scale.scored, scale.alpha, scale.mean, scale.median, differing]


def _rows_to_check(summary: CollectSummary) -> Iterator[RowList]:
    if summary.quarantined:
        yield RowList(Path(QUARANTINE_FILE).stem, "Quarantined rows", folded=True)
    if summary.differences:
        yield RowList(Path(DIFFERENCES_FILE).stem, "Supplied scores that differ", folded=True)
