"""Reads the recipe's vote files and the filled batches into the votes table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import find_column, first_column
from mavuno.io.files.rows import EmptySheet, Rows
from mavuno.io.files.tables import read_rows, sheet_names
from mavuno.recipe import Recipe
from mavuno.recipe.votes import VoteFile
from mavuno.runtime.fingerprints import files_under
from mavuno.runtime.schemas import VOTES
from mavuno.runtime.tables import conform
from mavuno.tasks import Task
from mavuno.votes import label_studio, workbook
from mavuno.votes.annotators import PERSON
from mavuno.votes.batch_tables import batch_votes, refuse_strays
from mavuno.votes.tables import ID_HEADERS, LABEL_HEADERS, MACHINE, VoteTable, known_headers
from mavuno.votes.values import check_votes, joined_sets, settled_tasks

_NOT_VOTES = ("~$*", "*.md", "*.xml", "desktop.ini", "Thumbs.db")  # ~$ marks Excel's lock files
_FOR_READING = ("text", "tweet", "question", "note", "notes", "comment", "comments")
_COPY = re.compile(r"^copy of | ?\([0-9]+\)$| (- )?copy$", re.IGNORECASE)
_PART = re.compile(
    r"(?:(?:labels?|votes?|results?|outputs?|predictions?|(?P<voter>.+?))[-_. ])?"
    r"(?:chunk|part|shard|batch)[-_ ]?[0-9]+(?:[-_ ]?(?:of|to)?[-_ ]?[0-9]+)?"
    r"(?:[-_. ](?:labell?ed|labels|results?|output))?",
    re.IGNORECASE,
)


def read_vote_files(recipe: Recipe) -> pl.DataFrame:
    """Every vote that is not a column of a source, with its value as typed."""
    frames = []
    for index, settings in enumerate(recipe.votes.files):
        if not _files(settings.path):
            raise InputError(f"votes.files[{index}]: there is no file at {settings.path}.")
        frames.append(_read_all(settings, recipe.tasks))
    _refuse_mixed_models(recipe.votes.files, frames)
    filled = _read_all(VoteFile(path=recipe.votes.batches, by="human"), recipe.tasks, batches=True)
    # A batch may be dropped in twice, or exported again with more rows done.
    return pl.concat([*frames, filled.unique(maintain_order=True)])


def _files(pattern: Path) -> list[Path]:
    return [path for path in files_under(pattern) if not any(map(path.match, _NOT_VOTES))]


def _read_all(settings: VoteFile, tasks: Mapping[str, Task], batches: bool = False) -> pl.DataFrame:
    names, by_file = list(tasks), {}
    for path, voter in _voters(_files(settings.path), names).items():
        if not names:
            raise InputError(f"{path} holds votes, but the recipe has no `tasks`. Declare one.")
        parts = [conform(part, VOTES) for part in _read(path, voter, settings, tasks, batches)]
        by_file[path] = joined_sets(pl.concat(parts), tasks)
    if len(by_file) > 1:
        _refuse_contradictions(by_file, tasks)
    return pl.concat([pl.DataFrame(schema=VOTES), *by_file.values()])


def _title(path: Path) -> str:
    return _COPY.sub("", Path(path.name.removesuffix(".gz")).stem)


def _voters(paths: list[Path], tasks: list[str]) -> dict[Path, str | None]:
    """Whom each file's path names. Numbered parts, as in gpt/chunk_001.csv, have one voter."""
    parts = {path: found for path in paths if (found := _PART.fullmatch(_title(path)))}
    named = {path: found["voter"] or path.parent.name for path, found in parts.items()}
    whole = _voters_of_whole_files([path for path in paths if path not in parts], tasks)
    return {path: named.get(path) or whole[path] for path in paths}


def _voters_of_whole_files(paths: list[Path], tasks: list[str]) -> dict[Path, str | None]:
    """amina.csv, amina/votes.csv or amina/sentiment.csv.

    In a/b.csv beside a/c.csv and d/b.csv, either part could be the voter, so it names nobody.
    """
    titles = {_title(path) for path in paths}
    if len({(path.parent, _title(path)) for path in paths}) == len(titles):
        return {path: _title(path) for path in paths}
    by_folder = len(titles) == 1 or all(find_column(tasks, title) for title in titles)
    return {path: path.parent.name if by_folder else None for path in paths}


