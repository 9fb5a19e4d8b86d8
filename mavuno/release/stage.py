"""The release stage: draft the files, pass them through the gate, and put them in place."""

import json
import shutil
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from mavuno.recipe.licences import hub_name
from mavuno.release import gate, sharing
from mavuno.release.card import Card
from mavuno.release.card_facts import card_facts
from mavuno.release.diff import Version, compare
from mavuno.release.document_check import refusals_in_documents
from mavuno.release.documents import hub_header, length_findings, write_documents, write_licence
from mavuno.release.draft import (
    Draft,
    count_classes,
    count_splits,
    plan_draft,
    rows_with_splits,
    write_rows,
    write_votes,
)
from mavuno.release.expectations import validate_draft
from mavuno.release.history import History
from mavuno.release.hub_check import check_metadata
from mavuno.release.manifest import Manifest, listed_files
from mavuno.release.prose import read_prose
from mavuno.release.provenance import provenance
from mavuno.release.source_check import check_sources
from mavuno.release.summary import Refusal, ReleaseSummary
from mavuno.release.unmatched import check_unmatched
from mavuno.release.versions import changed_rows, put_in_place, version_findings
from mavuno.runtime.handover import Collected, Evaluated, Labelled
from mavuno.runtime.listings import write_listing
from mavuno.runtime.schemas import DECISIONS
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import write_table
from mavuno.tasks import Task

_REFUSALS_IN_REPORT = 500
_DOCUMENT_FIX = (
    "take it out of the card's prose or the recipe, where a source's `name` defaults to its file's "
    "(the address for removal requests goes in release.contact, and people to credit in "
    "release.authors)"
)


def run(context: Context) -> ReleaseSummary:
    recipe = context.recipe
    summary = ReleaseSummary(version=recipe.version, headline=f"{recipe.version} was refused")
    rows, collected = rows_with_splits(context), context.workspace.summary("collect", Collected)
    summary.sources = sharing.shared_sources(recipe, rows)
    summary.findings = sharing.consent_findings(recipe, collected.lacking_consent)
    summary.findings += sharing.sharing_findings(summary.sources)
    write_table(sharing.withheld_rows(rows, summary.sources), context.out / "decisions", DECISIONS)
    if not summary.stops:
        scratch = context.out / "draft"
        _release(context, summary, scratch)
        shutil.rmtree(scratch)
    if not summary.stops:
        folder = (context.workspace.releases / recipe.version).relative_to(context.workspace.root)
        sizes = ", ".join(f"{rows:,} {split}" for split, rows in summary.splits.items())
        summary.headline = f"{recipe.version}: {sizes}"
        summary.closing_lines = [f"datasets.load_dataset({json.dumps(folder.as_posix())})"]
    return summary


def _release(context: Context, summary: ReleaseSummary, scratch: Path) -> None:
    settings = context.recipe.release
    prose = read_prose(settings.card)
    labelled = context.workspace.summary("label", Labelled)
    tasks = labelled.tasks
    draft = plan_draft(context, scratch, summary.sources, tasks)
    write_rows(context, draft, summary.sources)
    manifest = _number_version(context, draft, _describe(context, draft), summary)
    summary.columns, summary.splits = manifest.columns, manifest.splits
    summary.classes, summary.votes = manifest.classes, manifest.votes
    summary.changes, summary.anonymity = manifest.changes, draft.anonymity
    summary.waivers = {name: waiver.reason for name, waiver in settings.waivers.items()}

    # A gated dataset's card is open to all.
    gated = any(str(key).startswith("extra_gated") for key in prose.header)
    facts = card_facts(context, draft, tasks, 0 if gated else settings.examples)
    manifest = manifest.model_copy(update={"examples": len(facts.examples)})
    card = Card(context.recipe, manifest, prose, summary, labelled, facts)
    header = hub_header(context, card)
    write_licence(context.recipe, draft.folder)
    checks = [*_check_tables(context, draft, tasks, summary), check_metadata(header, draft.folder)]
    summary.checks = [check.result(context.recipe) for check in checks]
    manifest = write_documents(context, draft, card, header)
    summary.findings += length_findings(card, draft.folder)
    refused = refusals_in_documents(context, draft, prose.text)
    documents = gate.GateCheck(
        "personal_data", "Nor does the card or its like.", _DOCUMENT_FIX, refused
    )
    if refused.height:
        summary.checks.append(documents.result(context.recipe))
    _report(context, summary, [*checks, documents])
    if not summary.stops:
        summary.findings += put_in_place(context, draft, manifest)
    if not (prose.lead or prose.sections or prose.limits):  # `init` writes only a title
        message = f"The card has only its computed sections. Describe the data in {settings.card}."
        summary.findings.append(Finding(level="warn", message=message))


def _describe(context: Context, draft: Draft) -> Manifest:
    """Write the votes, and describe the tables as they lie in the files."""
    recipe = context.recipe
    votes, votes_digest = write_votes(context, draft)
    scores = context.workspace.summary("evaluate", Evaluated).scores
    return Manifest(
        name=recipe.name,
        version=recipe.version,
        date=datetime.now(UTC).date().isoformat(),
        license=hub_name(recipe.license),
        columns=draft.columns,
        splits=count_splits(draft),
        classes=count_classes(draft),
        votes=votes,
        votes_digest=votes_digest,
        scores=scores,
        files=listed_files(draft.folder),
        **provenance(recipe),
    )


def _number_version(
    context: Context, draft: Draft, manifest: Manifest, summary: ReleaseSummary
) -> Manifest:
    """Check the version's number, and give the manifest its changes and its first date."""
    history, new = History(context.vault), Version(manifest, draft.index())
    earlier = history.before(manifest.version)
    since = compare(Version.in_vault(history, earlier[-1]), new) if earlier else None
    changed = changed_rows(history, new)
    summary.findings += version_findings(context, changed, since)
    first = [f"First release, with {manifest.rows:,} rows."]
    update: dict[str, object] = {"changes": since.sentences() if since else first}
    if manifest.version in history.versions() and not changed:
        update["date"] = history.manifest(manifest.version).date
    return manifest.model_copy(update=update)


def _check_tables(
    context: Context, draft: Draft, tasks: Sequence[Task], summary: ReleaseSummary
) -> list[gate.GateCheck]:
    validation = validate_draft(context, draft, tasks)
    summary.suite = validation.result
    summary.findings += [finding for finding in summary.suite.findings() if finding.level == "warn"]
    return [
        gate.check_expectations(validation),
        gate.check_personal_data(context, draft),
        check_sources(context, draft, summary.sources, tasks),
        gate.check_splits(draft),
        gate.check_test_labels(draft, tasks),
        gate.check_anonymity(draft),
        gate.check_licences(context.recipe),
        check_unmatched(context),
        gate.check_withdrawals(context, draft),
    ]


def _report(context: Context, summary: ReleaseSummary, checks: Sequence[gate.GateCheck]) -> None:
    refused = pl.concat(
        check.standing(context.recipe).with_columns(check=pl.lit(check.name)) for check in checks
    )
    summary.findings += [
        found for check in checks for found in check.findings(context.recipe, context.out)
    ]
    if refused.height:
        refused = refused.select("check", "place", "problem").unique().sort(pl.all())
        write_csv(refused, context.out / "refused.csv")
        write_listing(refused, context.out, "refused")
        summary.refusals = [Refusal(**row) for row in refused.head(_REFUSALS_IN_REPORT).to_dicts()]
