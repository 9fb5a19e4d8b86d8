"""The curate stage: clean each shard, decide on narrow columns, write, validate and summarise."""

import shutil
from functools import partial
from pathlib import Path

import polars as pl

from mavuno.curate import copies, suites
from mavuno.curate.authors import Authors, distinct_authors, named_authors
from mavuno.curate.batches import first_pass
from mavuno.curate.clean import Cleaner
from mavuno.curate.curation import Curation, Folders
from mavuno.curate.decisions import Decisions
from mavuno.curate.demographics import canonical_spellings, respelt
from mavuno.curate.findings import findings
from mavuno.curate.finish import Finisher
from mavuno.curate.names import CorpusNames, corpus_names
from mavuno.curate.private import find_private_values
from mavuno.curate.rulings import load_overrides
from mavuno.curate.steps import STEPS
from mavuno.curate.summarise import summarise
from mavuno.curate.summary import CurateSummary
from mavuno.curate.votes import move_votes
from mavuno.curate.write import pieces, write_piece
from mavuno.io.files.word_lists import read_lexicons
from mavuno.io.overrides import Overrides
from mavuno.runtime.schemas import VOTES
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan, shards, write_table
from mavuno.runtime.validation.results import SuiteResult
from mavuno.runtime.validation.suite import save, validate
from mavuno.text.lexicons import Lexicons


def run(context: Context) -> CurateSummary:
    recipe, settings = context.recipe, context.recipe.curate
    folders = Folders(context.workspace.folder("collect"), context.out)
    # The maintainer's own files are read first, so that a slip in them costs no waiting.
    overrides, lexicons = load_overrides(context), read_lexicons(settings.lexicons)

    cache = context.cache("curate")
    cache.start_run()

    # A dropped row is on its way out, so it fails no check.
    dropped = pl.col("id").is_in(overrides.rows.filter(action="drop")["id"].to_list())
    check = partial(validate, executor=context.executor, cache=cache)
    raw_checks, screen_checks = suites.raw_suite(recipe), suites.curated_screen(recipe)
    collected = shards(folders.collected / "records")
    with context.executor.meanwhile(
        partial(check, "raw", raw_checks, collected, skip=dropped)
    ) as checked:
        names, finished = _clean(context, folders, overrides, lexicons)
        raw = checked()
    rows = [folder / "rows" for folder in finished]
    decisions = Decisions(rows, overrides.rows, settings.protect_test)
    screen = check("curated", screen_checks, rows, skip=dropped)
    curation = Curation(context, folders, finished, decisions, [raw, screen], names.public)
    for step in STEPS:
        step.run(curation)
    _write(curation)

    final_checks = suites.curated_suite(recipe, decisions.ruled_keep)
    written = shards(folders.out / "records")
    with context.executor.meanwhile(partial(check, "curated", final_checks, written)) as checked:
        summary = summarise(curation, overrides.rows, lexicons, recipe)
        final = checked()
    for validation in (raw, screen, final):
        validation.write_listings(folders.out)
    curated = SuiteResult(name="curated", checks=screen.result.checks + final.result.checks)
    save(raw_checks, raw.result, folders.out / "validation")
    save(screen_checks + final_checks, curated, folders.out / "validation")
    summary.suites = [
        raw.result,
        curated,
        *_check_votes(context, folders, curation.moved_votes.votes),
    ]
    summary.findings = findings(summary)
    shutil.rmtree(folders.scratch)
    cache.drop_unused()
    return summary


def _clean(
    context: Context, folders: Folders, overrides: Overrides, lexicons: Lexicons
) -> tuple[CorpusNames, list[Path]]:
    settings, table = context.recipe.curate, folders.collected / "records"
    cleaned, records = first_pass(context, Cleaner(settings, lexicons), table), scan(table)
    mentions, usage = cleaned.mentions, cleaned.usage
    authors = distinct_authors(records)
    names = corpus_names(mentions, usage, authors, settings.public_name_authors, overrides.masked)
    kept = (*settings.keep_handles, *settings.keep_names)
    finisher = Finisher(
        names=names,
        authors=named_authors(records, authors, usage, context.vault, kept)
        if settings.redact
        else Authors(),
        spellings=canonical_spellings(records),
        overrides=overrides,
        cache=context.cache("curate"),
    )
    work = cleaned.shards
    respelled = records.with_columns(respelt(finisher.spellings))
    private = find_private_values(context, folders, respelled, work, (*kept, *overrides.unmasked))
    return names, context.executor.map(
        finisher, zip(work, private, strict=True), "Masking names", place="threads"
    )


def _write(curation: Curation) -> None:
    """The tables that follow from the decisions."""
    context, folders, decisions = curation.context, curation.folders, curation.decisions
    made = curation.made = decisions.made()
    kept = decisions.still_here(curation.duplicates)
    groups = kept.select("row", duplicate_group=pl.col("row").min().over("group"))
    work = pieces(folders, curation.finished, made, groups)
    context.executor.map(write_piece, work, "Writing", place="threads")

    removed = made.filter(step=copies.STEP, action="removed").join(curation.duplicates, on="row")
    curation.moved_votes = move_votes(
        curation.votes, curation.comparable_votes, removed.select("id", "kept_id"), decisions
    )
    write_table(curation.moved_votes.votes, folders.out / "votes", VOTES, context.shard_rows)


def _check_votes(context: Context, folders: Folders, votes: pl.DataFrame) -> list[SuiteResult]:
    suite = suites.votes_suite(context.recipe)
    if not suite or votes.is_empty():
        return []
    file = folders.scratch / "votes.parquet"
    suites.votes_table(votes, context.recipe).write_parquet(file)
    validation = validate("votes", suite, [file], context.executor, cache=context.cache("curate"))
    validation.write_listings(folders.out)
    save(suite, validation.result, folders.out / "validation")
    return [validation.result]
