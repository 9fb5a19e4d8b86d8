"""Takes stray cells out of a sheet, which is loaded as a full grid up to the farthest."""

import re
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
import polars as pl

from mavuno.io.files.rows import BLOCK, check_area

STRAY = "\ue000stray\ue000"

_FILLED_CELL = r'<(?:\w+:)?c r="[A-Z]+[0-9]+"[^>/]*>'
_CELL = re.compile(rb'<((?:\w+:)?)c r="([A-Z]+)([0-9]+)"[^>/]*>.*?</\1c>', re.DOTALL)
_ODS_TABLE = re.compile(rb"(?s)(<table:table [^>]*>.*?)(?=</table:table>)")
_ODS_ROW = re.compile(rb"(?s)<table:table-row\b([^>]*?)(?:/>|>.*?</table:table-row>)")
_ODS_FAR_COLUMN = re.compile(rb'(?s)columns-repeated="[0-9]{3,}".*office:value-type')
_ODS_VALUE = b"office:value-type"
_SMALL_AREA = 1_000_000
_FAR_ROWS, _FAR_COLUMNS = 1_000, 20  # so many empty ones part a stray cell from the table


def _position(letters: str) -> int:
    return sum(26**power * (ord(letter) - 64) for power, letter in enumerate(letters[::-1]))


def _filled(archive: ZipFile, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The sheet's rows and columns that hold anything, in order."""
    rows, columns, xml = [np.zeros(1, int)], {0}, b""
    with archive.open(name) as sheet:
        while block := sheet.read(BLOCK):
            xml = xml[-200:] + block
            cells = pl.Series([xml.decode("latin-1")]).str.extract_all(_FILLED_CELL)[0]
            numbers = cells.str.extract('([0-9]+)"').cast(pl.Int64, strict=False)
            rows.append(numbers.drop_nulls().unique().to_numpy())
            columns |= set(map(_position, cells.str.extract("([A-Z]+)").unique()))
    return np.unique(np.concatenate(rows)), np.array(sorted(columns))


def _edge(filled: np.ndarray, far: int) -> int:
    gaps = np.flatnonzero(np.diff(filled[1:]) > far)
    return int(filled[gaps[0] + 1] if len(gaps) else filled[-1])


def _without(xml: bytes, last_row: int, last_column: int) -> bytes:
    """Each stray cell becomes a note of its row's number, in the first row under the table."""
    lost = set()

    def kept(cell: re.Match[bytes]) -> bytes:
        if int(cell[3]) <= last_row and _position(cell[2].decode()) <= last_column:
            return cell[0]
        lost.add(int(cell[3]))
        return b""

    xml = _CELL.sub(kept, xml)
    note = f"{STRAY}{' '.join(map(str, sorted(lost)))}"
    row = f'<row><c r="A{last_row + 1}" t="inlineStr"><is><t>{note}</t></is></c></row>'
    return re.sub(rb"(?=</(?:\w+:)?sheetData>)", row.encode(), xml)


def _ods_without(table: re.Match[bytes]) -> bytes:
    """The same for OpenDocument, which writes a run of empty rows or cells once, with a count."""
    lost, line, ended = [], 1, False

    def kept(row: re.Match[bytes]) -> bytes:
        nonlocal line, ended
        repeats = re.search(rb'rows-repeated="([0-9]+)"', row[1])
        count, filled = int(repeats[1]) if repeats else 1, _ODS_VALUE in row[0]
        ended |= count > _FAR_ROWS and not filled and line > 1
        line += count
        if filled and (ended or _ODS_FAR_COLUMN.search(row[0])):
            lost.append(str(line - count))
            return b"<table:table-row><table:table-cell/></table:table-row>" * (not ended)
        return b"" if ended else row[0]

    xml = _ODS_ROW.sub(kept, table[1])
    cell = f'<table:table-cell office:value-type="string"><text:p>{STRAY}{" ".join(lost)}</text:p>'
    note = f"<table:table-row>{cell}</table:table-cell></table:table-row>"
    return xml + note.encode() if lost else table[0]


def without_far_cells(content: bytes, path: Path) -> bytes:
    """The workbook, in which a sheet that lost cells ends in STRAY and their rows' numbers."""
    if not is_zipfile(BytesIO(content)):
        return content
    with ZipFile(BytesIO(content)) as archive:
        mended = {}
        if "content.xml" in archive.namelist():
            mended["content.xml"] = _ODS_TABLE.sub(_ods_without, archive.read("content.xml"))
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            rows, columns = _filled(archive, name)
            if (area := rows[-1] * columns[-1]) > _SMALL_AREA:
                last_row, last_column = _edge(rows, _FAR_ROWS), _edge(columns, _FAR_COLUMNS)
                check_area(last_row, last_column, path)
                if last_row * last_column < area:
                    mended[name] = _without(archive.read(name), last_row, last_column)
        if not mended:
            return content
        with ZipFile(rebuilt := BytesIO(), "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, mended.get(name) or archive.read(name))
    return rebuilt.getvalue()
