"""Turns a finished curation into its summary."""

import numpy as np
import polars as pl

from mavuno.curate import counts, samples
from mavuno.curate.clean import FOUND
from mavuno.curate.curation import Curation
from mavuno.curate.effects import filter_effects
from mavuno.curate.listings import write_listings
from mavuno.curate.summary import CurateSummary
from mavuno.recipe import Recipe
from mavuno.runtime.schemas import TAXONOMY
from mavuno.text.lexicons import Lexicons


def summarise(
    curation: Curation,
    overrides: pl.DataFrame,
    lexicons: Lexicons,
    recipe: Recipe,
) -> CurateSummary:
    decisions = curation.decisions
    kept, *removed = np.bincount(decisions.removed_by, minlength=len(decisions.steps) + 1).tolist()
    unmatched = overrides.filter(
        pl.col("id").is_in(decisions.unknown_ids(overrides["id"]).implode())
    )
    summary = CurateSummary(
        collected=len(decisions.removed_by),
        kept=kept,
        removed=dict(zip(decisions.steps, removed, strict=True)),
        reasons=counts.reasons(curation.made, decisions.steps),
        listed=write_listings(curation, unmatched),
        surveyed=curation.surveyed,
        effects=filter_effects(decisions),
        overrides=overrides.height - len(unmatched),
        redacted=recipe.curate.redact,
        public_names=curation.public_names if recipe.curate.redact else {},
        votes=counts.votes_by_class(curation.moved_votes.comparable, recipe.tasks),
    )
    _add_duplicates(summary, curation)
    _add_contents(summary, decisions.kept(), lexicons)
    steps = ", ".join(f"{step} {rows:,}" for step, rows in summary.removed.items() if rows)
    summary.headline = f"{kept:,} of {summary.collected:,} records kept"
    summary.headline += f"; removed: {steps}" if steps else ""
    return summary


def _add_duplicates(summary: CurateSummary, curation: Curation) -> None:
    decisions, votes = curation.decisions, curation.moved_votes
    if curation.duplicates.height:
        summary.duplicate_groups = samples.duplicate_groups(
            decisions.rows, curation.duplicates, decisions.removed_by == 0
        )
    summary.duplicate_group_count = curation.duplicates["group"].n_unique()
    summary.overlaps = curation.overlaps
    summary.moved_votes = votes.moved
    summary.barred_votes = curation.collected_votes.height - curation.votes.height


def _add_contents(summary: CurateSummary, kept: pl.LazyFrame, lexicons: Lexicons) -> None:
    summary.languages = counts.value_counts(kept, pl.col("language"))
    summary.language_groups = counts.value_counts(kept, pl.col("language_group"))
    summary.countries = counts.value_counts(kept, pl.col("country").fill_null("unknown"))
    summary.counties = counts.value_counts(kept, pl.col("county"))
    summary.taxonomy = counts.totals(kept, TAXONOMY)
    summary.flag_agreement = counts.flag_agreement(kept)
    summary.demographics = counts.people_by_attribute(kept)
    summary.word_samples = samples.word_samples(kept, lexicons)
    if summary.redacted:
        found = counts.totals(kept, FOUND)
        summary.personal_data = {kind: total for kind, total in found.items() if total[0]}
