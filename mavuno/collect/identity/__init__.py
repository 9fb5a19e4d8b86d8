"""Decides, once a run and against the vault, which record and whose each row is."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl

from mavuno.collect.identity.adoption import (
    as_first_read,
    inherit_withdrawals,
    ledger_entries,
    old_hashes,
    with_old_ids,
)
from mavuno.collect.identity.doubts import Stakes, settle
from mavuno.collect.identity.matching import Matching
from mavuno.collect.identity.people import find_people
from mavuno.collect.identity.rows import marked_rows
from mavuno.collect.spill import Spill
from mavuno.errors import InputError
from mavuno.io.files.ids import first_ids, hashed_ids
from mavuno.io.matches import refuse_unclear_ids
from mavuno.io.overrides import read_overrides
from mavuno.recipe.sources import Source
from mavuno.runtime.identity import registry
from mavuno.runtime.identity.format_1 import was_withdrawn
from mavuno.runtime.identity.marks import WORDING, Marker
from mavuno.runtime.identity.registry import ALIASES, ENTRIES, among
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import conform
from mavuno.runtime.withdrawals import follow, read_tombstones, write_tombstones
from mavuno.votes.assignments import read_assignments

DOUBTS_FILE = "doubts.csv"
_PLACE = ["file", "line", "text"]


def _wordings(marker: Marker, rows: pl.DataFrame) -> pl.DataFrame:
    return marker.wordings(rows["text"])


class Identifier:
    """Takes every batch of a run, and then says who and what each of their rows is."""

    def __init__(self, context: Context, scratch: Path) -> None:
        self.batches = Spill(scratch)
        self._context, self._vault = context, context.vault
        self._marker, self._tombstones = Marker.of(context.vault), read_tombstones(context.vault)
        self._marked: list[pl.DataFrame] = []
        self._old_hashes: list[pl.DataFrame] = []
        self._has_past = not registry.stored_file(context.vault, "records").exists() and bool(
            context.vault.description().first_format == 1 or context.vault.ledger_file()
        )

    def add(self, records: pl.DataFrame, source: Source) -> None:
        self.batches.add(records)
        first = as_first_read(records)
        if self._has_past:
            self._old_hashes.append(old_hashes(first, source.name))
        inherited = was_withdrawn(self._vault, self._tombstones.inherited, first.drop("id"))
        marked = marked_rows(records, source, self._marker)
        self._marked.append(marked.with_columns(was_withdrawn=inherited))

    def identify(self, voted: pl.Series) -> pl.DataFrame:
        """For each row, its `id` (null if it is withdrawn), its `person`, and whether it is the
        post that a platform knows by that id, `was_post`. The vault remembers them."""
        vault, tombstones = self._vault, self._tombstones
        if not sum(batch.height for batch in self._marked):
            return pl.DataFrame(
                schema={"id": pl.String, "person": pl.String, "was_post": pl.Boolean}
            )
        stored, aliases = registry.read_entries(vault), registry.read_aliases(vault)
        matching = self._matching(stored, voted)
        freed = self._settle_doubts(matching, voted) if matching.doubts.height else ()
        binds = self._context.workspace.is_used
        people = find_people(vault, matching, aliases, tombstones.people, binds)
        known = people.entries.filter(~among("key", freed))
        rows = self._with_ids(matching, known["key"], stored.is_empty()).hstack(people.rows)
        if tombstones.inherited:
            inherit_withdrawals(vault, tombstones, rows)
        entries = _remembered(rows, known, matching.renumbered)
        entries = follow(vault, tombstones, entries, people.aliases, partial(_unseen, stored))
        write_tombstones(vault, tombstones)
        if not people.aliases.equals(aliases):
            registry.store(vault, "people", people.aliases, ALIASES)
        if not entries.equals(stored):
            registry.store(vault, "records", entries, ENTRIES)
        # Not only new ones: labels joined to the renumbered file by id would be on other texts.
        refuse_unclear_ids(self._context, "votes", voted.unique().sort().to_frame(), remember=False)
        stays = ~among("key", entries["key"].filter(entries["id"].is_null()))
        return rows.select(
            pl.when(stays).then("id"), "person", was_post=pl.col("post").eq_missing(pl.col("key"))
        )

    def _matching(self, stored: pl.DataFrame, voted: pl.Series) -> Matching:
        rows = self._with_wordings(pl.concat(self._marked).with_row_index("row"), stored)
        self._marked.clear()
        if self._has_past:
            hashes = pl.concat(self._old_hashes)
            rows = with_old_ids(self._vault, rows, hashes, pl.concat(self._ids_in_use(voted)))
            if self._vault.ledger_file():
                entries, moved = ledger_entries(self._vault, rows, hashes["text_hash"])
                return Matching(rows, entries.with_row_index("entry"), renumbered=moved).run()
        return Matching(rows, stored.with_row_index("entry")).run()

    def _with_wordings(self, rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
        """Only a text that the vault has never seen is read again."""
        unseen = rows.select("row", "exact").filter(
            pl.col("exact").is_first_distinct() & ~among("exact", stored["exact"])
        )
        known = stored.select("exact", *WORDING)
        if unseen.height:
            wordings, executor = partial(_wordings, self._marker), self._context.executor
            made = self.batches.read(unseen["row"], ["text"], wordings, executor)
            known = pl.concat([known, unseen.select("exact").hstack(made)])
        places = known.select("exact").with_row_index("place").unique("exact", keep="first")
        places = rows.select("exact").join(places, on="exact", maintain_order="left")
        return rows.hstack(known.drop("exact")[places["place"]])

    def _ids_in_use(self, voted: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Those that the maintainer's files cite, and those that the vault has stored."""
        vault, cited = self._vault, [voted]
        files = [self._context.recipe.curate.overrides]
        if self._has_past and files[0].parent.name == "overrides":  # recipes then shared one file
            files.append(files[0].parent.with_suffix(".csv"))
        with suppress(InputError):  # curate reports it
            cited += [read_overrides(file).rows["id"] for file in files]
        stored = [vault.ledger().select("id").collect()["id"], read_assignments(vault)["id"]]
        return pl.concat(cited), pl.concat(stored)

    def _settle_doubts(self, matching: Matching, voted: pl.Series) -> pl.Series:
        context, (cited, stored) = self._context, self._ids_in_use(voted)
        if self._vault.part("llm").exists():
            stored = matching.entries["id"]
        stakes = Stakes(self._marker(cited), self._marker(stored))
        places = partial(
            self.batches.read, columns=_PLACE, function=pl.DataFrame, executor=context.executor
        )
        questions = context.workspace.work / DOUBTS_FILE
        return settle(matching, stakes, context.recipe.matches, questions, places)

    def _with_ids(self, matching: Matching, taken: pl.Series, is_first_run: bool) -> pl.DataFrame:
        """The rows with `key`, `id` and `is_new`. No id ever passes from one record to another."""
        known = matching.known("key", "id", "post", "platform")
        # A row stays its platform's post when the columns that showed it go.
        platform = pl.when(pl.col("post").is_null()).then(known["platform"])
        rows = matching.rows.with_columns(
            *known.select("key", "id"),
            pl.col("post").fill_null(known["post"]),
            pl.col("platform").fill_null(platform),
        )
        rows = _shared_by_repeats(rows)
        rows = rows.with_columns(is_new=pl.col("key").is_null())
        new = rows["is_new"].arg_true()
        if new.is_empty():
            return rows
        ids = first_ids(rows).gather(new).alias("id")
        keys, own = self._marker(ids), rows.select("given", "post", "source", "panel")[new]
        # Format 1 ruled on, voted on and withdrew a table's own ids, which may since have moved.
        if is_first_run:
            stale = own["source"].is_in(matching.renumbered)
        else:
            stale = was_withdrawn(self._vault, self._tombstones.inherited, ids.to_frame())
        stale &= own["given"].is_not_null() & own["post"].is_null() & own["panel"].is_null()
        clash = (keys.is_in(taken.implode()) | stale).arg_true()
        spare = self._marker(ids.gather(clash) + f"\n{len(taken)}")
        ids.scatter(clash, hashed_ids(spare, pl.zeros(len(spare), pl.UInt32, eager=True)))
        keys.scatter(clash, self._marker(ids.gather(clash)))
        return rows.with_columns(
            rows["id"].clone().scatter(new, ids), rows["key"].clone().scatter(new, keys)
        )


