"""The curate stage: clean each shard, decide on narrow columns, write, validate and summarise."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.curate import copies, filters, suites
from mavuno.curate.clean import Cleaner
from mavuno.curate.decisions import Decisions
from mavuno.curate.demographics import canonical_spellings
from mavuno.curate.overrides import read_overrides
from mavuno.curate.summary import Curation, summarise
from mavuno.curate.survey import review_surveys
from mavuno.curate.twins import find_twins, overlaps
from mavuno.curate.votes import move_votes, own_votes
from mavuno.curate.write import pieces, write_piece
from mavuno.files.word_lists import read_lexicons
from mavuno.runtime.schemas import VOTES
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan, shards, write_table
from mavuno.summaries.curate import CurateSummary
from mavuno.summaries.validation import SuiteResult
from mavuno.text.lexicons import Lexicons
from mavuno.validation.suite import Validation, save, validate
from mavuno.votes.values import canonical_votes


@dataclass(frozen=True)
class _Folders:
    collected: Path
    out: Path

    @property
    def scratch(self) -> Path:
        return self.out / "scratch"

    @property
    def rows(self) -> Path:
        return self.scratch / "rows"

    @property
    def signatures(self) -> Path:
        return self.scratch / "signatures"


def run(context: Context) -> CurateSummary:
    recipe, settings = context.recipe, context.recipe.curate
    folders = _Folders(context.workspace.folder("collect"), context.out)
    # The maintainer's own files are read first, so that a slip in them costs no waiting.
    overrides, lexicons = read_overrides(settings), read_lexicons(settings.lexicons)

    raw_checks, screen_checks = suites.raw_suite(recipe), suites.curated_screen(recipe)
    raw = validate("raw", raw_checks, shards(folders.collected / "records"), context.executor)
    _clean(context, folders, overrides, lexicons)
    screen = validate("curated", screen_checks, shards(folders.rows), context.executor)

    decisions = Decisions(folders.rows, overrides, settings.protect_test)
    decisions.remove("validation", _quarantined(raw, screen))
    filters.apply_filters(decisions, settings)
    curation = _settle_twins(context, folders, decisions)

    final_checks = suites.curated_suite(recipe, decisions.ruled_keep)
    final = validate("curated", final_checks, shards(folders.out / "records"), context.executor)
    curated = SuiteResult(name="curated", checks=screen.result.checks + final.result.checks)
    save(raw_checks, raw.result, folders.out / "validation")
    save(screen_checks + final_checks, curated, folders.out / "validation")
    results = [raw.result, curated, *_check_votes(context, folders, curation.votes.votes)]

    summary = summarise(curation, results, overrides, lexicons, recipe)
    shutil.rmtree(folders.scratch)
    return summary


def _clean(
    context: Context, folders: _Folders, overrides: pl.DataFrame, lexicons: Lexicons
) -> None:
    records = folders.collected / "records"
    cleaner = Cleaner(
        settings=context.recipe.curate,
        vault=context.vault,
        lexicons=lexicons,
        spellings=canonical_spellings(scan(records)),
        overrides=overrides,
        rows=folders.rows,
        signatures=folders.signatures,
    )
    context.executor.map(cleaner, shards(records), "Cleaning")


def _quarantined(*validations: Validation) -> pl.DataFrame:
    failing = pl.concat(validation.quarantined for validation in validations)
    return failing.select(row="position", reason="fails “" + pl.col("check") + "”")


def _settle_twins(context: Context, folders: _Folders, decisions: Decisions) -> Curation:
    """The steps that compare rows with each other, and the tables that result."""
    recipe, settings = context.recipe, context.recipe.curate.duplicates
    twins = find_twins(decisions, folders.signatures, settings.threshold)
    overlap = overlaps(decisions, twins)
    copies.remove_repeated_ids(decisions)
    collected = scan(folders.collected / "votes").collect()
    votes = own_votes(collected, decisions, recipe)
    surveyed = review_surveys(decisions, recipe, _respondents(context, folders), twins)
    twins = decisions.still_here(twins).filter(pl.len().over("group") > 1)
    comparable = canonical_votes(votes, recipe.tasks)
    labels = comparable.filter(pl.col("kind") != "llm")  # unstated ones may be human
    copies.remove_copies(decisions, twins, labels, context.vault.ledger(), settings)
    kept_twins = decisions.still_here(twins)
    copies.flag_kept_twins(decisions, kept_twins)

    made = decisions.made()
    groups = kept_twins.select("row", duplicate_group=pl.col("row").min().over("group"))
    work = pieces(folders.rows, made, groups, folders.out)
    context.executor.map(write_piece, work, "Writing")

    removed_copies = made.filter(step=copies.STEP, action="removed").join(twins, on="row")
    moved = move_votes(votes, comparable, removed_copies.select("id", "kept_id"), decisions)
    write_table(moved.votes, folders.out / "votes", VOTES, context.shard_rows)
    return Curation(
        decisions, made, twins, overlap, moved, collected.height - votes.height, surveyed
    )


def _check_votes(context: Context, folders: _Folders, votes: pl.DataFrame) -> list[SuiteResult]:
    suite = suites.votes_suite(context.recipe)
    if not suite or votes.is_empty():
        return []
    file = folders.scratch / "votes.parquet"
    suites.votes_table(votes, context.recipe).write_parquet(file)
    result = validate("votes", suite, [file], context.executor).result
    save(suite, result, folders.out / "validation")
    return [result]


def _respondents(context: Context, folders: _Folders) -> pl.LazyFrame:
    people = scan(folders.collected / "respondents")
    authors = people.select("author").collect().to_series()
    return people.with_columns(author=context.vault.pseudonyms("author", authors))
