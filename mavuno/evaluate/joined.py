"""The final labels beside the maintainer's own columns, row for row. It is private."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.log import FileLog
from mavuno.io.files.post_tables import KNOWN_HEADERS
from mavuno.io.files.tables import joined, stream_rows
from mavuno.recipe import Recipe
from mavuno.recipe.sources import Source
from mavuno.runtime.atomic import replacing
from mavuno.runtime.handover import Labelled
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.tables import scan
from mavuno.runtime.workspace import Workspace
from mavuno.settings import paths_in
from mavuno.tasks import Task
from mavuno.text.cells import NO_LABELS

_NOT_COLLECTED = "not collected"  # blank, unreadable, withdrawn, or without consent


def chosen_sources(recipe: Recipe, name: str | None) -> list[Source]:
    if chosen := [source for source in recipe.sources if name in (None, source.name)]:
        return chosen
    hint = did_you_mean(str(name), [source.name for source in recipe.sources])
    raise InputError(f"There is no source called {name!r}. {hint}")


def labelled_files(
    workspace: Workspace, files: Iterable[tuple[Source, list[FileLog]]]
) -> pl.DataFrame:
    """Each file's rows in its order. Several files are stacked, under a `mavuno_file` column."""
    parts = []
    for source, logs in files:
        if len({log.place for log in logs}) < len(logs):
            raise InputError(f"{source.name} has two files of one name. Rename one of them.")
        records = _records(workspace, source.name)
        places: list[FileLog | None] = [*logs] or [None]  # a live source has no file
        for log in places:
            own = records.filter(file=log.place) if log else records
            place = pl.lit(log.place if log else source.name).alias("mavuno_file")
            parts.append(_beside(own.drop("file"), source, log).select(place, pl.all()))
    return pl.concat(parts, how="diagonal_relaxed").drop(["mavuno_file"] * (len(parts) == 1))


def _records(workspace: Workspace, source: str) -> pl.DataFrame:
    """A copy that curation removed has the labels of the one that it kept."""
    records = scan(workspace.folder("collect") / "records")
    removed = scan(workspace.folder("curate") / "decisions").filter(action="removed")
    removed = removed.select("row", "reason", "kept_id").unique("row")
    splits = scan(workspace.folder("label") / "splits").select("row", "split")
    kept = records.join(splits, on="row", how="semi").select(kept_id="id", kept_text="text")
    removed = removed.join(kept, on="kept_id", how="left")
    rows = records.filter(source=source).join(removed, on="row", how="left")
    # Another text under the same id is no copy.
    is_copy = (pl.col("kept_id") != pl.col("id")) | (pl.col("kept_text") == pl.col("text"))
    rows = rows.join(splits, on="row", how="left").sort("row")
    rows = rows.select(
        *("file", "line", "question", "platform_id", "text"),
        status=pl.coalesce("split", "removed: " + pl.col("reason")),
        id=pl.when(pl.col("reason").is_null()).then("id").when(is_copy).then("kept_id"),
    )
    found = rows.collect()
    for task in workspace.summary("label", Labelled).tasks:
        found = found.join(_labels(workspace, task), on="id", how="left", maintain_order="left")
    return found.drop("id")


def _labels(workspace: Workspace, task: Task) -> pl.DataFrame:
    labels = scan(workspace.folder("label") / "labels").filter(task=task.name)
    own = labels.drop_nulls("value").collect()
    values, each = own["value"], {}
    if task.type == "multi":  # a 0 or 1 for each label too, blank where the row is uncoded for it
        matrix = task.encode(values, own["codebook"])
        each = {
            f"mavuno_{task.name}_{label}": pl.Series(column).fill_nan(None).cast(pl.Int8)
            for label, column in zip(task.labels, matrix.T, strict=True)
        }
        values = task.classes(values).list.join("; ").replace("", NO_LABELS)
    elif task.type == "continuous":
        values = values.cast(pl.Float64)
    named = {f"mavuno_{task.name}": values, **each, f"mavuno_{task.name}_origin": own["origin"]}
    return pl.DataFrame({"id": own["id"], **named})


