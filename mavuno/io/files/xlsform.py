"""An XLSForm, which gives each question of a Kobo, ODK or SurveyCTO export its type and wording."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import first_column, header_key
from mavuno.io.files.rows import Rows
from mavuno.io.files.tables import joined, sheet_names, stream_rows

_LARGEST_FORM = 5 << 20  # bytes; a larger workbook beside the export is data


@dataclass(frozen=True)
class FormQuestion:
    type: str  # text, integer, select_one, geopoint and so on
    label: str
    options: Mapping[str, str]  # each option's label, by its name


class Form:
    def __init__(self, path: Path) -> None:
        sheets = {name.strip().lower(): name for name in sheet_names(path)}
        if "survey" not in sheets:
            raise InputError(f"{path} is no XLSForm: it has no sheet named survey.")
        options: dict[str, dict[str, str]] = {}
        if "choices" in sheets:
            for listed, name, label in _entries(path, sheets["choices"], "list_name"):
                options.setdefault(listed, {})[name] = label
        self._questions: dict[str, FormQuestion] = {}
        for typed, name, label in _entries(path, sheets["survey"], "type"):
            kind, *rest = re.sub(r"^(select|begin|end) ", r"\1_", typed).split()
            if not kind.startswith(("begin", "end_")):
                question = FormQuestion(kind, label, options.get(rest[0], {}) if rest else {})
                self._questions[header_key(name)] = question
                self._questions.setdefault(header_key(label), question)

    def question(self, header: str) -> FormQuestion | None:
        """An export names a column by its question's label, or by its name after its groups."""
        keys = (header_key(header), header_key(re.split(r"[/.:-]", header)[-1]))
        return next((self._questions[key] for key in keys if key and key in self._questions), None)

    def explain(self, rows: Rows) -> Rows:
        """The rows with their questions' wording, and numbered options as `2 - Female`."""
        asked = {h: question for h in rows.cells.columns if (question := self.question(h))}
        labelled = [
            rows.cells[header].replace(
                {n: f"{n} - {label}" for n, label in q.options.items() if _is_code(n, label)}
            )
            for header, q in asked.items()
            if q.type == "select_one"
        ]
        wording = {header: question.label for header, question in asked.items() if question.label}
        cells = rows.cells.with_columns(labelled)
        return replace(rows, cells=cells, wording={**rows.wording, **wording})


def _is_code(name: str, label: str) -> bool:
    return name.removeprefix("-").isdecimal() and label not in ("", name)


def _entries(path: Path, sheet: str, first: str) -> Iterable[tuple[str, str, str]]:
    """Each row's `first` cell, name and label. The label is the English one, if there are many."""
    cells = joined(stream_rows(path, sheet, [first, "name", "value", "label"])).cells
    kind, name = (first_column(cells.columns, names) for names in ([first], ["name", "value"]))
    if not kind or not name:
        raise InputError(f"{path} is no XLSForm: its sheet {sheet} lacks `{first}` or `name`.")
    labels = [column for column in cells.columns if column.lower().startswith("label")]
    labels.sort(key=lambda column: "english" not in column.lower())
    label = pl.coalesce(*(cells[column] for column in labels), pl.lit(""))
    return cells.select(kind=cells[kind], name=cells[name], label=label).drop_nulls().rows()


def form_beside(export: Path, headers: list[str]) -> Path | None:
    """The XLSForm in the export's folder that explains the most headers, and at least a third."""
    own = [header for header in headers if header.rpartition("/")[0] not in headers]
    explained = {}
    for path in sorted(export.parent.glob("*.xls*")):
        if path != export and path.stat().st_size <= _LARGEST_FORM:
            with suppress(InputError):
                form = Form(path)
                explained[path] = sum(form.question(header) is not None for header in own)
    best = max(explained, key=explained.__getitem__, default=None)
    return best if best and explained[best] >= len(own) / 3 else None
