"""`verify` on the reports of an earlier release, true and forged."""

import json
import shutil

import pytest

from audit.publish.edition import public_edition
from audit.result import to_json
from audit.result.attached import attached_result
from tests.helpers import run
from tests.support import audited, gate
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
        ("findings.0.cases.count", 9),
        ("groups.1.counts", None),
        ("findings", []),
        ("findings.0.limits.min", 0.1),
        ("groups.1.metrics.recall.value", 0.5),
        ("data.tally_sha256", None),
        ("data.sha256", "0" * 64),
    ],
)
def test_counts_hashes_values_and_verdicts_are_compared(tmp_path, old, path, value):
    assert verified(tmp_path, edited(old, path, value)).code == 1


def test_a_verdict_that_no_longer_stands_is_said_first(tmp_path):
    stored = edited(of_release(audited(tmp_path, {"A": 60, "B": 30}), "0.1.0"), "verdict", "pass")
    done = verified(tmp_path, stored)
    assert done.code == 1
    assert "its verdict is pass, and this release gives fail" in " ".join(done.out.split())


def test_notes_and_intervals_are_passed_over_for_an_earlier_release_only(tmp_path):
    result = run(tmp_path, "g,p\nA,1 *40\nA,0 *9\nB,1 *40\nB,0 *9\n,1", gate())
    for path, value in (("notes", []), ("findings.0.low", 0.5)):
        done = verified(tmp_path, edited(of_release(result, "0.1.0"), path, value))
        assert done.code == 0 and "not its intervals, its notes" in done.out
        for release in ("0.3.0", "9.9.9", "old"):
            assert verified(tmp_path, edited(of_release(result, release), path, value)).code == 1


def test_an_earlier_public_edition_is_compared_in_what_it_shows(tmp_path):
    edition = of_release(
        public_edition(
            audited(tmp_path, {"A": 60, "B": 55, "C": 2, "D": 50}, attributes={"g": {"reference": "D"}}), 5
        ),
        "0.2.0",
    )
    assert verified(tmp_path, edition).code == 0
    for path, value in (
        ("findings.0.value", 0.99),
        ("suppression.hidden_findings.fail", 0),
        ("verdict", "pass"),
    ):
        assert verified(tmp_path, edited(edition, path, value)).code == 1
