"""A folder never holds the reports of two runs."""

import pytest

import audit
from tests.helpers import lay_out
from tests.support import command, gate, of_100, tree

EVERY = "json,html,markdown,junit,csv"


@pytest.fixture
def passed(tmp_path):
    """A folder with every report of a pass, and a config that now fails."""
    lay_out(tmp_path, of_100(A=60, B=60), gate())
    assert command(tmp_path, "run", "config.yaml", "--out", "out", "--formats", EVERY).code == 0
    lay_out(tmp_path, of_100(A=60, B=30), gate())
    return tmp_path


def run(folder, formats, *more):
    done = command(folder, "run", "config.yaml", "--out", "out", "--formats", formats, *more)
    assert done.code in (0, 1), done.err
    return sorted(tree(folder / "out"))


def test_the_last_runs_reports_go(passed):
    assert run(passed, "json,pdf") == ["audit.json", "report.pdf"]
    assert run(passed, "junit") == ["junit.xml"]


def test_a_users_own_files_stay_whatever_their_names(passed):
    for name in ("summary.md", "report.pdf", "metrics.csv", "notes.txt"):
        (passed / "out" / name).write_text("mine")
    (passed / "out/report.html").rename(passed / "elsewhere.html")
    (passed / "out/report.html").symlink_to(passed / "elsewhere.html")
    kept = ["audit.json", "metrics.csv", "notes.txt", "report.html", "report.pdf", "summary.md"]
    assert run(passed, "json") == kept


def test_the_baseline_and_the_data_stay(passed):
    assert run(passed, "csv", "--baseline", "out") == ["audit.json", "findings.csv", "metrics.csv"]
    config = {"data": "out/metrics.csv", "attributes": ["attribute"], "outcomes": {"size": "value"}}
    lay_out(passed, None, config)
    assert run(passed, "json") == ["audit.json", "metrics.csv"]


def test_one_result_may_be_written_a_format_at_a_time(passed):
    result = audit.run(passed / "config.yaml")
    for name in ("markdown", "junit", "json", "html"):
        audit.write(result, passed / "out", [name])
    assert command(passed, "render", "out", "--formats", "junit").code == 0
    assert sorted(tree(passed / "out")) == ["audit.json", "junit.xml", "report.html", "summary.md"]


def test_a_portfolios_last_page_goes(passed):
    for formats in ("html", "csv"):
        assert command(passed, "portfolio", "out", "--out", "all", "--formats", formats).code == 0
    assert sorted(tree(passed / "all")) == ["portfolio-findings.csv", "portfolio.csv"]
