import gzip

import pytest

from audit.source.files import delimited
from audit.source.files.header import Header, find_header
from tests.source.sample import (
    BODY,
    CLEAN,
    COUNTS,
    DECISIONS,
    HEADER,
    counts,
    frame,
    opened,
    read,
    refused,
    save,
    sizes,
)

LONG = HEADER + "\n" + BODY * 20  # longer than the lines in which the header is sought
TWENTYFOLD = {name: tuple(20 * n for n in four) for name, four in COUNTS.items()}
FORMS = {
    "sep line and BOM": "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "old Mac with a title": ("Report\n\n" + CLEAN).replace("\n", "\r"),
    "title with a stray quote": '"Q1 report\n' + CLEAN,
    "title that names a column": "By sex\nsex\n" + CLEAN,
    "two header rows": "Person,Outcome,Outcome\n" + CLEAN,
    "numbered columns": "1,2,3\n" + CLEAN,
    "empty rows": HEADER + "\n\n,,\n  \n" + BODY + ", ,\n",
    "padded quotes": CLEAN.replace("F,", '  "F",'),
    "code fence": f"```csv\n{CLEAN}```\n",
    "comments": "# made in March\n" + CLEAN.replace("M,", "# men, at last\n// more\n# padded,,\nM,", 1),
    "units": f"{HEADER}\n,-,(0/1)\n{BODY}",
    "footnotes": CLEAN + "Source: HR,,\n\nFigures are provisional\n(21 rows)\n",
    "spaces": "Title\n" + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "R's write.csv": '"",' + HEADER + "".join(f'\n"{n}",{row}' for n, row in enumerate(BODY.split(), 1)),
    "R's write.table": '"sex" "label" "flagged"'
    + "".join(f'\n"{n}" {row.replace(",", " ")}' for n, row in enumerate(BODY.split(), 1)),
    "equal columns": "".join(f"{line},{line.split(',')[1]}\n" for line in CLEAN.split()),
    "no last line end": CLEAN.rstrip(),
    "glued, with a BOM and capitals": CLEAN.replace("M,", f"\ufeff{HEADER.upper()}\nM,", 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form(tmp_path, form):
    result = read(save(tmp_path, FORMS[form]))
    assert counts(result) == COUNTS and result.data.rows == 21


@pytest.mark.parametrize(
    "end", ["\r\n\r\n", "   \n", ",,,,\n", ",,\n", HEADER + "\n", "# end\n", "Note: x,,"]
)
def test_an_odd_line_far_down(tmp_path, end):
    assert counts(read(save(tmp_path, LONG + end))) == TWENTYFOLD


@pytest.mark.parametrize(
    "line, cause",
    [
        ("F,1,1,1\n", "line 422.*has 4"),
        ("F,1\n", "line 422.*has 2"),
        ("\nF", "line 423.*has 1"),
        ("#17,1\n", "line 422.*has 2"),
        ("F,1", "line 422.*has 2"),
        ('"F,1,1\nM,1,1\n', "line 422.*never closed"),
        ('F,1,"1\nM,1,1\n', "line 422.*never closed"),
        ('"F"x,1,1\n', "line 422.*closing quote"),
    ],
)
def test_a_broken_row_is_named(tmp_path, line, cause):
    with refused(cause):
        read(save(tmp_path, LONG + line))


@pytest.mark.parametrize("line", ["A,1\n", "A,1,x,y\n", 'A,1,"x\nB,0,x\n'])
def test_a_broken_row_is_named_though_its_last_column_is_unused(tmp_path, line):
    with refused("line 302"):
        read(save(tmp_path, "g,p,note\n" + "A,1,x\n" * 300 + line + "A,1,x\n"), DECISIONS)


@pytest.mark.parametrize("inner, end", [("\n", "\r\n"), ("\r\n", "\n"), ("\r", "\n")])
def test_another_line_break_within_the_first_row(tmp_path, inner, end):
    path = save(tmp_path, f'g,p,note{end}A,1,"two{inner}lines"{end}B,1,{end}')
    assert sizes(read(path, DECISIONS)) == {"A": 1, "B": 1}


def test_lines_are_counted_as_an_editor_does(tmp_path):
    with refused("line 6"):
        read(save(tmp_path, 'Title\ng,p\n"two\nlines",1\n\nA,1,1\n'), DECISIONS)


@pytest.mark.parametrize("text", [LONG, "Title\n\n" + LONG.replace("\n", ",\n") + ",,,\n"])
def test_a_tidy_file_is_not_copied(tmp_path, monkeypatch, text):
    monkeypatch.delattr(delimited, "tidy_part")
    assert counts(read(save(tmp_path, text))) == TWENTYFOLD


def test_rows_above_the_header_are_not_taken_for_titles(tmp_path):
    path = save(tmp_path, "F,1,1\n" + CLEAN)
    with refused("line 1: this looks like a row.*skip_lines to 1"):
        read(path)
    assert counts(read(path, skip_lines=1)) == COUNTS


def test_a_header_is_found_with_no_column_to_look_for():
    lines = [["Title", "", ""], ["", "race", "hired"], ["1", "A", "1"], ["2", "B", "0"]]
    assert find_header([Header(n, n + 1, cells) for n, cells in enumerate(lines)], [], "a.csv").line == 1


def test_what_is_passed_over_is_noted(tmp_path):
    notes, (file,) = opened(save(tmp_path, "g,p\nA,1\n# one\nB,0\n# two\n"))
    assert notes["lines_skipped"].startswith("2 lines") and 'line 3: "# one"' in notes["lines_skipped"]
    assert "sheet" not in file and not opened(save(tmp_path, "sep=;\ng;p\nA;1\n"))[0]


def test_rows_that_resemble_remarks_or_units_are_rows(tmp_path):
    result = read(save(tmp_path, "g,p\n,NA\n# of kids,1\n#N/A,\n\nNew York,\nA,1\nA,0\n"), DECISIONS)
    assert (result.data.rows, result.data.rows_used) == (6, 3)
    assert read(save(tmp_path, "g,p\nX,\n01,1\n01,0\n"), DECISIONS).data.rows == 3
    with refused('holds "maybe"'):
        read(save(tmp_path, "g,p\nC,maybe\nA,1\nA,0\n"), DECISIONS)


@pytest.mark.parametrize(
    "text",
    [
        " g | p\n---+---\n A | 1\n B | 0\n(2 rows)\n",
        "| g | p |\n|:---|---:|\n| A | 1 |\n| B | 0 |\n",
        "x g p\n0,5 A 1\n1,5 B 0\n",
    ],
    ids=["psql", "Markdown", "spaces and decimal commas"],
)
def test_tables_that_were_printed(tmp_path, text):
    assert sizes(read(save(tmp_path, text), DECISIONS)) == {"A": 1, "B": 1}


def test_a_missing_cell_between_spaces_is_an_error(tmp_path):
    with refused("line 3.*has 2"):
        read(save(tmp_path, "g x p\nA 1 1 \nA  1 \nA 1 1 \n"), DECISIONS)


@pytest.mark.parametrize("above, between", [(0, 0), (1, 30), (500, 300)])
@pytest.mark.parametrize("name, encoding", [("a.csv", "utf-8"), ("a.csv.gz", "utf-8"), ("a.csv", "utf-16")])
def test_two_lone_quotes_swallow_no_rows(tmp_path, above, between, name, encoding):
    row = "A,fine,1\n"
    text = ("g,note,p\n" + row * above + 'A,",0\n' + row * between + 'A,",0\n' + row * 3).encode(encoding)
    with refused(f"line {above + 2}: a quote opens here and closes on line {above + between + 3}"):
        read(
            save(tmp_path, gzip.compress(text) if ".gz" in name else text, name), DECISIONS, encoding=encoding
        )


def test_prose_over_several_lines_is_one_value(tmp_path):
    text = "g,note,p\n" + 'A,"Dear Sir, hello\nwell, yes, no\nregards, Al",1\nB,,0\n' * 150
    assert sizes(read(save(tmp_path, text), DECISIONS)) == {"A": 150, "B": 150}


def test_very_many_columns_and_a_blank_row(tmp_path):
    lines = ["g,p" + "".join(f",x{n}" for n in range(3000)), "A,1" + ",0" * 3000, "," * 3001]
    assert read(save(tmp_path, "\n".join(lines)), DECISIONS).data.rows == 1


@pytest.mark.parametrize(
    "content, name",
    [
        (b"$FL2@(#) IBM SPSS STATISTICS" + b" " * 36 + b"\2\0\0\0", "SPSS"),
        (b"\0" * 12 + b"\xc2\xea\x81\x60\xb3\x14", "SAS"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!", "SAS"),
        (lambda path: frame().to_stata(path, version=114), "Stata"),
        (lambda path: frame().to_stata(path, version=118), "Stata"),
        (lambda path: frame().to_feather(path), "Arrow or Feather"),
    ],
    ids=range(6),
)
def test_another_format_is_named(tmp_path, content, name):
    content(tmp_path / "a.bin") if callable(content) else save(tmp_path, content, "a.bin")
    with refused(f"it is an? {name}"):
        read(tmp_path / "a.bin", encoding="latin-1")


def test_a_file_with_no_header(tmp_path):
    path = save(tmp_path, "|made by hand\n" + BODY.replace(",", ", "))
    with refused("header_names.*skip_lines"):
        read(path)
    with refused("line 1.*lists 3 columns"):
        read(path, header_names=HEADER.split(","))
    assert counts(read(path, header_names=HEADER.split(","), skip_lines=1)) == COUNTS


def test_two_columns_of_one_name(tmp_path):
    with refused('2 columns named "g"'):
        read(save(tmp_path, "g,p,G\nA,1,B\n"), DECISIONS)


@pytest.mark.parametrize("text", ["", "\n\n", HEADER, HEADER + "\n,,\n"])
def test_no_rows(tmp_path, text):
    with refused("no rows"):
        read(save(tmp_path, text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_is_never_guessed(tmp_path, encoding):
    path = save(tmp_path, ("g,p\n" + "A,1\n" * 5000 + "Perú,0\n").encode(encoding))
    with refused("data.encoding"):
        read(path, DECISIONS)
    assert sizes(read(path, DECISIONS, encoding=encoding)) == {"A": 5000, "Perú": 1}


def test_gzip_in_several_members(tmp_path):
    packed = gzip.compress(CLEAN.encode()) + gzip.compress((BODY * 19).encode())
    assert counts(read(save(tmp_path, packed, "a.csv.gz"))) == TWENTYFOLD


@pytest.mark.parametrize("lost", [1, 8, 40, 600])
def test_a_gzip_file_that_is_cut_off(tmp_path, lost):
    packed = gzip.compress((CLEAN + BODY * 5000).encode())
    with refused("cut off"):
        read(save(tmp_path, packed[:-lost], "a.csv.gz"))


def test_a_file_that_is_not_what_its_name_says(tmp_path):
    with refused("is a gzip file"):
        read(save(tmp_path, gzip.compress(CLEAN.encode())))
    with refused("not a gzip file"):
        read(save(tmp_path, CLEAN, "a.csv.gz"))
