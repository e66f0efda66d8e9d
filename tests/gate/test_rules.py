from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import audit
from tests.helpers import codes, finding, group, run, selections

PARITY = {"metric": "selection_rate", "min_ratio": 0.8}
FAVORABLE = {"prediction": "p", "positive_is": "favorable", "attributes": ["g"], "rules": [PARITY]}
B, C = {"g": "B"}, {"g": "C"}


def counted(config, **groups):
    rows = [(g, p, k if p else n - k) for g, (k, n) in groups.items() for p in (0, 1)]
    return audit.run(config | {"data": {"count": "n"}}, pd.DataFrame(rows, columns=["g", "p", "n"]))


def test_a_value_on_a_limit_passes(tmp_path):
    rule = PARITY | {"max_difference": 0.15, "min": 0.6}
    result = run(tmp_path, selections(A=(75, 100), B=(60, 100)), FAVORABLE | {"rules": [rule]})
    assert result.verdict == "pass" and len(result.findings) == 4


def test_a_value_beyond_a_limit_by_less_than_a_float_shows_still_fails():
    # The ratio is 0.8 less 2e-15.
    result = counted(FAVORABLE, A=(5 * 10**14, 5 * 10**14), B=(4 * 10**14 - 1, 5 * 10**14))
    assert finding(result, B).verdict == "fail"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from([30, 40, 50, 75])), min_size=2, max_size=4))
def test_breaches_agree_with_exact_arithmetic(counts):
    groups = dict(zip("ABCD", counts, strict=False))
    rates = {name: Fraction(*pair) for name, pair in groups.items()}
    expected = {name for name, rate in rates.items() if rate / max(rates.values()) < Fraction(4, 5)}
    result = counted(FAVORABLE, **groups)
    assert {f.group["g"] for f in result.findings if f.breach} == expected
    assert result.verdict == ("fail" if expected else "pass")


def test_the_best_meets_the_floors_and_a_tie_goes_to_the_larger_then_the_first():
    result = counted(FAVORABLE, A=(20, 40), B=(40, 80), C=(40, 80), D=(5, 5))
    assert {f.reference["g"] for f in result.findings} == {"B"}
    small = finding(result, {"g": "D"})
    assert (small.verdict, small.reason, small.breach, small.value) == ("not_judged", "too_small", None, 2)


def test_when_positive_is_adverse_the_best_has_the_fewest():
    rules = [{"metric": "selection_rate", "max_ratio": 1.25}, {"metric": "favorable_rate", "min_ratio": 0.8}]
    result = counted(FAVORABLE | {"positive_is": "adverse", "rules": rules}, A=(10, 100), B=(20, 100))
    assert finding(result, B, metric="selection_rate").value == 2
    assert finding(result, B, metric="favorable_rate").value == pytest.approx(80 / 90)


def test_the_rest_is_everyone_else_whose_group_is_known():
    config = FAVORABLE | {"rules": [PARITY | {"against": "rest"}]}
    found = finding(counted(config, A=(60, 100), B=(40, 100), C=(30, 100), **{"": (40, 40)}), C)
    assert (found.value, found.reference, found.reference_cases.total) == (0.6, None, 200)


def test_ratios_with_zero():
    adverse = FAVORABLE | {
        "positive_is": "adverse",
        "rules": [{"metric": "selection_rate", "max_ratio": 1.25}],
    }
    over_zero = finding(counted(adverse, A=(0, 50), B=(10, 50)), B)
    assert (over_zero.value, over_zero.high, over_zero.verdict) == (None, None, "fail")
    assert finding(counted(adverse, A=(0, 50), B=(0, 50)), B).value == 1
    nobody_selected = counted(FAVORABLE, A=(0, 50), B=(0, 50))
    assert (nobody_selected.verdict, finding(nobody_selected, B).reason) == ("incomplete", "undefined")


@pytest.mark.parametrize(("selected", "breach"), [(19, False), (20, True)])
def test_only_a_gap_smaller_than_ignore_gap_below_is_ignored(selected, breach):
    rule = {"metric": "selection_rate", "max_ratio": 1.25, "ignore_gap_below": 0.01}
    config = FAVORABLE | {"positive_is": "adverse", "rules": [rule]}
    assert finding(counted(config, A=(10, 1000), B=(selected, 1000)), B).breach is breach


CASES = {
    "conclusive breach": ((100, 1000), ["fail", "fail", "fail"]),
    "open breach": ((15, 40), ["fail", "warn", "fail"]),
    "open pass": ((19, 40), ["pass", "pass", "fail"]),
    "conclusive pass": ((500, 1000), ["pass", "pass", "pass"]),
    "too small": ((5, 10), ["not_judged", "not_judged", "fail"]),
}


