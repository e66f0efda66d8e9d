"""A changed rule resolves nothing, and a gap that a rule ignores is a breach nowhere."""

import pytest

import audit
from audit.report.formats import render
from tests.helpers import lay_out, run, selections
from tests.support import PARITY, WAIVER, audited, command, gate


@pytest.mark.parametrize(
    ("selected", "rule", "change"),
    [
        (30, {"min_ratio": 0.4}, "limit_changed"),
        (30, {"ignore_gap_below": 0.35}, "limit_changed"),
        (45, {"against": "rest"}, "limit_changed"),  # 45% against 50% of A and C
        (55, {"min_ratio": 0.4}, "resolved"),
    ],
)
def test_a_breach_is_resolved_only_if_the_old_rule_would_pass_it(tmp_path, selected, rule, change):
    before = audited(tmp_path, {"A": 60, "B": 30, "C": 40})
    after = audited(tmp_path, {"A": 60, "B": selected, "C": 40}, rules=[PARITY | rule])
    changes = {one.finding.group["g"]: one.change for one in audit.compare(before, after).changes}
    assert changes["B"] == change


def test_an_earlier_runs_ignored_gap_is_no_breach(tmp_path):
    config = gate(history="past", rules=[PARITY | {"ignore_gap_below": 0.05}])
    for selected in (2, 1):  # 2% against 6% is ignored, and 1% is not
        lay_out(tmp_path, selections(A=(60, 1000), B=(10 * selected, 1000)), config)
        command(tmp_path, "run", "config.yaml", "--formats", "json")
    result = audit.run(tmp_path / "config.yaml")
    assert [len(past.breaches) for past in result.past_runs] == [0, 1]


def test_a_cut_off_whose_gap_is_ignored_meets_the_limit(tmp_path):
    rows = "g,s\nA,0.9 *4\nA,0.6 *56\nA,0.1 *40\nB,0.9 *2\nB,0.6 *18\nB,0.1 *80"
    score = {"column": "s", "threshold": 0.5}
    result = run(
        tmp_path, rows, gate(prediction=None, score=score, rules=[PARITY | {"ignore_gap_below": 0.05}])
    )
    (series,) = result.score.sweeps[0].series
    at_top = [place for place, value in enumerate(series.values) if value == 0.5]  # 2% against 4%
    assert at_top and not any(series.breaches[place] for place in at_top) and any(series.breaches)


def test_a_waivers_cap_is_written_out(tmp_path):
    rules = [{"name": "parity", "metric": "pay", "max_difference": 10}]
    keys = {"outcomes": {"pay": "x"}, "prediction": None, "waivers": [WAIVER | {"up_to": 1234567}]}
    result = run(tmp_path, "g,x\nA,10 *20\nA,20 *20\nB,50 *20\nB,70 *20", gate(rules=rules, **keys))
    assert all(b"1,234,567" in text for text in render(result, ["html", "markdown"]).values())
