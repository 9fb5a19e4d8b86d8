"""The collect stage: every source becomes records and votes, and surveys respondents too."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from mavuno.collect.classes import check_classes, no_labels
from mavuno.collect.column_votes import COLLECTED_VOTES, check_task_columns, joined_votes
from mavuno.collect.exports import Export
from mavuno.collect.identity import Identifier
from mavuno.collect.identity.siblings import forgotten_elsewhere
from mavuno.collect.live import live_rows
from mavuno.collect.named_splits import check_named_splits
from mavuno.collect.permissions import Screen, check_further_columns, with_known_splits
from mavuno.collect.posts import described_columns, file_rows, post_batches
from mavuno.collect.source_log import RecordBatch, SourceLog
from mavuno.collect.spill import Spill
from mavuno.collect.summary import (
    DIFFERENCES_FILE,
    QUARANTINE_FILE,
    CollectSummary,
    QuarantinedRow,
)
from mavuno.collect.surveys import finish_survey, one_row_each, read_answers
from mavuno.collect.youtube import youtube_rows
from mavuno.recipe.sources import Source
from mavuno.runtime.listings import write_listing
from mavuno.runtime.progress import track
from mavuno.runtime.schemas import (
    ATTRIBUTE,
    FURTHER,
    HELD_OUT,
    ITEM,
    PRIVATE_VALUES,
    RECORDS,
    RESPONDENTS,
    SCALE,
    TAXONOMY,
    Schema,
    with_prefix,
)
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Facts, Finding
from mavuno.runtime.tables import conform, read_shard, scan, shards, write_table
from mavuno.runtime.withdrawals import is_withdrawn
from mavuno.text.wording import count
from mavuno.votes.files import read_vote_files

_MOST_FINDINGS = 30  # for one source, which may be thousands of files


class _Read(NamedTuple):
    """Where a batch that waits on disk came from."""

    source_log: SourceLog
    export: Export | None
    columns: list[str]


def run(context: Context) -> CollectSummary:
    recipe, out = context.recipe, context.out
    source_logs = [SourceLog.of(source, context.vault.key()) for source in recipe.sources]
    filed_votes = read_vote_files(recipe)
    with TemporaryDirectory(dir=out) as scratch:
        identifier, cast = Identifier(context, Path(scratch)), Spill(Path(scratch))
        read: list[_Read] = []

        def records() -> Iterator[tuple[pl.DataFrame, Source]]:
            for source_log, batch, export in _batches(context, source_logs):
                batch = with_known_splits(batch, source_log)
                cast.add(batch.votes)
                read.append(_Read(source_log, export, batch.records.columns))
                yield batch.records, source_log.source

        context.executor.consume(lambda each: identifier.add(*each), records())
        check_task_columns(recipe.tasks, source_logs)
        check_further_columns(recipe.release.source_columns, source_logs)
        identities = identifier.identify(filed_votes["id"])
        schema, votes = _records_schema(read), Spill(Path(scratch))
        people: list[pl.DataFrame] = []
        batches = _identified(
            context,
            zip(read, identifier.batches.drain(), cast.drain(), strict=True),
            identities,
            people,
        )
        record_count = write_table(
            _numbered(batches, schema, votes), out / "records", schema, context.shard_rows
        )
        votes.add(filed_votes.filter(~is_withdrawn(context.vault, filed_votes.select("id"))))
        vote_count = _write_votes(context, votes.drain(), Path(scratch))
    private = (source_log.private.table(source_log.source.name) for source_log in source_logs)
    write_table(private, out / "private", PRIVATE_VALUES, context.shard_rows)
    respondents = one_row_each(people) if people else pl.DataFrame()
    items = dict.fromkeys(
        with_prefix(respondents.columns, ITEM) + with_prefix(respondents.columns, SCALE), pl.Float64
    )
    write_table(respondents, out / "respondents", RESPONDENTS | items, context.shard_rows)
    check_named_splits(source_logs, scan(out / "records"), context.vault)
    summary = _summary(source_logs, record_count, vote_count, out)
    summary.findings += forgotten_elsewhere(context, out / "records")
    return summary


def _write_votes(context: Context, votes: Iterable[pl.DataFrame], scratch: Path) -> int:
    """Codes such as -1 and stray notes show only among all of a task's votes."""
    tasks, table = context.recipe.tasks, context.out / "votes"
    write_table(votes, scratch / "votes", COLLECTED_VOTES, context.shard_rows)
    codes = no_labels(tasks, scan(scratch / "votes"))
    kept = (
        read_shard(shard).join(codes, on=["task", "value"], how="anti", maintain_order="left")
        for shard in shards(scratch / "votes")
    )
    written = write_table(kept, table, COLLECTED_VOTES, context.shard_rows)
    check_classes(tasks, scan(table), scan(context.out / "records"))
    return written


