"""The curation steps in order. Each removes or flags rows, and may have a report section."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from mavuno.curate import blocks, copies, filters
from mavuno.curate.curation import Curation
from mavuno.curate.duplicates import duplicate_rows, overlaps
from mavuno.curate.leaks import find_leaks
from mavuno.curate.summary import CurateSummary
from mavuno.curate.survey import review_surveys
from mavuno.runtime.blocks import Block
from mavuno.runtime.tables import scan


@dataclass(frozen=True)
class Step:
    title: str
    run: Callable[[Curation], None]
    report: Callable[[CurateSummary], Iterator[Block]] | None = None


def _quarantine(curation: Curation) -> None:
    found = [pl.DataFrame(schema={"row": pl.UInt32, "value": pl.String, "reason": pl.String})]
    for validation in curation.validations:
        found += [
            rows.select("row", "value", reason=pl.lit(f"fails “{check.title}”"))
            for check, rows in validation.failures()
            if check.severity == "quarantine"
        ]
    curation.decisions.remove("validation", pl.concat(found))


def _filter(curation: Curation) -> None:
    settings, records = curation.context.recipe.curate, curation.folders.collected / "records"
    filters.apply_filters(curation.decisions, settings)
    filters.apply_keywords(curation.decisions, settings.keywords, records)


def _group_duplicates(curation: Curation) -> None:
    threshold = curation.context.recipe.curate.duplicates.threshold
    decisions, cache = curation.decisions, curation.context.cache("curate")
    curation.duplicates = duplicate_rows(decisions, curation.finished, threshold, cache)
    curation.overlaps = overlaps(decisions, curation.duplicates)
    curation.leaks = find_leaks(decisions.rows, curation.duplicates)


def _remove_repeated_ids(curation: Curation) -> None:
    ledger = curation.context.vault.ledger()
    curation.other_texts = copies.remove_repeated_ids(curation.decisions, ledger)


def _review_surveys(curation: Curation) -> None:
    context = curation.context
    people = scan(curation.folders.collected / "respondents")
    people = people.with_columns(author="person").drop("person")
    curation.surveyed = review_surveys(
        curation.decisions, context.recipe, people, curation.duplicates
    )


def _remove_copies(curation: Curation) -> None:
    context, decisions = curation.context, curation.decisions
    duplicates = decisions.still_here(curation.duplicates).filter(pl.len().over("group") > 1)
    labels = curation.comparable_votes.filter(pl.col("kind") != "llm")  # unstated may be human
    settings = context.recipe.curate.duplicates
    copies.remove_copies(decisions, duplicates, labels, context.vault.ledger(), settings)
    copies.flag_kept_duplicates(decisions, decisions.still_here(duplicates))
    curation.duplicates = duplicates


STEPS = (
    Step("Validation", _quarantine, blocks.validation_blocks),
    Step("Places", _filter, blocks.places_blocks),
    Step("Overlap", _group_duplicates, blocks.overlap_blocks),
    Step("Repeated ids", _remove_repeated_ids),
    Step("Survey quality", _review_surveys, blocks.survey_blocks),
    Step("Duplicates", _remove_copies, blocks.duplicates_blocks),
)
