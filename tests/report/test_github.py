import re
from urllib.parse import unquote

from audit.report.formats.github import annotations
from tests.helpers import run
from tests.support import WAIVER, audited, gate, of_100


def parsed(result):
    """Level, title and message, as the runner splits a line."""
    lines = annotations(result).splitlines()
    return [
        tuple(map(unquote, re.fullmatch(r"::(\w+) title=([^:,]*)::(.*)", line).groups())) for line in lines
    ]


def levels(result):
    return [level for level, _, _ in parsed(result)]


def test_a_failure_is_an_error_and_a_waived_one_a_warning(tmp_path):
    result = audited(tmp_path, {"A": 60, "B": 60, "C": 30, "D": 30}, waivers=[WAIVER | {"group": {"g": "D"}}])
    notice, error, warning, _ = parsed(result)
    assert error[0] == "error" and error[1].endswith("g is C") and "30.0% (30 of 100)" in error[2]
    assert warning[0] == "warning" and "Retraining" in warning[2]
    assert notice[0] == "notice" and notice[2].startswith("FAIL")


def test_an_incomplete_audit_is_an_error_and_one_with_no_verdict_a_warning(tmp_path):
    assert levels(audited(tmp_path, {"A": 60, "B": 60})) == ["notice"]
    assert levels(audited(tmp_path, {"A": 60, "B": 60}, expect={"min_rows": 201})) == ["notice", "error"]
    assert levels(audited(tmp_path, {"A": 60, "B": 60}, rules=[])) == ["notice", "warning"]


def test_an_expired_waiver_is_a_warning(tmp_path):
    result = audited(tmp_path, {"A": 60, "B": 60}, waivers=[WAIVER | {"expires": "2020-01-01"}])
    assert parsed(result)[1][:2] == ("warning", "An expired waiver")


def test_a_name_adds_no_command_and_no_property(tmp_path):
    rows = of_100(A=60).encode().replace(b" *60", b"\nA,1" * 59).replace(b" *40", b"")
    rows += b'"a,file=x::b%0A\n::notice::c",0\n' * 40
    _, (_, title, message) = parsed(run(tmp_path, rows, gate()))
    assert title.endswith("a,file=x::b%0A\\n::notice::c") and "b%0A\\n" in message


def test_ten_of_a_level_at_most_with_the_rest_counted(tmp_path):
    selected = {"A": 60} | {f"{index}{'x' * 5000}": 10 for index in range(12)}
    _, *errors = parsed(audited(tmp_path, selected, expect={"min_rows": 9999}))
    assert len(errors) == 10 and errors[0][1] == "Incomplete audit" and errors[-1][2].startswith("4 more")
    assert all(len(title) <= 255 and len(message) <= 4096 for _, title, message in errors)