def _read(
    path: Path, voter: str | None, settings: VoteFile, tasks: Mapping[str, Task], batches: bool
) -> Iterator[pl.DataFrame]:
    names = list(tasks)
    if label_studio.is_export(path):
        yield label_studio.read_export(path, settings, names)
        return
    offered = workbook.offered_labels(path, names)
    sheets = _sheets(path, settings, names)
    for sheet, rows in sheets.items():
        place = f"{path}, sheet {sheet!r}" if sheet else str(path)
        task = find_column(names, sheet or "")
        named = sheet if len(sheets) > 1 and not task else voter
        task = task or find_column(names, _title(path))
        table = VoteTable(rows, place, named, task, settings, names)
        if batches or offered is not None:
            yield batch_votes(table, tasks, offered or {})
        else:
            refuse_strays(table, votes := table.votes(), tasks)
            yield votes


def _sheets(path: Path, settings: VoteFile, tasks: list[str]) -> dict[str | None, Rows]:
    """The file's tables of votes. Notes and empty sheets beside them are passed over."""
    known, names = known_headers(settings, tasks), sheet_names(path)
    if settings.sheets:
        return {name: read_rows(path, name, known) for name in settings.sheets}
    if len(names) < 2:
        return {None: read_rows(path, None, known, settings.encoding, unread=_FOR_READING)}
    telling = [*ID_HEADERS, *LABEL_HEADERS, *tasks, *filter(None, [settings.columns.id])]
    found: dict[str | None, Rows] = {}
    for name in workbook.own_sheets(names):
        with suppress(EmptySheet):
            rows = read_rows(path, name, known)
            if first_column(rows.cells.columns, telling):
                found[name] = rows
    if not found:
        raise InputError(
            f"{path} has no sheet with an id column. Name it in `columns: {{id: ...}}`."
        )
    odd = [name for name in found if MACHINE.search(name or "")]
    if odd and len(found) > 1 and settings.by != "llm":
        raise InputError(
            f"{path}: the sheet {odd[0]!r} may hold a model's or merged labels. List the `sheets` "
            "that hold these votes, or remove it."
        )
    return found


def _refuse_contradictions(by_file: Mapping[Path, pl.DataFrame], tasks: Mapping[str, Task]) -> None:
    """Nothing says which of two files is the correction, or that their voters are one person."""
    settled = settled_tasks(pl.concat(by_file.values()), tasks)
    # By the codebook as it was offered: a merge of labels must not make a recoding a contradiction.
    checked = [
        check_votes(own.filter(pl.col("kind") != "llm"), settled)[0].with_columns(
            file=pl.lit(str(path)), person=PERSON, codebook=pl.lit(codebook or "")
        )
        for path, whole in by_file.items()
        for (codebook,), own in whole.group_by("codebook")
    ]
    if not checked:
        return
    votes = pl.concat(checked)
    key = ["id", "task", "person", "codebook"]
    repeated = votes.filter(pl.col("file").n_unique().over(key) > 1)
    said = repeated.group_by(*key, "file").agg(pl.col("value").unique().sort().str.join("\0"))
    said = said.sort(pl.all()).unique([*key, "value"], keep="first", maintain_order=True)
    if (differing := said.filter(pl.len().over(key) > 1)).height:
        (id, task, person, _, one, _), other = differing.row(0), differing["file"][1]
        raise InputError(
            f"{one} and {other} hold different votes by {person} on {task} of id {id}. If one "
            "corrects the other, remove the older file. If both should count, give them different "
            "annotators."
        )


def _refuse_mixed_models(files: Sequence[VoteFile], frames: Sequence[pl.DataFrame]) -> None:
    """Files named alike, such as a/out.csv and b/out.csv, must not make two LLMs one voter."""
    key = ["id", "task", "annotator"]
    said = [
        votes.filter(kind="llm").select(*key, entry=index).unique()
        for index, (settings, votes) in enumerate(zip(files, frames, strict=True))
        if settings.by == "llm" and not settings.annotator
    ]
    if said and (twice := pl.concat(said).filter(pl.len().over(key) > 1).sort(pl.all())).height:
        raise InputError(
            f"votes.files[{twice['entry'][0]}] and [{twice['entry'][1]}] both hold votes by "
            f"{twice['annotator'][0]!r} on the same rows. Give each its own `annotator`."
        )
