"""One task's scores from an outside file: a list a row, a column a label, or plain answers."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.headers import find_column, require_column
from mavuno.io.files.numbers import parse_numbers
from mavuno.recipe.evaluate import OutsidePredictions
from mavuno.runtime.spreadsheets import unguarded
from mavuno.tasks import NotAValue, Task
from mavuno.text.cells import NO_ANSWER

_SCORES = pl.List(pl.Float64)
_PREDICTED = ("pred", "preds", "predicted", "prediction", "predictions")
_PREDICTED_LABEL = ("y_pred", "pred_label", "predicted_label", "label_pred")
_PROBABILITY_PREFIXES = ("prob_", "proba_", "probability_", "p_", "score_")


@dataclass(frozen=True)
class PredictionFile:
    entry: OutsidePredictions
    cells: pl.DataFrame
    lines: pl.Series

    def refuse(self, faulty: pl.Series, column: str, problem: str) -> None:
        """Stop at the first marked row, without quoting it."""
        if len(lines := self.lines.filter(faulty.fill_null(False))):
            others = f" {len(lines) - 1:,} more rows are like it." if len(lines) > 1 else ""
            place = f"{self.entry.path}, line {lines[0]}, column {column!r}"
            raise InputError(f"{place}: {problem}{others}")

    def numbers(self, column: str) -> pl.Series:
        cells = self.cells[column]
        numbers = parse_numbers(cells)
        if numbers.null_count() > cells.null_count():
            faulty = numbers.is_null() & ~cells.str.to_lowercase().is_in([*NO_ANSWER, "none"])
            self.refuse(faulty, column, "this is not a number. Fix it, or leave it blank.")
        if self.cells.height and (percent := cells.str.ends_with("%")).any():
            numbers = (numbers / 100).zip_with(percent.fill_null(False), numbers)
        return numbers

    def whole_numbers(self, name: str) -> pl.Series:
        """An optional column: all null where the file lacks it."""
        if not (column := find_column(self.cells.columns, name)):
            return pl.repeat(None, self.cells.height, dtype=pl.Int32, eager=True)
        numbers = self.numbers(column)
        whole = numbers.cast(pl.Int32, strict=False)
        self.refuse(numbers.ne_missing(whole.cast(pl.Float64)), column, "give a whole number.")
        return whole


def read_scores(file: PredictionFile, spec: Task, alone: bool) -> pl.Series | None:
    """Lists of scores, null where the model gave none. None if the file lacks the task.

    `alone` says that the file can be about no other task.
    """
    entry, headers = file.entry, file.cells.columns
    if entry.columns:
        return _from_columns(file, spec, _named_columns(file, spec))
    if entry.column:
        return _from_answers(file, spec, require_column(headers, entry.column, entry.path))
    if (column := find_column(headers, "scores")) and (entry.task or find_column(headers, "task")):
        return _from_lists(file, spec, column)
    for prefix in (f"{spec.name}_", *_PROBABILITY_PREFIXES):
        if columns := _label_columns(headers, spec, prefix):
            return _from_columns(file, spec, columns)
    if column := _answer_column(file, spec, alone):
        return _from_answers(file, spec, column)
    # Bare label names come last: beside a column of answers, they are a source's own labels.
    columns = _label_columns(headers, spec, "")
    return _from_columns(file, spec, columns) if columns else None


def _label_columns(headers: list[str], spec: Task, prefix: str) -> list[str | None]:
    columns = [find_column(headers, prefix + label) for label in spec.labels]
    return columns if all(columns) else []


def _answer_column(file: PredictionFile, spec: Task, alone: bool) -> str | None:
    """Beside a column that is called a prediction, the task's own column holds the truth."""

    def first_of(names: Iterable[str]) -> str | None:
        return next(filter(None, (find_column(file.cells.columns, name) for name in names)), None)

    name = spec.name
    if column := first_of(n for w in _PREDICTED for n in (f"{name}_{w}", f"{w}_{name}")):
        return column
    unnamed, own = first_of([*_PREDICTED, *_PREDICTED_LABEL]), first_of([name])
    if unnamed and own and not alone:
        raise InputError(
            f"{file.entry.path}: either {own!r} or {unnamed!r} may hold the predictions of {name}. "
            "Set `task` and `column` under evaluate.predictions."
        )
    return (unnamed or own) if alone else own


