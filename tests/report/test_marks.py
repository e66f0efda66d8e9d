"""A mark says the same wherever it stands, and is explained there. The data is synthetic."""

from tests.helpers import lay_out, run
from tests.report.results import page_of
from tests.support import PARITY, at, audited, command, gate, of_100

BOTH_WAYS = {"positive_is": "favorable", "rules": [PARITY | {"max_ratio": 1.25}]}
TABLES = {"report": {"impact_tables": True}, "attributes": ["g"], "positive_is": "favorable"}


def test_a_notebook_tells_a_favoured_group_from_a_harmed_one(tmp_path):
    table = audited(tmp_path, {"A": 40, "B": 80, "C": 10}, **BOTH_WAYS)._repr_html_().split("</table>")[0]
    favoured, harmed = (next(row for row in table.split("<tr>") if f">g {name}<" in row) for name in "BC")
    assert ">▲ 80.0%<" in favoured and ">● 10.0%<" in harmed


def test_a_notebook_names_the_segment_of_a_failure(tmp_path):
    rows = "site,g,p\nX,A,1 *900\nX,B,1 *900\nY,A,1 *100\nY,B,1 *20\nY,B,0 *80"
    shown = run(tmp_path, rows, gate(segments=["site"]))._repr_html_()
    assert "20.0%" in shown.partition("<table>")[2].partition("site is Y")[2]


def test_an_impact_table_explains_the_mark_of_a_recent_breach(tmp_path):
    rows = "day,g,p\n" + "".join(
        f"2025-{month:02}-15,{group},1 *{k}\n2025-{month:02}-15,{group},0 *{300 - k}\n"
        for month in range(1, 13)
        for group, k in (("A", 180), ("B", 80 if month > 10 else 180))
    )
    result = run(tmp_path, rows, gate(data={"path": "data.csv", "date": "day"}, trend="month", **TABLES))
    assert not result.findings[0].breach and "● Worse off, clearly." in page_of(result)


def test_earlier_runs_say_that_a_small_gap_outside_the_limit_is_no_breach(tmp_path):
    rules = [PARITY | {"ignore_gap_below": 0.4}]
    config = lay_out(tmp_path, of_100(A=70, B=40), gate(rules=rules, history="history"))
    for day in (1, 2):
        with at(f"2026-01-0{day}T00:00:00+00:00"):
            assert command(tmp_path, "run", config, "--formats", "html", "--out", "out").code == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "0 of 1 earlier run would" in page
