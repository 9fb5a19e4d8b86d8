"""The complete lists behind the curate stage's report and findings."""

import polars as pl

from mavuno.curate.clean import FOUND
from mavuno.curate.curation import Curation
from mavuno.curate.survey import HELD_BACK
from mavuno.runtime.listings import DUPLICATES, write_listing
from mavuno.runtime.schemas import with_prefix
from mavuno.runtime.tables import scan


def write_listings(curation: Curation, unmatched_overrides: pl.DataFrame) -> dict[str, int]:
    """Write each list that has rows, and return the number of rows in every one."""
    decisions, votes = curation.decisions, curation.moved_votes
    decided = scan(curation.folders.out / "decisions")
    told = ("row", "step", "reason", "value")
    stays = decisions.removed_by[curation.duplicates["row"].to_numpy()] == 0
    members = curation.duplicates.select("row", "group", kept=pl.Series(stays, dtype=pl.Boolean))
    leaks = curation.leaks.lazy()
    in_train = (pl.col("split") == "test") & (pl.col("duplicate_split") == "train")
    flags = decided.filter(action="flagged")
    lists = {
        "removed": decided.filter(action="removed").select(*told, "kept_id"),
        "flagged": flags.select(told),
        "held-back": decided.filter(reason=HELD_BACK).select("row", "reason"),
        DUPLICATES: members.lazy().sort("group", "row"),
        "test-in-train": leaks.filter(in_train),
        "validation-overlap": leaks.filter(~in_train),
        "label-conflicts": votes.conflicts.lazy(),
        "personal-data": _redacted(decisions.kept()),
        "unmatched-overrides": unmatched_overrides.lazy().select(typed_id="id", on_line="line"),
        "unmatched-votes": votes.unmatched.to_frame("typed_id").lazy(),
    }
    counts = {}
    for name, rows in lists.items():
        listed = rows.collect(engine="streaming")
        counts[name] = listed.height
        if listed.height:
            write_listing(listed, curation.folders.out, name)
    return counts


def _redacted(kept: pl.LazyFrame) -> pl.LazyFrame:
    """Rows to check redaction on. Handles and links are too plain to need it."""
    found = set(with_prefix(kept.collect_schema(), FOUND)) - {FOUND + "handle", FOUND + "url"}
    kinds = [
        pl.when(pl.col(kind) > 0).then(pl.lit(kind.removeprefix(FOUND).replace("_", " ")))
        for kind in sorted(found)
    ]
    reason = pl.concat_str(kinds, separator=", ", ignore_nulls=True)
    return kept.filter(pl.any_horizontal(pl.col(list(found)) > 0)).select("row", reason=reason)
