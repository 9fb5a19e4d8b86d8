"""Removes withdrawn records from all that Mavuno keeps, and finds the files it may not edit."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import polars as pl

from mavuno.errors import InputError
from mavuno.io import hub_cache
from mavuno.io.files.headers import find_column
from mavuno.io.files.judge import ReadOptions
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import data_files, stream_posts
from mavuno.io.files.streams import format_of, open_bytes
from mavuno.io.files.tables import joined, sheet_names, stream_rows
from mavuno.io.llm import cache
from mavuno.io.x import pages
from mavuno.io.youtube import pages as youtube_pages
from mavuno.recipe import Recipe
from mavuno.recipe.sources import Source
from mavuno.release.history import History
from mavuno.release.sharing import public_url
from mavuno.release.subjects import Subjects, Withdrawal
from mavuno.runtime.atomic import replacing, sweep
from mavuno.runtime.fingerprints import files_under
from mavuno.runtime.identity import registry
from mavuno.runtime.identity.exported import exports_holding
from mavuno.runtime.identity.marks import Marker, plain_id
from mavuno.runtime.identity.registry import ENTRIES, IS_DISTINCTIVE, IS_SILENT, among
from mavuno.runtime.tables import conform
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import follow, is_withdrawn, read_tombstones, write_tombstones
from mavuno.runtime.workspace import Workspace
from mavuno.votes.assignments import scrub_assignments

T = TypeVar("T")

_DISTINCT_SHARE = 0.5  # a column with fewer distinct values holds answers, and not ids


@dataclass
class Forgotten:
    """What a withdrawal removed, or would remove."""

    records: int
    copies: int  # the same texts elsewhere, and quotes and retweets
    stored_posts: int = 0
    llm_answers: int = 0
    still_held: list[str] = field(default_factory=list)  # yours to edit or delete


def forget(recipe: Recipe, workspace: Workspace, request: Withdrawal, dry_run: bool) -> Forgotten:
    """It needs only the vault. The caller holds the workspace open.

    The tombstones go first and drive every later step, so running it again finishes a killed run.
    """
    vault, tombstones = workspace.vault, read_tombstones(workspace.vault)
    stored, aliases = registry.read_entries(vault), registry.read_aliases(vault)
    known = stored if stored.height else _released(vault)
    names = {name for s in recipe.sources for name in (s.name, s.survey and s.survey.panel) if name}
    subjects = Subjects(vault, known, aliases, sorted(names))
    tombstones.posts |= _named("--post", request.posts, subjects.post)
    for platform, person in _named("--author", request.authors, subjects.author):
        people = tombstones.accounts.setdefault(platform, set()) if platform else tombstones.people
        people.add(person)
    tombstones.people |= _named("--respondent", request.respondents, subjects.respondent)
    entries = follow(vault, tombstones, known, aliases)
    going = entries.filter(entries["id"].is_null() & known["id"].is_not_null(), ~IS_SILENT)
    going = going.unique("key")
    records = going.filter(among("key", tombstones.posts)).height
    forgotten = Forgotten(records, going.height - records)
    if not dry_run:
        write_tombstones(vault, tombstones)
        if stored.height:
            registry.store(vault, "records", entries, ENTRIES)
        forgotten.stored_posts, forgotten.llm_answers = _erase(workspace)
        gone = entries.filter(pl.col("id").is_null())
        forgotten.still_held = list(_still_held(recipe, workspace, gone))
    return forgotten


def _released(vault: Vault) -> pl.DataFrame:
    """All that a vault knows if it has collected nothing since format 1."""
    ledger = vault.ledger().select("id", person="author").collect()
    return conform(ledger.with_columns(key=Marker.of(vault)(ledger["id"])), ENTRIES)


def _named(option: str, values: Sequence[str], find: Callable[[str], set[T]]) -> set[T]:
    named: set[T] = set()
    for place, value in enumerate(values, start=1):
        try:
            if not (found := find(value)):
                raise InputError(
                    "matches nothing collected so far. Check its spelling, and that the source's "
                    "column of ids or authors is recognised"
                )
        except InputError as error:
            raise InputError(f"{option} number {place} {error}. Nothing was forgotten.") from None
        named |= found
    return named


def _erase(workspace: Workspace) -> tuple[int, int]:
    """Returns how many stored posts and LLM answers went."""
    vault, history = workspace.vault, History(workspace.vault)
    for entry in workspace.work.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name not in (".lock", ".gitignore"):
            entry.unlink()
    for folder in vault.root.rglob("*/"):
        sweep(folder)  # half-written files of killed runs
    for part in (vault.part("ledger"), vault.part("manifests")):
        for table in part.rglob("*.parquet"):
            _scrub_table(vault, table)
    scrub_assignments(vault)
    for version in filter(history.forgotten_rows, history.versions()):
        for repo in history.published_to(version):
            hub_cache.delete_copies(repo)
    return pages.scrub(vault) + youtube_pages.scrub(vault), cache.scrub(vault)


def _scrub_table(vault: Vault, file: Path) -> None:
    table = pl.scan_parquet(file, glob=False)
    ids = table.select("id").collect()
    if (gone := ids.filter(is_withdrawn(vault, ids))).height:
        with replacing(file) as aside:
            table.filter(~pl.col("id").is_in(gone["id"].implode())).sink_parquet(aside)


def _still_held(recipe: Recipe, workspace: Workspace, gone: pl.DataFrame) -> Iterator[str]:
    """The sources and other files that hold the withdrawn entries."""
    vault, history, held = workspace.vault, History(workspace.vault), gone.filter("is_present")
    marks = Marker.of(vault).short(pl.Series([source.name for source in recipe.sources]))
    for source, mark in zip(recipe.sources, marks, strict=True):
        if mark in held["source"] and (source.path or source.url):
            with suppress(InputError):  # its file is gone
                places = _source_places(source, workspace, held.filter(source=mark))
                yield from (f"source {place}" for place in places)
    folders = {recipe.votes.batches}
    if recipe.votes.batches.name == "filled":  # `annotate` writes its batches beside that folder
        folders.add(recipe.votes.batches.parent)
    patterns = [*folders, *(file.path for file in recipe.votes.files), recipe.curate.overrides]
    for file in sorted({file for pattern in patterns for file in files_under(pattern)}):
        if _names_withdrawn(vault, file):
            yield f"file {_shown(file, workspace)}"
    for file in exports_holding(workspace, gone["key"]):
        yield f"export {_shown(file, workspace)}"
    for version in history.versions():
        if rows := history.forgotten_rows(version):
            repos = "".join(f", and published to {repo}" for repo in history.published_to(version))
            folder = _shown(workspace.releases / version, workspace)
            yield f"version {version} (rows: {rows:,}), in {folder}{repos}"


def _shown(path: Path, workspace: Workspace) -> Path:
    path, root = path.resolve(), workspace.root.resolve()
    return path.relative_to(root) if path.is_relative_to(root) else path


def _source_places(source: Source, workspace: Workspace, held: pl.DataFrame) -> list[str]:
    """The files that hold these entries, or all of them if an entry is found in none."""
    if source.path is None:
        return [public_url(str(source.url))]
    files, marker = data_files(source.path), Marker.of(workspace.vault)
    if len(files) > 1:
        find = _responses_in if source.survey else _posts_in
        logs = FileLog.of_files(files, source.sheet)
        with suppress(InputError):
            found = [find(log, source, marker, held) for log in logs]
            if pl.select(pl.any_horizontal(found).all()).item():
                files = [log.path for log, own in zip(logs, found, strict=True) if own.any()]
    return [str(_shown(file, workspace)) for file in dict.fromkeys(files)]


def _posts_in(log: FileLog, source: Source, marker: Marker, held: pl.DataFrame) -> pl.Series:
    found = pl.repeat(False, held.height, eager=True)
    for rows in stream_posts(log.path, ReadOptions.of(source), log):
        found |= held["exact"].is_in(marker(rows.cells["text"].fill_null("")).implode())
    return found


def _responses_in(log: FileLog, source: Source, marker: Marker, held: pl.DataFrame) -> pl.Series:
    """A wave holds a respondent even where they wrote nothing, and many give one short answer."""
    assert source.survey
    survey = source.survey
    cells = joined(stream_rows(log.path, log.sheet, survey.declared_columns, source.encoding)).cells
    declared = survey.respondent and find_column(cells.columns, str(survey.respondent))
    ids = [c.name for c in cells if c.n_unique() > _DISTINCT_SHARE * len(c)]
    writers = cells.select(declared or ids).unpivot().select(plain_id(pl.col("value")))
    is_named = among("writer", marker(writers.to_series()))
    is_quoted = among("exact", marker(cells.unpivot()["value"].unique()))
    found = is_named | is_quoted & (IS_DISTINCTIVE | pl.col("writer").is_null())
    return held.select(found.fill_null(False)).to_series()


def _names_withdrawn(vault: Vault, file: Path) -> bool:
    """Whether any word of the file is a withdrawn id. One that cannot be read may hold some."""
    try:
        if format_of(file) in ("json", "delimited"):
            with open_bytes(file) as content:
                texts = [content.read().replace(b"\0", b"").decode(errors="replace")]
        else:
            sheets = sheet_names(file) if format_of(file) == "workbook" else [None]
            tables = (rows.cells for sheet in sheets for rows in stream_rows(file, sheet))
            texts = [cell for table in tables for column in table for cell in column.drop_nulls()]
    except InputError:
        return True
    words = {word for text in texts for word in re.findall(r"[\w./:-]+", text)}
    return bool(is_withdrawn(vault, pl.DataFrame({"id": list(words)}, {"id": pl.String})).any())
