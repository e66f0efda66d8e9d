import csv
import io

from audit.report.formats.spreadsheet import tables
from tests.support import audited


def read(result, name):
    content = tables(result)[name]
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_figures_are_plain_numbers_and_an_undefined_one_is_empty(tmp_path):
    rule = {"metric": "selection_rate", "max_difference": 0.1, "max_ratio": 1.25}
    result = audited(tmp_path, {"A": 50, "É": 25}, rules=[rule])
    values = {row["measure"]: row["value"] for row in read(result, "findings.csv")}
    assert values == {"ratio": "0.5", "difference": "-0.25"}
    rates = {
        row["group"]: row["value"] for row in read(result, "metrics.csv") if row["metric"] == "selection_rate"
    }
    assert rates == {"Everyone": "0.375", "A": "0.5", "É": "0.25"}
    assert read(audited(tmp_path, {"A": 0, "B": 0}), "findings.csv")[0]["value"] == ""


def test_no_name_becomes_a_formula(tmp_path):
    names = ["=1+1", "+1", "-x", "@SUM(A1)", "x;=2", "＝3"]
    result = audited(tmp_path, {"A": 60} | dict.fromkeys(names, 30))
    for name in ("metrics.csv", "findings.csv"):
        groups = {row["group"] for row in read(result, name)} - {"A", "Everyone"}
        assert groups == {"'=1+1", "'+1", "'-x", "'@SUM(A1)", "x;'=2", "'＝3"}


def test_the_passes_of_an_incomplete_audit_say_so(tmp_path):
    (row,) = read(audited(tmp_path, {"A": 60, "B": 60}, expect={"min_rows": 201}), "findings.csv")
    assert (row["verdict"], row["audit_verdict"]) == ("pass", "incomplete")
