from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest
import xlwt

from tests.source.sample import COUNTS, DECISIONS, counts, frame, read, refused, save, sizes

KINDS = ["xlsx", "xls", "ods"]


def workbook(path, merge=None, **sheets):
    """`merge` is (top, bottom) in the first column of the first sheet."""
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for r, row in enumerate(rows):
                for c, cell in enumerate(row):
                    style = xlwt.easyxf(num_format_str="dd/mm/yyyy" if isinstance(cell, date) else "General")
                    if cell is not None:
                        sheet.write(r, c, cell, style)
            if merge:
                sheet.merge(*merge, 0, 0)
        book.save(path)
        return path
    with pd.ExcelWriter(path, engine="odf" if path.suffix == ".ods" else "openpyxl") as writer:
        for name, rows in sheets.items():
            even = [row + [None] * (max(map(len, rows)) - len(row)) for row in rows]
            pd.DataFrame(even, dtype=object).to_excel(writer, sheet_name=name, header=False, index=False)
        if merge and path.suffix == ".xlsx":
            writer.book.active.merge_cells(f"A{merge[0] + 1}:A{merge[1] + 1}")
        elif merge:
            cell = writer.book.spreadsheet.firstChild.childNodes[merge[0]].firstChild
            cell.setAttribute("numberrowsspanned", merge[1] - merge[0] + 1)
    return path


def table():
    return [list(frame().columns), *frame().to_numpy().tolist()]


@pytest.mark.parametrize("kind", KINDS)
def test_the_sheet_that_holds_the_columns(tmp_path, kind):
    rows = [["Validation set"], [], *([None, *row] for row in table())]
    path = workbook(tmp_path / f"a.{kind}", Notes=[["Made in March"], [1, 2]], Data=rows)
    assert counts(read(path)) == COUNTS


def test_two_sheets_that_fit(tmp_path):
    path = workbook(tmp_path / "a.xlsx", January=table()[:3], February=table())
    with refused("January.*February.*data.sheet"):
        read(path)
    with refused('Did you mean "February"'):
        read(path, sheet="Febuary")
    assert counts(read(path, sheet="february")) == COUNTS


def test_no_header(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Notes=[["Title"], ["Remark"]], Data=[["Title"], *table()[1:]])
    assert counts(read(path, header_names=table()[0], skip_lines=1)) == COUNTS


@pytest.mark.parametrize("kind", KINDS)
def test_cells_merged_down(tmp_path, kind):
    rows = [["g", "p"], ["A", 1], [None, True], [None, 0.0], [None, 0], ["B", 1]]
    path = workbook(tmp_path / f"a.{kind}", merge=(1, 3), Data=rows)
    assert sizes(read(path, DECISIONS)) == {"A": 3, "B": 1, None: 1}


@pytest.mark.parametrize("kind", KINDS)
def test_date_cells(tmp_path, kind):
    days = [date(2026, 1, 2), datetime(2026, 1, 31, 23, 59, 59), date(2026, 2, 1)]
    path = workbook(tmp_path / f"a.{kind}", Data=[["g", "p", "d"], *(["A", 1, day] for day in days)])
    result = read(path, DECISIONS | {"trend": "month"}, date={"column": "d", "format": "%d/%m/%Y"})
    assert {period.period: period.groups[0].n for period in result.periods} == {"2026-01": 2, "2026-02": 1}


def test_an_error_cell_is_empty_and_its_row_is_counted(tmp_path):
    book = openpyxl.Workbook()
    for row in [["g", "p"], ["A", 1], ["#N/A", 1], ["A", "#DIV/0!"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    result = read(tmp_path / "a.xlsx", DECISIONS)
    assert sizes(result) == {"A": 1, None: 1} and result.data.excluded == {"missing_prediction": 1}


def test_a_row_of_totals(tmp_path):
    with refused("row of totals"):
        read(workbook(tmp_path / "a.xlsx", Data=[["g", "p"], ["A", 1], ["A", 0], ["Total", 1]]), DECISIONS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_workbook(tmp_path, kind):
    whole = workbook(tmp_path / f"a.{kind}", Data=table()).read_bytes()
    for content in (whole[: len(whole) // 2], b"<html></html>", b""):
        with refused(f"b.{kind}"):
            read(save(tmp_path, content, f"b.{kind}"))
