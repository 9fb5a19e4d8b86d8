"""A batch as an Excel workbook. Every cell is written as text, so none can run or be rounded."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.io.files.headers import find_column
from mavuno.io.files.tables import read_table, sheet_names
from mavuno.tasks import Task
from mavuno.text.cells import NO_LABELS
from mavuno.votes.batch import (
    CONTEXT,
    EARLIER,
    FORMAT,
    NOTE,
    SKIP,
    UNASKED,
    Workload,
    check_format,
    choices,
    how_to_vote,
    skip_choice,
    theme_header,
)

_VOTES, _GUIDELINES, _LISTS = "Votes", "Guidelines", "Mavuno lists"
_FORMAT_HEADER = "batch format"
_MOST_IN_A_CELL = 32_767
_TEXT = {"num_format": "@", "valign": "top", "text_wrap": True}
_WIDTHS = {"text": 80, CONTEXT: 40, EARLIER: 36, NOTE: 40}
_TICK = {"validate": "list", "source": ["x"], "show_error": False}
_HOW_TO_FILL_IN = (
    "Fill the shaded cells. Where each label has a column, put an x in those that apply, or "
    f"choose {NO_LABELS}. Choose {SKIP} if you cannot tell, and write any remark under {NOTE}."
)


def own_sheets(names: list[str]) -> list[str]:
    """A workbook's sheets, without those that a batch comes with beside its votes."""
    return [name for name in names if name not in (_GUIDELINES, _LISTS)]


def offered_labels(path: Path, tasks: Iterable[str]) -> dict[str, list[str]] | None:
    """By task, what a batch's drop-down lists offered. None for any other file."""
    if _LISTS not in sheet_names(path):
        return None
    lists = read_table(path, _LISTS, [_FORMAT_HEADER])
    check_format(lists.to_series().first(), path)
    columns = {task: find_column(lists.columns[1:], task) for task in tasks}
    return {
        task: lists[column].drop_nulls().to_list() for task, column in columns.items() if column
    }


def write_workbook(share: Workload, path: Path) -> None:
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        votes, guidelines, lists = map(book.add_worksheet, (_VOTES, _GUIDELINES, _LISTS))
        styles = {
            "text": book.add_format(_TEXT),
            "head": book.add_format({**_TEXT, "bold": True, "bottom": 1}),
            "open": book.add_format({"valign": "top", "bg_color": "#FFF8DC", "border": 4}),
        }
        _write_votes(votes, share, styles)
        _write_guidelines(guidelines, share, styles)
        columns = [[_FORMAT_HEADER, str(FORMAT)]]
        columns += [[task.name, *choices(task), skip_choice(task)] for task in share.tasks]
        for column, cells in enumerate(columns):
            for row, cell in enumerate(cells):
                lists.write_string(row, column, cell)
        lists.hide()


def _write_votes(sheet: Any, share: Workload, styles: dict[str, Any]) -> None:
    rows = share.rows.with_columns(annotator=pl.lit(share.annotator))
    # The votes follow the text, and what helps to read the text comes before it.
    second = {CONTEXT: "context"} if rows["context"].count() else {"annotator": "annotator"}
    shown = {"record id": "id", **second, "text": "clean_text"}
    shown |= {EARLIER: "earlier"} if rows["earlier"].count() else {}
    to_fill: dict[str, tuple[Task, dict[str, Any]]] = {}
    for index, task in enumerate(share.tasks, start=1):
        to_fill[task.name] = task, _validation(task, index, len(shown) + len(to_fill))
        for label in task.labels if task.type == "multi" else ():
            to_fill[theme_header(task.name, label)] = task, _TICK
    headers = list(dict.fromkeys([*shown, *to_fill, NOTE, "annotator"]))
    shown["annotator"] = "annotator"
    for column, header in enumerate(headers):
        sheet.write_string(0, column, header, styles["head"])
        sheet.set_column(column, column, _WIDTHS.get(header, 16 if header in to_fill else 22))
        if header in shown:
            for row, cell in enumerate(rows[shown[header]].fill_null(""), start=1):
                sheet.write_string(row, column, cell[:_MOST_IN_A_CELL], styles["text"])
        elif header in to_fill:
            task, rule = to_fill[header]
            for row, asked in enumerate(rows["tasks"].list.contains(task.name), start=1):
                if asked:
                    sheet.write_blank(row, column, None, styles["open"])
                elif task.type == "multi" and header == task.name:
                    sheet.write_string(row, column, UNASKED)
            sheet.data_validation(1, column, rows.height, column, rule)
    sheet.freeze_panes(1, 0)
    sheet.ignore_errors({"number_stored_as_text": "A:A"})


def _validation(task: Task, list_column: int, column: int) -> dict[str, Any]:
    from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

    if task.type == "continuous":
        (low, high), cell = task.range or (-1e300, 1e300), xl_rowcol_to_cell(1, column)
        number = f"AND(ISNUMBER({cell}),{cell}>={low},{cell}<={high})"
        rule = {"validate": "custom", "value": f'=OR({cell}="{skip_choice(task)}",{number})'}
        return {**rule, "error_message": how_to_vote(task)}
    last = len(choices(task)) + 1
    first = len(task.labels) + 1 if task.type == "multi" else 1  # themes have their own columns
    cells = xl_range_abs(first, list_column, last, list_column)
    rule = {"validate": "list", "source": f"='{_LISTS}'!{cells}"}
    if task.type == "multi":
        hint = "Put an x in each column to the right that applies, or choose here."
        return {**rule, "show_error": False, "input_message": hint}
    return rule


def _write_guidelines(sheet: Any, share: Workload, styles: dict[str, Any]) -> None:
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, 1, 100)
    lines = [("How to fill in", _HOW_TO_FILL_IN, "text")]
    for task in share.tasks:
        lines += [("", "", "text"), (task.name, how_to_vote(task), "head")]
        lines += [("", task.guidelines, "text")] if task.guidelines else []
        lines += [(label, task.meanings.get(label, ""), "text") for label in task.labels]
    for row, (*cells, style) in enumerate(lines):
        for column, cell in enumerate(cells):
            sheet.write_string(row, column, cell[:_MOST_IN_A_CELL], styles[style])
