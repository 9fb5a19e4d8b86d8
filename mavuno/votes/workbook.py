"""A batch as an Excel workbook. Every cell is written as text, so none can run or be rounded."""

from pathlib import Path
from typing import Any

from mavuno.io.files.tables import read_table
from mavuno.tasks import Task
from mavuno.votes.batch import FORMAT, Share, check_format, choices, how_to_vote

_VOTES, _GUIDELINES, _LISTS = "Votes", "Guidelines", "Mavuno lists"
_FORMAT_HEADER = "batch format"
_MOST_IN_A_CELL = 32_767
_TEXT = {"num_format": "@", "valign": "top", "text_wrap": True}


def own_sheets(path: Path, names: list[str]) -> list[str]:
    """A workbook's sheets, without those that a batch comes with beside its votes."""
    if _LISTS in names:
        check_format(read_table(path, _LISTS, [_FORMAT_HEADER]).to_series().first(), path)
    return [name for name in names if name not in (_GUIDELINES, _LISTS)]


def write_workbook(share: Share, path: Path) -> None:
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
        columns = [[_FORMAT_HEADER, str(FORMAT)], *([s.name, *choices(s)] for s in share.tasks)]
        for column, cells in enumerate(columns):
            for row, cell in enumerate(cells):
                lists.write_string(row, column, cell)
        lists.hide()


def _write_votes(sheet: Any, share: Share, styles: dict[str, Any]) -> None:
    shown = {"record id": "id", "annotator": "annotator", "text": "clean_text"}
    if share.rows["earlier"].count():
        shown["earlier votes"] = "earlier"
    for column, header in enumerate([*shown, *(task.name for task in share.tasks)]):
        sheet.write_string(0, column, header, styles["head"])
        sheet.set_column(column, column, {"text": 80, "earlier votes": 36}.get(header, 22))
    for row, record in enumerate(share.rows.iter_rows(named=True), start=1):
        record["annotator"] = share.annotator
        for column, field in enumerate(shown.values()):
            sheet.write_string(row, column, (record[field] or "")[:_MOST_IN_A_CELL], styles["text"])
        for column, task in enumerate(share.tasks, start=len(shown)):
            if task.name in record["tasks"]:
                sheet.write_blank(row, column, None, styles["open"])
    for index, task in enumerate(share.tasks):
        column = len(shown) + index
        sheet.data_validation(1, column, share.rows.height, column, _validation(task, index + 1))
    sheet.freeze_panes(1, 0)
    sheet.ignore_errors({"number_stored_as_text": "A:A"})


def _validation(task: Task, list_column: int) -> dict[str, Any]:
    from xlsxwriter.utility import xl_range_abs

    if task.type == "continuous":
        low, high = task.range or (-1e300, 1e300)
        rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
        return {**rule, "error_message": how_to_vote(task)}
    cells = xl_range_abs(1, list_column, len(choices(task)), list_column)
    rule = {"validate": "list", "source": f"='{_LISTS}'!{cells}"}
    if task.type == "multi":
        return {**rule, "show_error": False, "input_message": "For several, type commas between."}
    return rule


def _write_guidelines(sheet: Any, share: Share, styles: dict[str, Any]) -> None:
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, 1, 100)
    lines = [
        ("How to fill in", "Fill the shaded cells. Leave one blank if you cannot tell.", "text")
    ]
    for task in share.tasks:
        lines += [("", "", "text"), (task.name, how_to_vote(task), "head")]
        lines += [("", task.guidelines, "text")] if task.guidelines else []
        lines += [(label, task.meanings.get(label, ""), "text") for label in task.labels]
    for row, (*cells, style) in enumerate(lines):
        for column, cell in enumerate(cells):
            sheet.write_string(row, column, cell[:_MOST_IN_A_CELL], styles[style])