def _downloads(context: Context) -> Path:
    return context.workspace.work / "downloads"


def _records_schema(read: Sequence[_Read]) -> Schema:
    names = {
        name
        for each in read
        for name in (*each.columns, *described_columns(each.source_log.source))
    }
    attributes: Schema = dict.fromkeys(sorted(with_prefix(names, ATTRIBUTE)), pl.String)
    attributes |= dict.fromkeys(
        sorted({*with_prefix(names, FURTHER), *names & {HELD_OUT}}), pl.String
    )
    return RECORDS | attributes | dict.fromkeys(sorted(with_prefix(names, TAXONOMY)), pl.Int32)


def _batches(
    context: Context, source_logs: Sequence[SourceLog]
) -> Iterator[tuple[SourceLog, RecordBatch, Export | None]]:
    tasks, further = context.recipe.tasks, context.recipe.release.source_columns
    for source_log in source_logs:
        source = source_log.source
        if source.survey:
            export, answers = read_answers(
                source_log, source.survey, tasks, further, _downloads(context)
            )
            yield source_log, RecordBatch(answers, joined_votes([])), export
            continue
        screen = Screen(source_log, further)
        if source.youtube:
            rows = youtube_rows(source.youtube, source_log, context)
        elif source.is_live:
            rows = live_rows(source_log, context)
        else:
            rows = track(
                file_rows(source_log, tasks, _downloads(context), screen.headers),
                f"Reading {source.name}",
            )
        for batch in post_batches(screen.permitted(rows), source_log, tasks):
            yield source_log, batch, None


def _identified(
    context: Context,
    batches: Iterable[tuple[_Read, pl.DataFrame, pl.DataFrame]],
    identities: pl.DataFrame,
    respondents: list[pl.DataFrame],
) -> Iterator[tuple[SourceLog, RecordBatch]]:
    """The batches with their ids and people, less what is withdrawn. Surveys add `respondents`."""
    start = 0
    for (source_log, export, _), records, votes in batches:
        ids, people, was_post = identities.slice(start, records.height)
        start += records.height
        records = records.with_columns(ids, people)
        if export:
            surveyed = finish_survey(
                source_log, export, records, context.recipe.tasks, context.vault
            )
            respondents.append(surveyed.respondents)
            yield source_log, surveyed.batch
            continue
        source_log.facts.withdrawn += ids.null_count()
        # A post keeps the platform's id that a spreadsheet has since ruined.
        restored = pl.when(pl.lit(was_post) & (pl.col("kind") == "post")).then("id")
        source_log.recover_ids(
            records.filter(pl.col("platform_id").is_null(), restored.is_not_null())
        )
        records = records.with_columns(pl.col("platform_id").fill_null(restored))
        places, rows = votes["id"].cast(pl.UInt32), ids.is_not_null().cum_sum() - 1
        votes = votes.with_columns(ids.gather(places), row=rows.gather(places))
        yield source_log, RecordBatch(records.drop_nulls("id"), votes.drop_nulls("id"))


def _numbered(
    batches: Iterable[tuple[SourceLog, RecordBatch]], schema: Schema, votes: Spill
) -> Iterator[pl.DataFrame]:
    """The records as the table holds them. Their votes go to `votes`."""
    row = 0
    for source_log, batch in batches:
        records = conform(batch.records, schema)
        if batch.votes.height:
            votes.add(batch.votes.with_columns(pl.col("row") + row))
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
        listed = pl.DataFrame([row.model_dump() for row in rows])
        write_csv(listed, path)
        write_listing(listed, path.parent, path.stem)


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
    parts = [count(number, noun) for noun, number in counts.items()]
    return CollectSummary(
        headline="{} and {} from {}".format(*parts),
        findings=findings,
        can_buy_more=any(source_log.can_fetch_more for source_log in source_logs),
        records=records,
        lacking_consent=[log.source.name for log in source_logs if log.lacks_consent],
        votes=votes,
        sources=[source_log.facts for source_log in source_logs],
        quarantined=len(quarantined),
        differences=len(differences),
    )
