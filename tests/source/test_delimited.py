import gzip

import pytest

from audit.source import delimited
from tests.source.sample import BODY, CLEAN, COUNTS, DECISIONS, HEADER, counts, read, refused, save, sizes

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
    "no last line end": CLEAN.rstrip(),
    "glued, with a BOM and capitals": CLEAN.replace("M,", f"\ufeff{HEADER.upper()}\nM,", 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form(tmp_path, form):
    assert counts(read(save(tmp_path, FORMS[form]))) == COUNTS


@pytest.mark.parametrize("end", ["\r\n\r\n", "   \n", ",,,,\n", ",,\n", HEADER + "\n"])
def test_an_odd_line_far_down(tmp_path, end):
    assert counts(read(save(tmp_path, LONG + end))) == TWENTYFOLD


@pytest.mark.parametrize(
    "line, cause",
    [
        ("F,1,1,1\n", "line 422.*has 4"),
        ("F,1\n", "line 422.*has 2"),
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


@pytest.mark.parametrize("rows", [3, 300])
def test_a_row_of_totals(tmp_path, rows):
    config = {"task": "regression", "prediction": "pay", "attributes": ["g"]}
    path = save(tmp_path, "id,g,pay\n" + "7,A,10\n" * rows + f"Total,,{10 * rows}\n\n")
    with refused("row of totals"):
        read(path, config)
    assert sizes(read(path, config, where="id <> 'Total'")) == {"A": rows}


def test_a_group_may_be_called_total(tmp_path):
    assert sizes(read(save(tmp_path, "g,p\nTotal,0\nPart,1\nTotal,1\n"), DECISIONS)) == {
        "Part": 1,
        "Total": 2,
    }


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
