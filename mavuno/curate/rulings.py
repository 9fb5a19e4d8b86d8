"""Finds a dataset's rulings, and extends each to every copy of its text."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from mavuno.errors import CheckFailed, InputError
from mavuno.io.matches import refuse_unclear_ids
from mavuno.io.overrides import Overrides, read_overrides, read_sheet
from mavuno.runtime.identity.citations import has_citations
from mavuno.runtime.identity.marks import Marker
from mavuno.runtime.identity.registry import among, copies_of, read_entries
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.stage import Context
from mavuno.runtime.vault import Vault


def load_overrides(context: Context) -> Overrides:
    """The rulings on today's records. `is_copy` marks those that come from another record's."""
    settings = context.recipe.curate
    path, is_named = settings.overrides, "overrides" in settings.model_fields_set
    if is_named and not path.exists():
        raise InputError(f"curate.overrides: there is no file at {path}. Correct the path.")
    if not is_named and path.name == f"{context.recipe.name}.csv":
        _leave_shared_file(context.vault, path.parent.parent / "overrides.csv", path)
    if not path.exists() and has_citations(context.vault, "rulings"):
        raise CheckFailed(
            f"This dataset has had rulings, and there is no file at {path}, so dropped rows would "
            "come back. Put the file there, or an empty one to do without them."
        )
    overrides = read_overrides(path)
    refuse_unclear_ids(context, "rulings", overrides.rows.select("id"))
    return replace(overrides, rows=_with_copies(context.vault, overrides.rows))


def _leave_shared_file(vault: Vault, shared: Path, own: Path) -> None:
    """Under format 1, all the recipes in a folder read one overrides.csv."""
    if not shared.exists():
        return
    lines = read_sheet(shared).cells().drop("line").drop_nulls("id")
    # An id that only a row's own cell has is kept too, so that the release asks about it.
    names = pl.concat(read_entries(vault, "key", "given")).drop_nulls().implode()
    ours = lines.filter(Marker.of(vault)(lines["id"]).is_in(names))
    if vault.description().first_format == 1 and not own.exists():
        write_csv(ours, own)
    elif (left := ours.join(read_overrides(own).rows, on="id", how="anti")).height:
        raise CheckFailed(
            f"{shared} rules on the id {left['id'][0]}, but several recipes share that folder, so "
            f"this dataset's rulings belong in {own}. Move each line to its dataset's file."
        )


def _with_copies(vault: Vault, rulings: pl.DataFrame) -> pl.DataFrame:
    """Dropping, rewriting and masking reach every copy, unless its own ruling says otherwise."""
    own = rulings.with_columns(is_copy=False)
    dropped = pl.when(pl.col("action") == "drop").then("action")
    covering = rulings.select("id", "line", dropped, "new_text", "mask")
    covering = covering.filter(pl.any_horizontal(pl.exclude("id", "line").is_not_null()))
    if covering.is_empty():
        return own
    covering = covering.with_columns(original=Marker.of(vault)(covering["id"])).drop("id")
    entries = read_entries(vault)
    present = entries.select("key", "id").filter(entries["is_present"]).drop_nulls("id")
    # A copy stays one through its edits, so past wordings count. The join leaves today's records.
    copies = copies_of(entries.filter(among("key", covering["original"])), entries, anyones=True)
    copies = copies.join(present, on="key").join(covering, on="original")
    copies = copies.sort("line", "id").drop("key", "original").with_columns(is_copy=True)
    merged = pl.concat([own, copies], how="diagonal").group_by("id", maintain_order=True)
    # Marking a copy as reviewed does not overrule the drop of its text.
    action = pl.col("action").sort_by(pl.col("action") == "reviewed", maintain_order=True)
    return merged.agg(
        pl.exclude("action", "mask", "is_copy").drop_nulls().first(),
        action.drop_nulls().first(),
        pl.when(pl.col("mask").count() > 0).then(
            pl.col("mask").explode().drop_nulls().unique().implode()
        ),
        pl.col("is_copy").filter(pl.col("action") == "drop").all(),
    ).select(own.columns)
