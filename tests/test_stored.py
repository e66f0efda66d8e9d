"""What a release stored opens whole in every later one. The files in stored/ are never regenerated."""

import csv
import html
import io
import json
import shutil
from pathlib import Path

import pytest

import audit
from audit.pipeline.provenance import config_sha256
from audit.report.formats import render
from audit.result import FORMAT_VERSION, to_json
from audit.result.attached import attached_result
from audit.verify.recompute import verify
from audit.words.names import readable
from tests.helpers import CONFIGS, lay_out
from tests.support import command
from tests.verify.test_recompute import edited

STORED = Path(__file__).parent / "stored"
FIRST, SECOND, THIRD = (STORED / name for name in ("format-1", "format-1-0.2.0", "format-1-0.3.0"))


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


@pytest.mark.parametrize(
    "path", sorted(STORED.rglob("*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_stored_result_opens_whole_and_renders(path):
    result, stored = audit.load(path), json.loads(path.read_bytes())
    assert holds(json.loads(to_json(result)), stored | {"format_version": result.format_version})
    files = render(result, ["html", "markdown", "junit", "csv"])
    table = csv.DictReader(io.StringIO(files["findings.csv"].decode("utf-8-sig")))
    written = {row["id"]: (row["verdict"], float(row["value"]) if row["value"] else None) for row in table}
    assert written == {f["id"]: (f["verdict"], pytest.approx(f["value"])) for f in stored["findings"]}
    names = {name for group in stored["groups"] for name in group["group"].values() if name}
    assert names and all(html.escape(readable(name)) in files["report.html"].decode() for name in names)


def test_the_stored_hashes_are_those_of_a_run_today():
    stored = json.loads((FIRST / "binary.json").read_bytes())
    assert config_sha256(audit.load(FIRST / "binary.json").config) == stored["config_sha256"]
    config = {"label": "has_tumor", "prediction": "flagged", "attributes": ["sex"]}
    today = audit.run(config, FIRST / "binary.csv").data
    assert (today.sha256, today.tally_sha256) == (stored["data"]["sha256"], stored["data"]["tally_sha256"])


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("forecast", [1, 2.5]),
        ("config.trend", "hour"),
        ("config.rules.0.max_odds", 2),
        ("config.rules.0.metric", "lift"),
        ("findings.0.measure", "odds"),
        ("findings.0.odds", 3),
    ],
)
def test_a_later_releases_result_that_cannot_be_read_whole_asks_for_an_upgrade(tmp_path, path, value):
    stored = edited(json.loads((FIRST / "binary.json").read_bytes()), path, value)
    for release, cure in (("99.0.0", "Upgrade"), ("0.1.0", "damaged")):
        (tmp_path / "audit.json").write_text(json.dumps(edited(stored, "versions.bias-audit", release)))
        with pytest.raises(audit.AuditError, match=cure):
            audit.load(tmp_path)


def test_the_first_releases_findings_get_their_standing():
    standings = {f.metric: f.standing for f in audit.load(FIRST / "binary.json").findings if f.breach}
    assert standings["recall"] == "worse"  # 6 of 11 against 10 of 11


def test_a_stored_pdf_still_verifies():
    result = attached_result(FIRST / "binary.pdf")
    with pytest.warns(UserWarning):  # its verdict rests on a baseline
        assert verify(result, FIRST / "binary.csv", None, lambda _step: None) == []


@pytest.mark.parametrize(
    ("release", "report", "data"),
    [
        (SECOND, "funnel.pdf", "funnel.csv"),
        (SECOND, "public.pdf", "hiring.csv"),
        (THIRD, "prompts.pdf", "prompts.csv"),
    ],
    ids=["funnel", "public", "prompts"],
)
def test_the_later_releases_pdfs_still_verify(release, report, data):
    done = command(release, "verify", report, "--data", data)
    assert done.code == 0 and "Verified" in done.out, done.err


@pytest.mark.parametrize("release", [FIRST, SECOND, THIRD], ids=lambda path: path.name)
def test_a_stored_history_is_continued(tmp_path, release):
    shutil.copytree(release / "history", tmp_path / "history")
    config = {"extends": str(CONFIGS / "monthly.yaml"), "name": "monthly", "history": "history", "data": {}}
    result = audit.run(lay_out(tmp_path, None, config), since="2025-10-01", until="2026-01-01")
    assert str(result.compared_with.since) == "2025-07-01"
    assert [change.change for change in result.changes] == ["new"]
