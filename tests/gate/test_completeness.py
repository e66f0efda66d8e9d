import pytest

from tests.helpers import codes, run, selections

PARITY = {"metric": "selection_rate", "min_ratio": 0.8}
CONFIG = {"prediction": "p", "positive_is": "favorable", "attributes": ["g"], "rules": [PARITY]}
EQUAL = selections(A=(20, 40), B=(20, 40))
DATED = CONFIG | {"data": {"path": "data.csv", "date": "d"}, "expect": {"max_gap_days": 7}}


def dated(*days):
    return "g,p,d\n" + "".join(f"{g},{p},2026-01-{day:02} *15\n" for g in "AB" for p in "01" for day in days)


@pytest.mark.parametrize(
    ("rows", "extra", "words"),
    [
        (EQUAL, {"expect": {"min_rows": 81}}, "Only 80 rows"),
        (EQUAL, {"expect": {"groups": {"g": ["a", "C"]}}}, 'No rows have g "C"'),
        (EQUAL + "A, *5", {}, "5 of 85 rows"),
        (EQUAL + ",1 *27", {}, "25.2% of the rows unjudged"),
        (EQUAL + "C,1 *7\nC,0 *7\nD,1 *7\nD,0 *6", {}, "25.2% of the rows unjudged"),
        (selections(A=(5, 10), B=(5, 10)), {}, "too small"),
        (selections(A=(20, 40)), {}, "fewer than two groups"),
        (selections(A=(20, 40)), {"rules": [PARITY | {"min": 0.1}]}, "fewer than two groups"),
        (EQUAL, {"data": {"path": "data.csv", "where": "g = 'Z'"}}, "No rows are left"),
        ("g,p\nA, *40\nB, *40", {}, "80 of 80 rows"),
    ],
)
def test_what_the_data_cannot_answer_is_no_pass(tmp_path, rows, extra, words):
    result = run(tmp_path, rows, CONFIG | extra)
    assert result.verdict == "incomplete" and words in " ".join(result.incomplete)


@pytest.mark.parametrize(
    ("rows", "outcome", "verdict"),
    [
        ("A,0.2 *40\nB,0.9 *40", {"score": {"column": "x", "threshold": 50}}, "incomplete"),
        (
            "A,Rejected *40\nB,Rejected *40",
            {"prediction": {"column": "x", "positive": "Rejectd"}},
            "incomplete",
        ),
        (
            "A,ok *40\nB,ok *40",
            {"prediction": {"column": "x", "positive": "risky", "negative": "ok"}},
            "incomplete",
        ),
    ],
)
def test_one_outcome_for_all_through_a_slip_is_no_pass(tmp_path, rows, outcome, verdict):
    config = {"extends": "four_fifths", "positive_is": "adverse", "attributes": ["g"]} | outcome
    result = run(tmp_path, "g,x\n" + rows, config)
    assert result.verdict == verdict and "one_decision" in codes(result)


def test_shares_exactly_on_their_limits_are_met(tmp_path):
    rows = selections(A=(20, 30), B=(18, 27)) + ",1 *19\nA, *4"  # 19 of 76 unknown, and 4 of 80 excluded
    assert run(tmp_path, rows, CONFIG | {"min_group_size": 1}).verdict == "pass"


def test_a_failure_comes_before_incomplete_and_keeps_its_reasons(tmp_path):
    result = run(tmp_path, selections(A=(20, 40), B=(5, 40)), CONFIG | {"expect": {"min_rows": 1000}})
    assert result.verdict == "fail" and result.incomplete


def test_with_no_rule_that_can_fail_there_is_no_verdict(tmp_path):
    assert run(tmp_path, EQUAL, CONFIG | {"rules": [PARITY | {"severity": "warn"}]}).verdict == "none"


def test_strata_with_nobody_to_compare_are_unjudged(tmp_path):
    rows = "g,job,p\nA,shared,1 *20\nA,shared,0 *20\nB,shared,1 *20\nB,shared,0 *20\nA,alone,1 *120"
    result = run(tmp_path, rows, CONFIG | {"rules": [PARITY | {"control": "job"}]})
    assert result.verdict == "incomplete" and "60.0% of the rows" in " ".join(result.incomplete)


@pytest.mark.parametrize(
    ("days", "window", "verdict"),
    [
        ((1, 8, 15), {}, "pass"),
        ((1, 9), {}, "incomplete"),
        ((8, 15), {"since": "2026-01-01", "until": "2026-01-22"}, "pass"),
        ((9, 15), {"since": "2026-01-01", "until": "2026-01-22"}, "incomplete"),
        ((8, 14), {"since": "2026-01-01", "until": "2026-01-22"}, "incomplete"),
        ((1, 2), {"since": "2026-01-01"}, "incomplete"),  # an open window ends today, so this feed is stale
        ((1, 2), {"since": "2026-02-01", "until": "2026-02-03"}, "incomplete"),
    ],
)
def test_gaps_in_the_dates(tmp_path, days, window, verdict):
    assert run(tmp_path, dated(*days), DATED, **window).verdict == verdict


def test_a_rare_class_leaves_only_its_own_rows_unjudged(tmp_path):
    config = {"task": "multiclass", "label": "y", "prediction": "p", "attributes": ["g"]}
    rows = "g,y,p\n" + "".join(f"{g},a,a *30\n{g},b,b *30\n{g},rare,a\n" for g in "AB")
    every = run(tmp_path, rows, config | {"rules": [{"metric": "recall", "min": 0.5}]})
    only = run(tmp_path, rows, config | {"rules": [{"metric": "recall", "min": 0.5, "class": "RARE"}]})
    assert (every.verdict, only.verdict) == ("pass", "incomplete")