@pytest.mark.parametrize(("counts", "verdicts"), CASES.values(), ids=CASES)
def test_each_gate_gives_the_documented_verdict(counts, verdicts):
    for fail_on, verdict in zip(("breach", "conclusive_breach", "not_proven"), verdicts, strict=True):
        config = FAVORABLE | {"attributes": {"g": {"reference": "A"}}, "gate": {"fail_on": fail_on}}
        assert finding(counted(config, A=(500, 1000), B=counts), B).verdict == verdict
        advice = config | {"rules": [PARITY | {"severity": "warn"}]}
        assert finding(counted(advice, A=(500, 1000), B=counts), B).verdict == verdict.replace("fail", "warn")


@pytest.mark.parametrize("fail_on", ["breach", "not_proven"])
@pytest.mark.parametrize(("missing_group", "verdict"), [("warn", "warn"), ("not_judged", "not_judged")])
def test_the_missing_group_never_fails(fail_on, missing_group, verdict):
    config = FAVORABLE | {"gate": {"fail_on": fail_on}, "missing_group": missing_group}
    result = counted(config, A=(500, 1000), B=(500, 1000), **{"": (5, 100)})
    missing = finding(result, {"g": None})
    assert (result.verdict, missing.verdict, missing.reason) == ("pass", verdict, "missing_group")


def test_a_group_set_aside_is_neither_judged_nor_the_reference():
    config = FAVORABLE | {"min_group_share": 0.02, "gate": {"fail_on": "not_proven"}}
    result = counted(config, A=(2500, 5000), B=(2500, 5000), C=(100, 100))
    assert (result.verdict, finding(result, C).reason, finding(result, B).value) == ("pass", "set_aside", 1)


def test_a_group_that_the_data_lacks_has_no_representation(tmp_path):
    config = {
        "attributes": {"g": {"population": {"A": 0.6, "B": 0.25, "C": 0.15}}},
        "rules": [{"metric": "representation", "min": 0.8}],
        "min_group_share": 0.02,  # which must not hide it
    }
    result = run(tmp_path, "g,x\nA,1 *90\nB,1 *10\n,1 *20", config)
    assert [finding(result, {"g": g}).value for g in "ABC"] == pytest.approx([1.5, 0.4, 0])
    assert (group(result, g="C").n, finding(result, C).verdict) == (0, "fail")


def test_an_absent_reference_is_an_error_unless_expect_watches_it():
    config = FAVORABLE | {"attributes": {"g": {"reference": "Z"}}}
    with pytest.raises(audit.AuditError, match=r'Groups seen: "A", "B"'):
        counted(config, A=(20, 40), B=(20, 40))
    assert (
        counted(config | {"expect": {"groups": {"g": "Z"}}}, A=(20, 40), B=(20, 40)).verdict == "incomplete"
    )


def test_ids_survive_spelling_order_and_limits(tmp_path):
    rows = "g,h,p\nA,x,1 *40\nB,y,1 *20\nB,y,0 *20"
    config = FAVORABLE | {"attributes": ["g", "h"], "intersections": [["g", "h"]]}
    before = {f.id for f in run(tmp_path, rows, config).findings}
    changed = config | {"intersections": [["h", "g"]], "rules": [PARITY | {"min_ratio": 0.7}]}
    assert {f.id for f in run(tmp_path, rows.upper(), changed).findings} == before and len(before) == 3


def test_the_best_within_strata_is_not_the_crude_best(tmp_path):
    # B is chosen more often overall, because it applies to the easy job, and half as often as A within each.
    rows = "g,job,p,n\nA,easy,1,90\nA,easy,0,10\nA,hard,1,200\nA,hard,0,800\n"
    rows += "B,easy,1,450\nB,easy,0,550\nB,hard,1,10\nB,hard,0,90"
    config = FAVORABLE | {"data": {"path": "data.csv", "count": "n"}, "rules": [PARITY | {"control": "job"}]}
    result = run(tmp_path, rows, config)
    assert (finding(result, B).value, result.verdict) == (pytest.approx(0.5), "fail")
    assert "simpsons_paradox" in codes(result)


def test_the_four_fifths_figures():
    config = {"extends": "four_fifths", "prediction": "p", "positive_is": "favorable", "attributes": ["g"]}
    tests = finding(counted(config, A=(48, 80), B=(12, 40)), B).adverse_impact
    # By hand: pooled rate 0.5, so Z = −0.3 / √(0.25 · (1/40 + 1/80)). The p is scipy's fisher_exact.
    assert (tests.z, tests.fisher_p) == pytest.approx((-3.098, 0.003409), rel=2e-4)
    assert (tests.shortfall_to_reference, tests.shortfall_to_limit) == (12, 8)  # 7.2 people is 8
