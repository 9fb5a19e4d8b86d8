"""Reads the recipe's vote files and the filled batches into the votes table."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.files.headers import first_column
from mavuno.files.rows import Rows
from mavuno.files.tables import read_rows, sheet_names
from mavuno.recipe import Recipe
from mavuno.recipe.votes import VoteFile
from mavuno.runtime.fingerprints import files_under
from mavuno.runtime.schemas import VOTES
from mavuno.runtime.tables import conform
from mavuno.votes import label_studio, workbook
from mavuno.votes.tables import ID_HEADERS, LABEL_HEADERS, VoteTable, known_headers

_NOT_VOTES = ("~$*", "*.md", "*.xml", "desktop.ini", "Thumbs.db")  # ~$ marks Excel's lock files


def read_vote_files(recipe: Recipe) -> pl.DataFrame:
    """Every vote that is not a column of a source, with its value as typed."""
    tasks = list(recipe.tasks)
    frames = [pl.DataFrame(schema=VOTES)]
    for index, settings in enumerate(recipe.votes.files):
        paths = _files(settings.path)
        if not paths:
            raise InputError(f"votes.files[{index}]: there is no file at {settings.path}.")
        frames += [votes for file in paths for votes in _read(*file, settings, tasks)]
    batch = VoteFile(path=recipe.votes.batches, by="human")
    filled = [votes for file in _files(batch.path) for votes in _read(*file, batch, tasks)]
    if filled:  # a batch may be dropped in twice, or exported again with more rows done
        frames.append(pl.concat(filled).unique(maintain_order=True))
    # Amina and AMINA are one voter, under the spelling that came first.
    person = pl.col("annotator").str.normalize("NFKC").str.to_lowercase()
    return pl.concat(frames).with_columns(pl.col("annotator").first().over(person))


def _files(pattern: Path) -> list[tuple[Path, str]]:
    """Each file with its title: its name or, as in amina/votes.csv, its folder's."""
    paths = [path for path in files_under(pattern) if not any(map(path.match, _NOT_VOTES))]
    names = Counter(path.name for path in paths)
    return [
        (
            path,
            path.parent.name if names[path.name] > 1 else Path(path.name.removesuffix(".gz")).stem,
        )
        for path in paths
    ]


def _read(path: Path, title: str, settings: VoteFile, tasks: list[str]) -> Iterator[pl.DataFrame]:
    if not tasks:
        raise InputError(f"{path} holds votes, but the recipe has no `tasks`. Declare one.")
    if label_studio.is_export(path):
        yield conform(label_studio.read_export(path, settings, tasks), VOTES)
        return
    sheets = _sheets(path, settings, tasks)
    for sheet, rows in sheets.items():
        named = sheet if sheet and len(sheets) > 1 else title
        place = f"{path}, sheet {sheet!r}" if sheet else str(path)
        yield conform(VoteTable(rows, place, named, settings, tasks).votes(), VOTES)


def _sheets(path: Path, settings: VoteFile, tasks: list[str]) -> dict[str | None, Rows]:
    """The file's tables of votes. Notes and empty sheets beside them are passed over."""
    known, names = known_headers(settings, tasks), sheet_names(path)
    if len(names) < 2 and not settings.sheets:
        return {None: read_rows(path, None, known)}
    if chosen := settings.sheets or workbook.vote_sheets(path, names):
        return {name: read_rows(path, name, known) for name in chosen}
    telling = [*ID_HEADERS, *LABEL_HEADERS, *filter(None, [settings.columns.id])]
    found: dict[str | None, Rows] = {}
    for name in names:
        try:
            rows = read_rows(path, name, known)
        except InputError as error:
            if str(error).endswith("holds no table."):
                continue
            raise
        if first_column(rows.cells.columns, telling):
            found[name] = rows
    if not found:
        raise InputError(
            f"{path} has no sheet with an id column. Name it in `columns: {{id: ...}}`."
        )
    return found
