"""What the maintainer should hear of a curation, drawn from its summary."""

from collections.abc import Iterator

from mavuno.curate import copies, survey
from mavuno.curate.summary import CurateSummary, FilterEffect
from mavuno.runtime.summary import Finding

_LARGE_SHARE = 0.5
_GROUPS_NAMED = 3
_TO_DECIDE = {
    "held-back": "Answers that may disclose a stigmatised diagnosis, held back until ruled on",
    "test-in-train": "Test rows that are also in train",
    "validation-overlap": "Rows that validation shares with train or test",
    "label-conflicts": "Kept rows whose copies were labelled differently",
}


def findings(summary: CurateSummary) -> list[Finding]:
    if summary.collected and not summary.kept:
        most = max((r for r in summary.reasons if r.action == "removed"), key=lambda r: r.rows)
        message = (
            f"No record is left. The commonest reason ({most.step}): {most.reason}. "
            "Check the sources' columns and the recipe's curate section."
        )
        return [Finding(level="stop", message=message)]
    failed = [finding for suite in summary.suites for finding in suite.findings()]
    warnings = [Finding(level="warn", message=message) for message in _warnings(summary)]
    return (
        failed
        + list(_decisions(summary))
        + warnings
        + [Finding(level="note", message=note) for note in _notes(summary)]
    )


def _decisions(summary: CurateSummary) -> Iterator[Finding]:
    for listing, what in _TO_DECIDE.items():
        if count := summary.listed[listing]:
            message = f"{what}: {count:,}."
            yield Finding(level="warn", message=message, needs_decision=True, listing=listing)
    for message in _uneven([effect for effect in summary.effects if effect.step != copies.STEP]):
        yield Finding(level="warn", message=message, needs_decision=True)


def _rows(summary: CurateSummary, reason: str) -> int:
    return sum(r.rows for r in summary.reasons if reason in (r.reason, r.spared_from))


def _warnings(summary: CurateSummary) -> Iterator[str]:
    if not summary.redacted:
        yield "Redaction is off, so personal data stays in the text."
    for step, removed in summary.removed.items():
        if removed > _LARGE_SHARE * summary.collected:
            yield f"The step “{step}” removed {removed / summary.collected:.0%} of the records."
    counted = {
        "Rows removed for repeating an id, though their text differs": _rows(
            summary, copies.OTHER_TEXT
        ),
        "Votes left out because their row repeats the id of another text or official split": (
            summary.barred_votes
        ),
        "Overrides whose id matches no record": summary.listed["unmatched-overrides"],
        "Voted ids that match no record": summary.listed["unmatched-votes"],
    }
    yield from (f"{what}: {count:,}." for what, count in counted.items() if count)


def _uneven(effects: list[FilterEffect]) -> Iterator[str]:
    for effect in effects:
        uneven = [group for group in effect.groups if group.stands_out]
        rest = [group for group in effect.groups if group.judged and not group.stands_out]
        if uneven:
            rate = sum(group.removed for group in rest) / sum(group.rows for group in rest)
            named = [f"{g.group} {g.removed / g.rows:.0%}" for g in uneven[:_GROUPS_NAMED]]
            yield (
                f"The step “{effect.step}” removes unevenly by {effect.dimension}: "
                f"{', '.join(named)}, against {rate:.0%} in the other groups."
            )


def _notes(summary: CurateSummary) -> Iterator[str]:
    # A removed copy's text still stays, so nobody loses a voice to this step.
    yield from _uneven([effect for effect in summary.effects if effect.step == copies.STEP])
    if public := len(summary.public_names):
        yield f"Names left unmasked because the posts treat them as public: {public:,}."
    flags = [r for r in summary.reasons if r.action == "flagged"]
    if quality := sum(r.rows for r in flags if r.step == survey.STEP):
        yield f"Survey quality flags, which removed nothing: {quality:,}."
    if spared := sum(r.rows for r in flags if r.spared_from):
        yield f"Removals prevented by an override or the test set's protection: {spared:,}."
