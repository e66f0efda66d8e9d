"""What a release stored opens whole in every later one. The files in stored/ are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

import audit
from audit.report.formats import render
from audit.result import FORMAT_VERSION, to_json
from audit.uses.verify import attached_result, verify
from tests.helpers import CONFIGS, lay_out

STORED = Path(__file__).parent / "stored"
FIRST = STORED / "format-1"


def holds(now, then):
    """Everything that was stored is still there. Fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_the_current_format_has_fixtures_of_each_task():
    tasks = {audit.load(path).config.task for path in STORED.glob(f"format-{FORMAT_VERSION}/*.json")}
    assert tasks == {"binary", "multiclass", "regression"}


@pytest.mark.parametrize("path", sorted(STORED.rglob("*.json")), ids=lambda path: path.stem)
def test_a_stored_result_opens_whole_and_renders(path):
    result, stored = audit.load(path), json.loads(path.read_bytes())
    assert holds(json.loads(to_json(result)), stored | {"format_version": result.format_version})
    files = render(result, ["html", "markdown", "junit", "csv"])
    assert stored["data"]["tally_sha256"].encode() in files["report.html"]


def test_a_stored_pdf_still_verifies():
    result = attached_result(FIRST / "binary.pdf")
    with pytest.warns(UserWarning):  # its verdict rests on a baseline
        assert verify(result, FIRST / "binary.csv", None, lambda _step: None) == []


def test_a_stored_history_is_continued(tmp_path):
    shutil.copytree(FIRST / "history", tmp_path / "history")
    config = {"extends": str(CONFIGS / "monthly.yaml"), "name": "monthly", "history": "history", "data": {}}
    result = audit.run(lay_out(tmp_path, None, config), since="2025-10-01", until="2026-01-01")
    assert str(result.compared_with.since) == "2025-07-01"
    assert [change.change for change in result.changes] == ["new"]