def _shared_by_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """A row that repeats a recognised one, id and all, is that record again."""
    if not rows["key"].has_nulls() or not rows["key"].count():
        return rows
    unit = pl.when(pl.col("claim").is_not_null()).then(pl.struct("claim", "claimant").hash())
    units = rows.select("row", "key", "id", unit=unit)
    new = units.filter(pl.col("key").is_null())
    known = units.filter(pl.col("key").is_not_null(), among("unit", new["unit"])).unique("unit")
    repeats = new.select("row", "unit").join(known, on="unit")
    return rows.with_columns(
        rows[n].clone().scatter(repeats["row"], repeats[n]) for n in ("key", "id")
    )


def _wording_marks(entries: pl.DataFrame) -> pl.Series:
    return entries.select(pl.struct("key", "exact").hash()).to_series()


def _remembered(rows: pl.DataFrame, known: pl.DataFrame, renumbered: list[int]) -> pl.DataFrame:
    """Today's rows, then the records and wordings that the sources no longer hold."""
    today = conform(rows.with_columns(is_present=True), ENTRIES)
    marks = _wording_marks(today)
    if not (first := marks.is_first_distinct()).all():
        today = today.filter(first)
    past = known.filter(~_wording_marks(known).is_in(marks.implode()))
    here = among("key", today["key"])
    in_posts = pl.col("panel").is_null()
    past = past.filter(~here | pl.col("exact").is_not_null()).with_columns(
        pl.when(~here & ~(in_posts & among("source", renumbered))).then("given"), is_present=False
    )
    return pl.concat([today, conform(past, ENTRIES)])


def _unseen(stored: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    return entries.filter(~_wording_marks(entries).is_in(_wording_marks(stored).implode()))