def _beside(records: pl.DataFrame, source: Source, log: FileLog | None) -> pl.DataFrame:
    """A table gains columns. Any other file, such as a dump, gives a row for each post."""
    records = records.rename({"status": "mavuno_status"})
    if log is None or (table := _table(records, source, log)) is None:
        return records.drop("question")
    cells, lines = table
    added = lines.to_frame("line")
    for part in _by_question(records.drop("platform_id", "text")):
        added = added.join(part, on="line", how="left", maintain_order="left")
    added = added.drop("line").with_columns(pl.col("^mavuno_status.*$").fill_null(_NOT_COLLECTED))
    # An earlier export may have become the source: its columns make way for today's.
    return cells.drop(added.columns, strict=False).hstack(added)


def _table(
    records: pl.DataFrame, source: Source, log: FileLog
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The file's cells and lines, if each record is a cell of the row on its line."""
    known = [*source.columns.values(), *(source.survey.declared_columns if source.survey else [])]
    try:
        headers = [*KNOWN_HEADERS, *filter(None, known)]
        rows = joined(stream_rows(log.path, log.sheet, headers, source.encoding, verbatim=True))
    except InputError:
        return None
    if rows.lines.is_duplicated().any() or records["line", "question"].is_duplicated().any():
        return None
    whole = rows.cells.select(rows.lines, cells=pl.concat_str(pl.all(), ignore_nulls=True))
    word = pl.col("text").str.extract(r"([A-Za-z]{2,})")
    found = records.join(whole, on="line", how="left").select(
        pl.col("cells").fill_null("").str.contains(word, literal=True).mean()
    )
    if found.item() is not None and found.item() < 0.9:
        return None
    unread = pl.Series("line", [row.line for row in rows.broken], pl.Int64).to_frame()
    table = pl.concat(
        [rows.cells.select(pl.all(), _line=rows.lines), unread.select(_line="line")], how="diagonal"
    )
    table = table.sort("_line", maintain_order=True)
    return table.drop("_line"), table["_line"]


def _by_question(records: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """A survey's row holds several answers, so a column that several fill names its question."""
    parts = records.partition_by("question", as_dict=True, include_key=False, maintain_order=True)
    if len(parts) < 2:
        yield records.drop("question")
        return
    filled = {key: [c.name for c in part.drop("line") if c.count()] for key, part in parts.items()}
    for key, part in parts.items():
        shared = {name for other, names in filled.items() if other != key for name in names}
        named = (pl.col(n).alias(f"{n}_{key[0]}" if n in shared else n) for n in filled[key])
        yield part.select("line", *named)


def _check_output(output: Path, recipe: Recipe, workspace: Workspace) -> None:
    if output.suffix.lower() not in (".csv", ".xlsx", ".parquet") or output.is_dir():
        raise InputError(f"{output} must be a .csv, .xlsx or .parquet file.")
    place = output.resolve()
    for path in paths_in(recipe.model_dump()):
        if place.is_relative_to(path.resolve()) or place.match(str(path)):
            raise InputError(f"{output} is, or would become, an input. Name another file.")
    if place.is_relative_to(workspace.releases.parent.resolve()):
        raise InputError(f"The export holds private columns, so {output} cannot be in releases/.")


def write_export(table: pl.DataFrame, output: Path, recipe: Recipe, workspace: Workspace) -> None:
    """A CSV file guards cells that a spreadsheet would run. The other formats need no guard."""
    _check_output(output, recipe, workspace)
    if output.suffix.lower() == ".csv":
        return write_csv(table, output)
    with replacing(output) as aside:
        if output.suffix.lower() == ".parquet":
            return table.write_parquet(aside)
        from xlsxwriter import Workbook

        if table.height >= 2**20:
            raise InputError(f"{table.height:,} rows do not fit a workbook. Write a .csv file.")
        with Workbook(aside, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
            sheet = book.add_worksheet("labelled")
            for column, cells in enumerate(table):
                sheet.write_column(0, column, [cells.name, *cells.to_list()])
    return None
