"""xlsx, xls and ods workbooks, copied into a tidy CSV file."""

from collections.abc import Sequence
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from audit.config.schema import Data
from audit.errors import AuditError
from audit.source.delimited import tidy_part
from audit.source.duck import Duck
from audit.source.header import SEARCH_LINES, Header, find_header, named_header
from audit.source.paths import File
from audit.source.table import Part
from audit.text import fold, listing, quoted, suggestion


def open_workbook(duck: Duck, file: File, data: Data, wanted: Sequence[str]) -> Part:
    try:
        with file.errors(), CalamineWorkbook.from_path(file.path) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            if data.sheet:
                if not (chosen := [name for name in names if fold(name) == fold(data.sheet)]):
                    raise AuditError(
                        f"{file.name} has no sheet {quoted(data.sheet)}. {suggestion(data.sheet, names)}"
                    )
                names = chosen
            sheets = {name: _cells(book.get_sheet_by_name(name)) for name in names}
    except CalamineError as error:
        raise AuditError(
            f"Cannot read {file.name} as a workbook: {error}. Save it again, with no password."
        ) from None

    headers = {}
    for name, rows in sheets.items():
        lines = range(data.skip_lines, min(len(rows), data.skip_lines + SEARCH_LINES))
        candidates = [Header(line, line + 1, rows[line]) for line in lines]
        if data.header_names and any(candidate.filled for candidate in candidates):
            headers[name] = named_header(candidates, data.header_names, file.name)
        elif any(candidate.filled for candidate in candidates):
            headers[name] = find_header(candidates, wanted, file.name)
    if not headers:
        raise AuditError(
            f"{file.name} is empty: it has no header and no rows. Check the export that made it."
        )
    most = max(header.holds(wanted) for header in headers.values())
    name, *others = (name for name, header in headers.items() if header.holds(wanted) == most)
    if others and most == len(set(map(fold, wanted))):
        raise AuditError(
            f"{file.name} has more than one sheet that fits: {listing([name, *others])}. "
            "Name one in data.sheet."
        )
    header = headers[name]
    return tidy_part(duck, enumerate(sheets[name][header.end :], header.end + 1), header, file.name)


def _cells(sheet: CalamineSheet) -> list[list[str]]:
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged down over several rows shows its value in each of them, and stores it in the first.
    for (top, left), (bottom, _right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(row):
                row[left] = rows[top][left]
    return rows


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
