"""Removes withdrawn records from all that Mavuno keeps, and finds the files it may not edit."""

import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.posts import ReadOptions, data_files, stream_posts
from mavuno.io.files.streams import format_of, open_bytes
from mavuno.io.files.tables import sheet_names, stream_rows
from mavuno.io.llm import cache
from mavuno.io.x import pages
from mavuno.recipe import Recipe
from mavuno.recipe.sources import Source
from mavuno.release.history import History
from mavuno.release.sharing import public_url
from mavuno.release.subjects import Subjects
from mavuno.runtime.atomic import replacing, sweep
from mavuno.runtime.fingerprints import files_under
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import is_withdrawn, withdraw
from mavuno.runtime.workspace import Workspace
from mavuno.votes.assignments import scrub_assignments


def erase(workspace: Workspace, subjects: Subjects) -> tuple[int, int]:
    """Returns how many stored posts and LLM answers went. The caller holds the workspace open.

    The tombstones go first and drive every later step, so running it again finishes a killed run.
    """
    vault = workspace.vault
    withdraw(vault, **subjects.tombstones)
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
    return pages.scrub(vault), cache.scrub(vault)


def _scrub_table(vault: Vault, file: Path) -> None:
    table = pl.scan_parquet(file, glob=False)
    ids = table.select("id").collect()
    if (gone := ids.filter(is_withdrawn(vault, ids))).height:
        with replacing(file) as aside:
            table.filter(~pl.col("id").is_in(gone["id"].implode())).sink_parquet(aside)


def still_held(recipe: Recipe, workspace: Workspace, sources: Collection[str]) -> Iterator[str]:
    """The files of these sources, the vote files and the versions that hold withdrawn records."""
    vault, history = workspace.vault, History(workspace.vault)
    for source in recipe.sources:
        if source.name in sources and (source.path or source.url):
            yield from (f"source {place}" for place in _source_places(vault, source, workspace))
    folders = {recipe.votes.batches}
    if recipe.votes.batches.name == "filled":  # `annotate` writes its batches beside that folder
        folders.add(recipe.votes.batches.parent)
    patterns = [*folders, *(file.path for file in recipe.votes.files), recipe.curate.overrides]
    for file in sorted({file for pattern in patterns for file in files_under(pattern)}):
        if _names_withdrawn(vault, file):
            yield f"file {_shown(file, workspace)}"
    for version in history.versions():
        if rows := history.forgotten_rows(version):
            repos = "".join(f", and published to {repo}" for repo in history.published_to(version))
            folder = _shown(workspace.releases / version, workspace)
            yield f"version {version} (rows: {rows:,}), in {folder}{repos}"


def _shown(path: Path, workspace: Workspace) -> Path:
    path, root = path.resolve(), workspace.root.resolve()
    return path.relative_to(root) if path.is_relative_to(root) else path


def _source_places(vault: Vault, source: Source, workspace: Workspace) -> list[str]:
    if source.path is None:
        return [public_url(str(source.url))]
    files, reading = data_files(source.path), ReadOptions(source.columns, dates=source.dates)
    if len(files) > 1 and not (source.survey or source.sheet):
        holding = [
            file
            for file in files
            if any(is_withdrawn(vault, rows.cells).any() for rows in stream_posts(file, reading))
        ]
        files = holding or files
    return [str(_shown(file, workspace)) for file in files]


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
