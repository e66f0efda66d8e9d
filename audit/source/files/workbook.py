"""xlsx, xls and ods workbooks, copied into a tidy CSV file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from audit.common.errors import AuditError
from audit.common.text import fold, listing, quoted, suggestion
from audit.config.sections import Data
from audit.source.engines.duck import Duck
from audit.source.files.body import Body, Cells, passed_over
from audit.source.files.delimited import tidy_part
from audit.source.files.header import SEARCH_LINES, Header, find_header, named_header
from audit.source.files.paths import File
from audit.source.files.sheet_xml import UNCALCULATED, Cell, address, odd_cells
from audit.source.files.totals import refuse_totals
from audit.source.table import Part

Notes = list[tuple[str, str]]


@dataclass
class _Sheet:
    name: str
    hidden: bool
    rows: list[Cells]
    merges: list[Cell]
    header: Header | None = None

    @property
    def size(self) -> int:
        return sum(map(any, self.rows[self.header.end if self.header else 0 :]))

    def holds(self, wanted: Sequence[str]) -> set[str]:
        return set(map(fold, wanted)) & set(map(fold, self.header.names if self.header else ()))

    def __str__(self) -> str:
        return f"{quoted(self.name)} ({'hidden, ' * self.hidden}{self.size:,} row{'s' * (self.size != 1)})"


def open_workbook(duck: Duck, file: File, data: Data, wanted: Sequence[str]) -> Part:
    try:
        with file.errors():
            sheets = _sheets(file, data)
            sheet, header = _choose(sheets, file.name, data, wanted)
            odd = odd_cells(file, sheet.name)
    except (CalamineError, ParseError, BadZipFile, KeyError, ValueError) as error:
        raise AuditError(
            f"Cannot read {file.name} as a workbook: {error}. Save it again, with no password."
        ) from None
    joined = fold(data.join.sheet or "") if data.join else None
    notes = _sheet_notes(sheet, [other for other in sheets if fold(other.name) != joined], file.name)
    notes += _restore_errors(sheet, Body(file.name, header, wanted, []), odd)
    _fill_merged(sheet.rows, [*sheet.merges, *(odd or ())])

    titles = enumerate(sheet.rows[data.skip_lines : header.line], data.skip_lines + 1)
    notes += passed_over(file.name, [(line, cells) for line, cells in titles if any(cells)], "a title")
    body = Body(file.name, header, wanted, sheet.rows[header.end :])
    if body.sample and not data.header_names and (what := body.header_part(body.sample[0])):
        notes += passed_over(file.name, [(header.end + 1, body.sample[0])], what)
        header = header._replace(end=header.end + 1)
        body = Body(file.name, header, wanted, body.sample[1:])
    refuse_totals(duck.engine, body, data, None)
    part = tidy_part(duck, body.rows(enumerate(body.sample, header.end + 1)), header, file.name)
    notes += passed_over(file.name, body.remarks, "a remark")
    return replace(part, sheet=sheet.name, notes=tuple(notes))


def _sheets(file: File, data: Data) -> list[_Sheet]:
    has_merges = file.path.suffix.lower() != ".ods"  # there `odd_cells` finds them
    with CalamineWorkbook.from_path(file.path) as book:
        hidden = {
            sheet.name: sheet.visible != SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        names = [name for name in hidden if not data.sheet or fold(name) == fold(data.sheet)]
        if data.sheet and not names:
            raise AuditError(
                f"{file.name} has no sheet {quoted(data.sheet)}. {suggestion(data.sheet, hidden)}"
            )
        read = (book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names)
        return [_sheet(sheet, hidden[sheet.name], has_merges) for sheet in read]


def _sheet(sheet: CalamineSheet, hidden: bool, has_merges: bool) -> _Sheet:
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    ranges = sheet.merged_cell_ranges if has_merges else []
    merges = [Cell(top, left, height=bottom - top + 1) for (top, left), (bottom, _right) in ranges]
    return _Sheet(sheet.name, hidden, rows, merges)


def _choose(sheets: list[_Sheet], source: str, data: Data, wanted: Sequence[str]) -> tuple[_Sheet, Header]:
    """The sheet that holds the most wanted columns, unless another may be the one that was meant."""
    needed = set(map(fold, wanted))
    _find_headers(sheets, source, data, wanted)
    tables = [(sheet, sheet.header) for sheet in sheets if sheet.header]
    if not tables:
        raise AuditError(f"{source} is empty: it has no header and no rows. Check the export that made it.")
    chosen, header = max(tables, key=lambda table: len(table[0].holds(wanted)))
    held = chosen.holds(wanted)
    if data.sheet or (wanted and not held):
        return chosen, header
    others = [sheet for sheet, _ in tables if sheet is not chosen]
    if alike := [sheet.name for sheet in others if sheet.holds(wanted) == held]:
        raise AuditError(
            f"{source} has more than one sheet that fits: {listing([chosen.name, *alike])}. "
            "Name one in data.sheet."
        )
    if chosen.hidden:
        raise AuditError(
            f"The sheet of {source} that holds the columns, {quoted(chosen.name)}, is hidden, and may be an "
            "old copy. If it is the one to audit, name it in data.sheet."
        )
    for sheet in others:
        if held == needed and sheet.holds(wanted) and sheet.size > chosen.size and not sheet.hidden:
            raise AuditError(
                f"In {source}, the sheet {chosen} holds every column, but {sheet} is fuller and lacks only "
                f"{listing(sorted(needed - sheet.holds(wanted)))}. Name the one to audit in data.sheet."
            )
    return chosen, header


def _find_headers(sheets: list[_Sheet], source: str, data: Data, wanted: Sequence[str]) -> None:
    faults = []
    for sheet in sheets:
        lines = range(data.skip_lines, min(len(sheet.rows), data.skip_lines + SEARCH_LINES))
        candidates = [Header(line, line + 1, sheet.rows[line]) for line in lines]
        if not any(candidate.filled for candidate in candidates):
            continue
        try:
            if data.header_names:
                sheet.header = named_header(candidates, data.header_names, source)
            else:
                sheet.header = find_header(candidates, wanted, source)
        except AuditError as fault:
            # A sheet of notes need not have a header, but a sheet with the wanted columns must be sound.
            if wanted and any(c.holds(wanted) == len(set(map(fold, wanted))) for c in candidates):
                raise
            faults.append(fault)
    if faults and not any(sheet.header for sheet in sheets):
        raise faults[0]


def _sheet_notes(chosen: _Sheet, sheets: list[_Sheet], source: str) -> Notes:
    notes = []
    if chosen.hidden:
        notes.append(
            ("sheet_hidden", f"The sheet {quoted(chosen.name)} of {source} is hidden, and was read.")
        )
    others = sorted((s for s in sheets if s is not chosen and any(map(any, s.rows))), key=lambda s: -s.size)
    if others:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        listed = ", ".join(map(str, others[:5])) + more
        notes.append(("sheets_skipped", f"Of {source}, the sheet {chosen} was read, and not {listed}."))
    return notes


def _restore_errors(sheet: _Sheet, body: Body, odd: list[Cell] | None) -> Notes:
    """An error cell gets the text that it shows, as in a CSV file saved from the sheet."""
    source, rows, end = body.source, sheet.rows, body.header.end
    if odd is None:
        if not (empty := sum(not row[place] for row in rows[end:] if any(row) for place in body.places)):
            return []
        sentence = (
            f"Empty cells in the audited columns of {source}: {empty:,}. In this format an error cell, such "
            "as #N/A, reads as empty too. Save it as .xlsx to tell the two apart."
        )
        return [("error_cells", sentence)]
    used = []
    for cell in odd:
        if not cell.error or cell.row < end or cell.column >= body.width:
            continue
        if cell.column in body.places:
            used.append(cell)
            if cell.error == UNCALCULATED:
                raise AuditError(
                    f"{source}, sheet {quoted(sheet.name)}: the cell {address(cell.row, cell.column)} holds "
                    f"{UNCALCULATED}. Open the workbook in a spreadsheet program, and save it again."
                )
        if cell.error != UNCALCULATED:
            rows += [[""] * body.width for _ in range(cell.row + 1 - len(rows))]
            rows[cell.row][cell.column] = cell.error
    if not used:
        return []
    sentence = (
        f"Error cells in the audited columns of {source}: {len(used):,}, each read as the text that it "
        f"shows. The first is {address(used[0].row, used[0].column)}: {quoted(used[0].error or '')}."
    )
    return [("error_cells", sentence)]


def _fill_merged(rows: list[Cells], cells: list[Cell]) -> None:
    """A cell merged down over several rows shows its value in each of them, and stores it in the first."""
    for cell in cells:
        for row in rows[cell.row + 1 : cell.row + cell.height]:
            if cell.column < len(row) and any(row):
                row[cell.column] = rows[cell.row][cell.column]


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