def _named_columns(file: PredictionFile, spec: Task) -> list[str | None]:
    entry = file.entry
    labels = ["value", "high"] if spec.type == "continuous" else spec.labels
    place = f"evaluate.predictions, for {entry.path.name}"
    for label in entry.columns:
        if label not in labels:
            raise InputError(
                f"{place}: {spec.name} has no {label!r}. {did_you_mean(label, labels)}"
            )
    missing = [label for label in labels if label not in entry.columns]
    if missing and not (spec.type == "single" and len(labels) == 2):
        raise InputError(f"{place}: `columns` must also name the column for {missing[0]!r}.")
    return [
        None if label in missing else require_column(file.cells.columns, name, entry.path)
        for label in labels
        for name in [entry.columns.get(label, "")]
    ]


def _from_columns(file: PredictionFile, spec: Task, columns: list[str | None]) -> pl.Series:
    """A column that is None is the complement of the other, in a task of two classes."""
    numbers = {column: file.numbers(column) for column in filter(None, columns)}
    thresholded = spec.type == "multi" or None in columns
    for column, values in numbers.items():
        if thresholded or (spec.type == "continuous" and column == columns[1]):
            file.refuse(~values.is_between(0, 1), column, "give a probability, from 0 to 1.")
    ordered = [numbers[c] if c else 1 - next(iter(numbers.values())) for c in columns]
    frame = pl.DataFrame({str(index): values for index, values in enumerate(ordered)})
    complete = pl.all_horizontal(pl.all().is_not_null())
    return frame.select(pl.when(complete).then(pl.concat_list(pl.all()))).to_series()


def _from_lists(file: PredictionFile, spec: Task, column: str) -> pl.Series:
    cells = file.cells[column]
    parts = cells.str.strip_chars("[] ").str.extract_all(r"[^\s,]+")
    scores = parts.cast(_SCORES, strict=False)
    if spec.type == "continuous":
        width, wanted = min(2, scores.list.len().mode().max() or 1), "the predicted value"
    else:
        width, wanted = len(spec.labels), f"a number for each of {', '.join(spec.labels)}"
    wrong = (scores.list.len() != width) | (scores.list.drop_nulls().list.len() != width)
    file.refuse(wrong, column, f"give a list such as [0.2, 0.8], with {wanted}.")
    return scores


def _from_answers(file: PredictionFile, spec: Task, column: str) -> pl.Series:
    if spec.type == "continuous":
        return file.numbers(column).to_frame().select(_single_item(pl.first())).to_series()
    cells = file.cells[column]
    readings: dict[str, list[float] | None] = {}
    for typed in cells.drop_nulls().unique(maintain_order=True):
        try:
            value = spec.read(unguarded(typed))  # `predict` guards a label such as +ve
        except NotAValue:
            hint = did_you_mean(typed, spec.labels)
            file.refuse(cells == typed, column, f"this is not a label of {spec.name}. {hint}")
        chosen = json.loads(value) if value and spec.type == "multi" else [value]
        readings[typed] = [float(label in chosen) for label in spec.labels] if value else None
    # A row of a multi-label task with nothing in it is an answer: no label applies.
    blank = [0.0] * len(spec.labels) if spec.type == "multi" else None
    known = pl.Series([*readings.values(), blank], dtype=_SCORES)
    codes = cells.cast(pl.Enum(list(readings))).to_physical().cast(pl.Int64)
    return known.gather(codes.fill_null(len(readings)))


def _single_item(values: pl.Expr) -> pl.Expr:
    return pl.when(values.is_not_null()).then(pl.concat_list(values))
