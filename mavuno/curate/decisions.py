"""The account of what each step removed or flagged. A row is removed once, with one reason."""

from pathlib import Path

import numpy as np
import polars as pl

from mavuno.runtime.schemas import Schema
from mavuno.runtime.tables import among, conform, scan_files

_DECIDED: Schema = {
    "row": pl.UInt32,
    "step": pl.Categorical,
    "action": pl.Categorical,
    "reason": pl.Categorical,
    "flag": pl.Categorical,
    "kept_row": pl.UInt32,
    "value": pl.String,
    "spared_from": pl.Categorical,  # for a removal that was prevented: its reason
}


class Decisions:
    """Tracks the cleaned rows through the steps. A row's number is its position in `rows`."""

    def __init__(self, rows: list[Path], overrides: pl.DataFrame, protect_test: bool) -> None:
        self.rows = scan_files(rows)
        self.steps: list[str] = []
        # For each row, the step that removed it, counted from 1; 0 while it stays.
        self.removed_by = np.zeros(self.rows.select(pl.len()).collect().item(), np.uint8)
        self.ruled_keep = self._ruled(overrides.filter(action="keep"))
        self.ruled_drop = self._ruled(overrides.filter(action="drop"))
        self.ruled_on = self._ruled(
            overrides.filter(pl.any_horizontal(pl.col("action", "new_text").is_not_null()))
        )
        self.dropped_as_copies = self._ruled(overrides.filter("is_copy", action="drop"))
        self.rewritten = self._ruled(
            overrides.filter(pl.any_horizontal(pl.col("new_text", "mask").is_not_null()))
        )
        self.protected = self.where(pl.lit(protect_test) & (pl.col("official_split") == "test"))
        self._made = [pl.DataFrame(schema=_DECIDED)]

    def _ruled(self, overrides: pl.DataFrame) -> pl.Series:
        ids = overrides["id"]
        return self.where(pl.col("id").is_in(ids.implode()) if len(ids) else pl.lit(False))

    def where(self, condition: pl.Expr) -> pl.Series:
        """The numbers of the rows that meet a condition, removed or not."""
        return self.rows.filter(condition).select("row").collect().to_series()

    def remaining(self, *columns: str | pl.Expr) -> pl.DataFrame:
        """`row` and these narrow columns, for the rows that no step has removed."""
        return self.kept().select("row", *columns).collect(engine="streaming")

    def kept(self, rows: pl.LazyFrame | None = None) -> pl.LazyFrame:
        """The rows that no step has removed, of the cleaned table or of another with `row`."""
        table = self.rows if rows is None else rows
        if not self.removed_by.any():
            return table
        stays = pl.Series(self.removed_by == 0)
        lookup = pl.col("row").map_batches(stays.gather, pl.Boolean, is_elementwise=True)
        return table.filter(lookup)

    def unknown_ids(self, ids: pl.Series) -> pl.Series:
        """Those of the ids that no collected record has."""
        ids = ids.unique(maintain_order=True)
        return ids.filter(~ids.is_in(self._ids_among(self.rows, ids).implode()))

    def kept_ids(self, ids: pl.Series) -> pl.Series:
        return self._ids_among(self.kept(), ids)

    @staticmethod
    def _ids_among(rows: pl.LazyFrame, ids: pl.Series) -> pl.Series:
        if ids.is_empty():
            return ids
        return among(rows.select("id"), ids.alias("id")).collect().to_series()

    def remove(self, step: str, found: pl.DataFrame, spare: bool = True) -> None:
        """Remove rows, given as `row`, `reason` and perhaps `kept_row` or the deciding `value`.

        A row that is overruled, or in an official test set, is flagged instead.
        """
        if step not in self.steps:
            self.steps.append(step)
        found = self.still_here(found).unique("row", keep="first", maintain_order=True)
        spared = {"an override": self.ruled_keep, "the test set's protection": self.protected}
        for why, rows in spared.items() if spare else ():
            is_spared = pl.col("row").is_in(rows.implode())
            reason = pl.col("reason").cast(pl.String) + f" (kept by {why})"
            self.flag(step, found.filter(is_spared).with_columns(reason, spared_from="reason"))
            found = found.filter(~is_spared)
        self.removed_by[found["row"].to_numpy()] = self.steps.index(step) + 1
        self._record(step, "removed", found)

    def flag(self, step: str, found: pl.DataFrame) -> None:
        self._record(step, "flagged", self.still_here(found))

    def still_here(self, found: pl.DataFrame) -> pl.DataFrame:
        return found.filter(self.removed_by[found["row"].to_numpy()] == 0)

    def _record(self, step: str, action: str, found: pl.DataFrame) -> None:
        labelled = found.with_columns(step=pl.lit(step), action=pl.lit(action))
        self._made.append(conform(labelled, _DECIDED))

    def made(self) -> pl.DataFrame:
        """Every decision in row order, with `kept_id`. A removed row's flags are left out."""
        made = pl.concat(self._made)
        stays = pl.Series(self.removed_by[made["row"].to_numpy()] == 0)
        made = made.filter(stays | (made["action"] == "removed")).sort("row", maintain_order=True)
        leaders = among(self.rows, made["kept_row"].alias("row"))
        ids = leaders.select(kept_row="row", kept_id="id").collect(engine="streaming")
        return made.join(ids, on="kept_row", how="left", maintain_order="left")


def because(rows: pl.Series | pl.DataFrame, reason: str) -> pl.DataFrame:
    """Rows with one reason, as `remove` and `flag` take them."""
    frame = rows.to_frame("row") if isinstance(rows, pl.Series) else rows
    return frame.with_columns(reason=pl.lit(reason))
