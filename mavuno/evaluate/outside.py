"""Outside models' files, turned into rows of the predictions table."""

from collections.abc import Iterator
from itertools import groupby

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.evaluate.outside_scores import PredictionFile, read_scores
from mavuno.evaluate.runs import ALWAYS_YES, UNSEEN
from mavuno.io.files.headers import find_column, require_column
from mavuno.io.files.tables import read_rows
from mavuno.recipe.evaluate import OutsidePredictions
from mavuno.runtime.handover import TRIVIAL, Trained
from mavuno.runtime.schemas import HOLDOUT, PREDICTIONS
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import conform, scan
from mavuno.tasks import Task
from mavuno.text.normalise import normalise
from mavuno.text.wording import count

_MOST_RUNS = 200  # models times seeds, in one file


def outside_predictions(
    context: Context, specs: list[Task], trained: Trained
) -> tuple[pl.DataFrame, list[Finding]]:
    taken = {TRIVIAL, *ALWAYS_YES.values(), *(model.name for model in trained.models)}
    tables, messages = [pl.DataFrame(schema=PREDICTIONS)], []
    seen: set[tuple[str, str]] = set()
    for file in _files(context.recipe.evaluate.predictions, specs):
        entry = file.entry
        table, warnings = _read(file, context, specs)
        for task, model in table.select("task", "model").unique(maintain_order=True).iter_rows():
            if model in taken or (task, model) in seen:
                raise InputError(
                    f"{entry.path}: there is already a model called {model!r} for {task}. Give "
                    "this one another name with `model:` under evaluate.predictions."
                )
            seen.add((task, model))
        tables.append(conform(table, PREDICTIONS))
        messages += [f"{entry.path.name}: {warning}" for warning in warnings]
    return pl.concat(tables), [Finding(level="warn", message=m) for m in dict.fromkeys(messages)]


def _files(entries: list[OutsidePredictions], specs: list[Task]) -> Iterator[PredictionFile]:
    """Neighbouring entries often take their columns from one file, which is read once."""
    for (path, sheet), run in groupby(entries, lambda entry: (entry.path, entry.sheet)):
        if not path.is_file():
            raise InputError(f"evaluate.predictions: there is no file at {path}.")
        sharing = list(run)
        named = [name for e in sharing for name in (e.id, e.text, e.column, *e.columns.values())]
        known = [*filter(None, named), *(spec.name for spec in specs)]
        rows = read_rows(
            path, sheet, known, unread=() if any(e.text for e in sharing) else ["text"]
        )
        yield from (PredictionFile(entry, rows.cells, rows.lines) for entry in sharing)


def _read(
    file: PredictionFile, context: Context, specs: list[Task]
) -> tuple[pl.DataFrame, list[str]]:
    entry = file.entry
    specs = [spec for spec in specs if entry.task in (None, spec.name)]
    if file.cells.is_empty():
        raise InputError(f"{entry.path} has a header but no rows. Export it again.")
    parts = [
        _keys(own).with_columns(task=pl.lit(spec.name), scores=scores)
        for spec in specs
        if (own := _rows_about(file, spec, context)).cells.height
        and (scores := read_scores(own, spec, len(specs) == 1)) is not None
    ]
    if not parts:
        names = ", ".join(spec.name for spec in specs) or "any task"
        raise InputError(
            f"{entry.path} holds no predictions for {names}. Name a column after the task, or "
            "set `task` and `column` under evaluate.predictions."
        )
    given = pl.concat(parts).drop_nulls("scores")
    by_text = _key_column(file)[1]
    table = _by_text(given, context) if by_text else _by_id(given, context, file)
    if table.is_empty():
        raise InputError(
            f"{entry.path}: no row with a prediction matches a record by its "
            f"{'text' if by_text else 'id'}. Use the ids of a release, kept as text so that a "
            "spreadsheet cannot round them, or name the column of raw texts with `text:`."
        )
    if table.select("model", "seed").n_unique() > _MOST_RUNS:
        raise InputError(f"{entry.path} has over {_MOST_RUNS} models and seeds. Set `model:`.")
    lost = given.join(table, on="key", how="anti")["line"].unique().sort()
    warnings = _out_of_range(table, specs)
    for task in sorted({part["task"][0] for part in parts} - set(given["task"].unique())):
        warnings.append(f"every prediction of {task} is blank.")
    if len(lost):
        rows = count(len(lost), "row")
        warnings.append(f"no record that curation kept matches {rows}, from line {lost[0]}.")
    return _placed(table, entry.unseen), warnings


