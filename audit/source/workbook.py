"""xlsx, xls and ods workbooks, copied into a tidy CSV file."""

from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import ParseError, iterparse
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from audit.config.schema import Data
from audit.errors import AuditError
from audit.source.delimited import tidy_part
from audit.source.duck import Duck
from audit.source.header import SEARCH_LINES, Header, find_header, named_header, refuse_total
from audit.source.paths import File
from audit.source.table import Part
from audit.text import fold, listing, quoted, suggestion

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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
            sheets = {name: _cells(book.get_sheet_by_name(name), file) for name in names}
    except (CalamineError, ParseError, BadZipFile) as error:
        raise AuditError(
            f"Cannot read {file.name} as a workbook: {error}. Save it again, with no password."
        ) from None

    headers, faults = {}, []
    for name, rows in sheets.items():
        lines = range(data.skip_lines, min(len(rows), data.skip_lines + SEARCH_LINES))
        candidates = [Header(line, line + 1, rows[line]) for line in lines]
        if not any(candidate.filled for candidate in candidates):
            continue
        try:
            if data.header_names:
                headers[name] = named_header(candidates, data.header_names, file.name)
            else:
                headers[name] = find_header(candidates, wanted, file.name)
        except AuditError as fault:
            # A sheet of notes need not have a header, but a sheet with the wanted columns must be sound.
            if wanted and any(
                candidate.holds(wanted) == len(set(map(fold, wanted))) for candidate in candidates
            ):
                raise
            faults.append(fault)
    if faults and not headers:
        raise faults[0]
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
    rows = sheets[name][header.end :]
    refuse_total(next(filter(any, reversed(rows)), []), rows, data.where, file.name)
    return tidy_part(duck, enumerate(rows, header.end + 1), header, file.name)


def _cells(sheet: CalamineSheet, file: File) -> list[list[str]]:
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    is_ods = file.path.suffix.lower() == ".ods"
    # A cell merged down over several rows shows its value in each of them, and stores it in the first.
    for (top, left), (bottom, _right) in (
        _ods_merges(file, sheet.name) if is_ods else sheet.merged_cell_ranges or ()
    ):
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(row):
                row[left] = rows[top][left]
    return rows


def _ods_merges(file: File, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """calamine lists merged cells for Excel's formats only."""
    name, row, column = None, 0, 0
    with ZipFile(file.path) as archive, archive.open("content.xml") as content:
        for event, node in iterparse(content, ("start", "end")):
            tag = node.tag.removeprefix(_ODS)
            if event == "start" and tag == "table":
                name, row = node.get(f"{_ODS}name"), 0
            elif event == "end" and tag in ("table-cell", "covered-table-cell"):
                if name == sheet and (height := int(node.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    yield (row, column), (row + height - 1, column)
                column += int(node.get(f"{_ODS}number-columns-repeated", 1))
            elif event == "end" and tag == "table-row":
                row, column = row + int(node.get(f"{_ODS}number-rows-repeated", 1)), 0
                node.clear()


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
