"""`verify` on the reports of an earlier release, true and forged."""

import json
import shutil

import pytest

from audit.result import to_json
from audit.result.attached import attached_result
from tests.helpers import run
from tests.support import PARITY, audited, gate
from tests.test_stored import FIRST
from tests.verify.test_recompute import edited, of_release, verified


@pytest.fixture
def old(tmp_path):
    shutil.copy(FIRST / "binary.csv", tmp_path / "data.csv")
    return json.loads(to_json(attached_result(FIRST / "binary.pdf")))


def test_an_old_result_that_was_stored_again_still_verifies(tmp_path, old):
    assert verified(tmp_path, old).code == 0


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("verdict", "fail"),
        ("findings.0.verdict", "pass"),
        ("findings.0.value", 0.9),
        ("findings.0.low", 0.5),
        ("findings.0.conclusive", True),
        ("findings.0.cases.count", 9),
        ("findings.0.group_low", 0.01),
        ("groups.1.metrics.recall.low", None),
        ("groups.1.metrics", {}),
        ("groups.1.counts", None),
        ("groups.1.baseline_accuracy", None),
        ("changes", None),
        ("findings", []),
        ("data.tally_sha256", None),
        ("data.sha256", "0" * 64),
    ],
)
def test_a_forger_gains_nothing_by_an_old_version_or_a_deleted_field(tmp_path, old, path, value):
    assert verified(tmp_path, edited(old, path, value)).code == 1


def test_a_verdict_that_no_longer_stands_is_said_first(tmp_path):
    stored = edited(of_release(audited(tmp_path, {"A": 60, "B": 30}), "0.1.0"), "verdict", "pass")
    done = verified(tmp_path, stored)
    assert done.code == 1
    assert "its verdict is pass, and this release gives fail" in " ".join(done.out.split())


def test_new_notes_are_told_for_an_earlier_release_only(tmp_path):
    result = run(tmp_path, "g,p\nA,1 *40\nA,0 *9\nB,1 *40\nB,0 *9\n,1", gate())
    done = verified(tmp_path, edited(of_release(result, "0.1.0"), "notes", []))
    assert done.code == 0 and "Not compared" in done.err and "missing_attribute" in done.err
    for release in ("0.3.0", "9.9.9", "old"):
        assert verified(tmp_path, edited(of_release(result, release), "notes", [])).code == 1


def test_another_reference_under_a_control_is_told_and_its_verdict_compared(tmp_path):
    rows = "g,job,p\n" + "".join(
        f"{g},{job},1 *{k}\n{g},{job},0 *{100 - k}\n"
        for g, k in zip("ABC", (60, 55, 30), strict=True)
        for job in "xy"
    )
    result = run(
        tmp_path, rows, gate(positive_is="favorable", rules=[PARITY | {"against": "best", "control": "job"}])
    )
    stored = json.loads(to_json(of_release(result, "0.1.0")))
    (worst,) = [finding for finding in stored["findings"] if finding["group"] == {"g": "C"}]
    worst |= {"reference": {"g": "B"}, "value": 30 / 55}
    done = verified(tmp_path, stored)
    assert done.code == 0 and "under a control" in " ".join(done.err.split())
    assert verified(tmp_path, edited(stored, "versions.bias-audit", "0.2.0")).code == 1
    assert verified(tmp_path, stored | {"findings": []}).code == 1
    worst["verdict"] = "pass"
    assert verified(tmp_path, stored).code == 1
