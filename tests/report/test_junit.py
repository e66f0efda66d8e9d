import xml.etree.ElementTree as ET

import pytest

from audit.report.formats import junit
from tests.helpers import run
from tests.support import PARITY, WAIVER, audited, gate, of_100


def outcomes(result):
    return [case[0].tag for case in ET.fromstring(junit.document(result)).iter("testcase")]


def test_only_a_pass_is_green(tmp_path):
    rows = of_100(A=60, B=60, C=30, D=30) + "E,1 *3\nE,0 *2\n,1 *15\n,0 *25"
    root = ET.fromstring(junit.document(run(tmp_path, rows, gate(waivers=[WAIVER | {"group": {"g": "D"}}]))))
    assert {case.get("name").split()[-1]: case[0].tag for case in root.iter("testcase")} == {
        "B": "system-out",
        "C": "failure",
        "D": "skipped",
        "E": "skipped",
        "missing": "skipped",
    }
    for element in (root, root[0]):
        assert [element.get(key) for key in ("tests", "failures", "errors", "skipped")] == [
            "5",
            "1",
            "0",
            "3",
        ]
    failure = root.find(".//failure")
    assert "30 of 100" in failure.text and failure.get("message") == failure.text


def test_an_incomplete_audit_has_an_error_for_each_reason(tmp_path):
    result = audited(tmp_path, {"A": 60, "B": 60}, expect={"min_rows": 201, "groups": {"g": ["Z"]}})
    assert outcomes(result) == ["error", "error", "system-out"]
    assert len({case.get("name") for case in ET.fromstring(junit.document(result)).iter("testcase")}) == 3


def test_a_report_is_never_empty(tmp_path):
    assert outcomes(audited(tmp_path, {"A": 60}, rules=[])) == ["skipped"]
    assert outcomes(audited(tmp_path, {"A": 60}, data={"path": "data.csv", "where": "g = 'Z'"})) == ["error"]


def test_odd_names_stay_text_and_stay_apart(tmp_path):
    names = [
        "<a&b>]]>",
        "bell\x07",
        "##[error]x",
        "[[ATTACHMENT|notes.txt]]",
        "x" * 600 + "1",
        "x" * 600 + "2",
    ]
    result = audited(tmp_path, {"A": 60} | dict.fromkeys(names, 60), rules=[PARITY | {"name": "ratio 0.8"}])
    document = junit.document(result)
    cases = list(ET.fromstring(document).iter("testcase"))
    assert len({case.get("name") for case in cases}) == 6
    assert {case.get("classname") for case in cases} == {"bias-audit.config.ratio 0_8"}
    assert all(any(case.get("name").endswith(name) for case in cases) for name in ("<a&b>]]>", "##[error]x"))
    assert "##[" not in document and "[[ATTACHMENT|" not in document


@pytest.mark.parametrize(("limit", "most"), [("_MOST_CASES", 1), ("_MOST_BYTES", 10)])
def test_what_does_not_fit_is_counted_and_keeps_its_outcome(tmp_path, monkeypatch, limit, most):
    monkeypatch.setattr(junit, limit, most)
    result = audited(tmp_path, {"A": 60, "B": 60, "C": 30, "D": 30})
    assert outcomes(result) == ["failure", "failure"] and "2 more" in junit.document(result)