def _rows_about(file: PredictionFile, spec: Task, context: Context) -> PredictionFile:
    """In a long table, one task's rows; in a wide one, all."""
    column = find_column(file.cells.columns, "task")
    if column is None or not find_column(file.cells.columns, "scores"):
        return file
    tasks = context.recipe.tasks
    unknown = ~file.cells[column].is_in(list(tasks)).fill_null(False)
    file.refuse(unknown, column, f"this is not a task. {did_you_mean('', tasks)}")
    own = file.cells[column] == spec.name
    return PredictionFile(file.entry, file.cells.filter(own), file.lines.filter(own))


def _key_column(file: PredictionFile) -> tuple[str, bool]:
    """The column that says which record a row is, and whether it holds texts."""
    entry, columns = file.entry, file.cells.columns
    has_ids = "id" in entry.model_fields_set or find_column(columns, entry.id)
    if entry.text or (not has_ids and find_column(columns, "text")):
        return require_column(columns, entry.text or "text", entry.path), True
    return require_column(columns, entry.id, entry.path), False


def _keys(file: PredictionFile) -> pl.DataFrame:
    entry, cells = file.entry, file.cells
    column = None if entry.model else find_column(cells.columns, "model")
    if column:
        file.refuse(cells[column].is_null(), column, "the model's name is missing.")
    key, by_text = _key_column(file)
    keys = cells[key] if by_text else cells[key].str.replace(r"^([0-9]+)\.0+$", "$1")
    return pl.DataFrame({"key": keys, "line": file.lines}).with_columns(
        model=cells[column] if column else pl.lit(entry.model or entry.path.name.split(".")[0]),
        fold=file.whole_numbers("fold").fill_null(HOLDOUT).clip(HOLDOUT, 0),
        seed=file.whole_numbers("seed").fill_null(0),
    )


def _by_id(given: pl.DataFrame, context: Context, file: PredictionFile) -> pl.DataFrame:
    labelled = scan(context.workspace.folder("curate") / "records").select("id")
    direct = labelled.filter(pl.col("id").is_in(given["key"].implode())).collect()
    names = direct.with_columns(key="id")
    if direct.height < given["key"].n_unique():
        labels = scan(context.workspace.folder("label") / "labels")
        ids = labels.select("id").unique().collect()["id"]
        released = pl.DataFrame({"id": ids, "key": context.vault.pseudonyms("release", ids)})
        names = pl.concat([names, released])
    table = given.join(names, on="key", maintain_order="left")
    slot = ["id", "task", "model", "fold", "seed"]
    if table.select(slot).is_duplicated().any():
        table = table.unique([*slot, "scores"], keep="first", maintain_order=True)
        if repeated := table.filter(~pl.struct(slot).is_first_distinct())["line"].min():
            raise InputError(
                f"{file.entry.path}, line {repeated!r}: this record already has another "
                "prediction. Keep one, or tell them apart with a `model` or `seed` column."
            )
    return table


def _by_text(given: pl.DataFrame, context: Context) -> pl.DataFrame:
    """Records with one text all take its first prediction.

    Raw and released texts both match, with or without the apostrophe that guards a formula.
    """

    def squeezed(column: str) -> pl.Expr:
        plain = pl.col(column).map_batches(normalise, pl.String, is_elementwise=True)
        return plain.str.replace_all(r"\s+", " ").str.strip_chars("' ").alias("words")

    given = given.with_columns(squeezed("key"))
    raw = scan(context.workspace.folder("collect") / "records").select("row", squeezed("text"))
    kept = scan(context.workspace.folder("curate") / "records")
    forms = [
        raw.join(kept.select("row", "id"), on="row"),
        kept.with_columns(squeezed("clean_text")),
    ]
    wanted = pl.col("words").is_in(given["words"].implode())
    names = pl.concat([form.select("id", "words").filter(wanted) for form in forms]).collect()
    slot = ["task", "model", "fold", "seed"]
    first = given.unique(["words", *slot], keep="first", maintain_order=True)
    table = first.join(names, on="words", maintain_order="left_right")
    return table.unique(["id", *slot], keep="first", maintain_order=True)


def _placed(table: pl.DataFrame, unseen: bool) -> pl.DataFrame:
    """Out-of-fold predictions, where a model has no others, serve on every set of rows."""
    folds = pl.col("fold")
    one_kind = folds.min().over("task", "model") == folds.max().over("task", "model")
    anywhere = one_kind & ((folds >= 0) | unseen)
    return table.with_columns(fold=pl.when(anywhere).then(UNSEEN).otherwise(folds))


def _out_of_range(table: pl.DataFrame, specs: list[Task]) -> list[str]:
    warnings = []
    for spec in specs:
        if spec.type == "continuous" and spec.range:
            inside = pl.col("scores").list.first().is_between(*spec.range)
            lines = table.filter(~inside, task=spec.name)["line"]
            if len(lines):
                warnings.append(
                    f"{spec.name} has {count(len(lines), 'prediction')} outside its range, from "
                    f"line {lines[0]}. Such values are scored as they stand."
                )
    return warnings
