"""The collect stage: every source becomes records and votes, and surveys respondents too."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from mavuno.collect.column_votes import COLLECTED_VOTES, check_task_columns
from mavuno.collect.live import live_rows
from mavuno.collect.posts import described_columns, file_rows, post_batches
from mavuno.collect.renames import check_renames
from mavuno.collect.source_log import RecordBatch, SourceLog
from mavuno.collect.spill import Spill
from mavuno.collect.summary import (
    DIFFERENCES_FILE,
    QUARANTINE_FILE,
    CollectSummary,
    QuarantinedRow,
)
from mavuno.collect.surveys import Surveyed, one_row_each, read_survey
from mavuno.collect.youtube import youtube_rows
from mavuno.io.files.ids import IdPlanner
from mavuno.runtime.progress import track
from mavuno.runtime.schemas import (
    ATTRIBUTE,
    ITEM,
    RECORDS,
    RESPONDENTS,
    TAXONOMY,
    Schema,
    with_prefix,
)
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Facts, Finding
from mavuno.runtime.tables import conform, write_table
from mavuno.runtime.withdrawals import is_withdrawn
from mavuno.votes.files import read_vote_files

_MOST_ROWS_SHOWN = 200
_MOST_FINDINGS = 30  # for one source, which may be thousands of files


def run(context: Context) -> CollectSummary:
    recipe, out = context.recipe, context.out
    source_logs = [SourceLog.of(source) for source in recipe.sources]
    filed_votes = read_vote_files(recipe)
    surveys = {
        i.source.name: read_survey(i, survey, recipe.tasks, context.vault, _downloads(context))
        for i in source_logs
        if (survey := i.source.survey)
    }
    schema = _records_schema(source_logs, list(surveys.values()))
    with TemporaryDirectory(dir=out) as scratch:
        column_votes = Spill(Path(scratch))
        batches = _batches(context, source_logs, surveys, Path(scratch))
        forgotten = [filed_votes["id"].filter(is_withdrawn(context.vault, filed_votes[["id"]]))]
        records = _kept_records(context, batches, schema, column_votes, forgotten)
        count = write_table(records, out / "records", schema, context.shard_rows)
        check_task_columns(recipe.tasks, source_logs)
        check_renames(source_logs, context.vault)
        filed_votes = filed_votes.filter(~pl.col("id").is_in(pl.concat(forgotten).implode()))
        votes = chain(column_votes.drain(), [filed_votes])
        vote_count = write_table(votes, out / "votes", COLLECTED_VOTES, context.shard_rows)
    people = [surveyed.respondents for surveyed in surveys.values()]
    respondents = one_row_each(people) if people else pl.DataFrame()
    items = dict.fromkeys(with_prefix(respondents.columns, ITEM), pl.Float64)
    write_table(respondents, out / "respondents", RESPONDENTS | items, context.shard_rows)
    return _summary(source_logs, count, vote_count, out)


def _downloads(context: Context) -> Path:
    return context.workspace.work / "downloads"


def _records_schema(source_logs: Sequence[SourceLog], surveys: Sequence[Surveyed]) -> Schema:
    names = [name for source_log in source_logs for name in described_columns(source_log.source)]
    names += [name for surveyed in surveys for name in surveyed.batch.records.columns]
    attributes: Schema = dict.fromkeys(sorted(with_prefix(names, ATTRIBUTE)), pl.String)
    return RECORDS | attributes | dict.fromkeys(sorted(with_prefix(names, TAXONOMY)), pl.Int32)


def _batches(
    context: Context, source_logs: Sequence[SourceLog], surveys: dict[str, Surveyed], scratch: Path
) -> Iterator[tuple[SourceLog, RecordBatch]]:
    planner, tasks = IdPlanner(), context.recipe.tasks
    for source_log in source_logs:
        source = source_log.source
        if source.survey:
            yield source_log, surveys[source.name].batch
            continue
        if source.youtube:
            rows = youtube_rows(source.youtube, source_log, context)
        elif source.is_live:
            rows = live_rows(source_log, context)
        else:
            rows = track(
                file_rows(source_log, tasks, _downloads(context)), f"Reading {source.name}"
            )
        for batch in post_batches(rows, source_log, tasks, planner, scratch):
            yield source_log, batch


def _kept_records(
    context: Context,
    batches: Iterator[tuple[SourceLog, RecordBatch]],
    schema: Schema,
    votes: Spill,
    forgotten: list[pl.Series],
) -> Iterator[pl.DataFrame]:
    """Numbered records. Their votes go to `votes`, and withdrawn ones' ids to `forgotten`."""
    row = 0
    for source_log, batch in batches:
        records, cast = conform(batch.records, schema), batch.votes
        gone = is_withdrawn(context.vault, records)
        if gone.any():
            source_log.facts.withdrawn += int(gone.sum())
            cast = cast.join(records.filter(gone), on="id", how="anti", maintain_order="left")
            forgotten.append(records["id"].filter(gone))
            records = records.filter(~gone)
        if cast.height:
            votes.add(cast)
        source_log.count(records)
        yield records.with_columns(
            row=pl.int_range(row, row + records.height, dtype=pl.UInt32),
            source=pl.lit(source_log.source.name),
        )
        row += records.height


def _findings(source_log: SourceLog) -> list[Finding]:
    messages = [message for log in source_log.logs for message in log.messages()]
    if len(messages) > _MOST_FINDINGS:
        more = len(messages) - _MOST_FINDINGS
        messages[_MOST_FINDINGS:] = [
            f"{source_log.source.name}: {more:,} more warnings like these."
        ]
    if not source_log.facts.records and not source_log.facts.cut_short:
        messages.append(f"{source_log.source.name} gave no records.")
    return [*(Finding(level="warn", message=message) for message in messages), *source_log.findings]


def _write_rows(rows: Sequence[Facts], path: Path) -> None:
    if rows:
        write_csv(pl.DataFrame([row.model_dump() for row in rows]), path)


def _summary(
    source_logs: Sequence[SourceLog], records: int, votes: int, out: Path
) -> CollectSummary:
    quarantined = []
    for source_log in source_logs:
        broken = [
            QuarantinedRow(source=source_log.source.name, file=log.place, line=line, reason=reason)
            for log in source_log.logs
            for line, reason in log.broken
        ]
        source_log.facts.quarantined = len(broken)
        quarantined += broken
    differences = [
        difference for source_log in source_logs for difference in source_log.differences
    ]
    _write_rows(quarantined, out / QUARANTINE_FILE)
    _write_rows(differences, out / DIFFERENCES_FILE)
    findings = [finding for source_log in source_logs for finding in _findings(source_log)]
    if not records:
        causes = [
            f"{i.source.name}: {i.facts.cut_short}." for i in source_logs if i.facts.cut_short
        ]
        message = " ".join(["The sources hold no records.", *causes])
        findings.append(Finding(level="stop", message=message))
    counts = {"record": records, "vote": votes, "source": len(source_logs)}
    parts = [f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items()]
    return CollectSummary(
        headline="{} and {} from {}".format(*parts),
        findings=findings,
        can_buy_more=any(source_log.can_fetch_more for source_log in source_logs),
        records=records,
        votes=votes,
        sources_with_withdrawals=[log.source.name for log in source_logs if log.facts.withdrawn],
        sources=[source_log.facts for source_log in source_logs],
        quarantined=quarantined[:_MOST_ROWS_SHOWN],
        differences=differences[:_MOST_ROWS_SHOWN],
    )
