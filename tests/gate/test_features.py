"""How segments, stages, a champion and the late alarm bear on a verdict."""

import pytest
from scipy.stats import norm
from statsmodels.stats.proportion import confint_proportions_2indep

import audit
from tests.helpers import codes, finding, run, selections
from tests.support import PARITY, WAIVER, gate

B = {"g": "B"}
FUNNEL = {"prediction": None, "stages": ["screened", "offered"]}


def within(column, **parts):
    """Each part gives the selected of A and of B, out of 200 each."""
    return f"g,{column},p\n" + "".join(
        f"{g},{part},1 *{k}\n{g},{part},0 *{200 - k}\n"
        for part, counts in parts.items()
        for g, k in zip("AB", counts, strict=True)
    )


JOBS = within("job", Sales=(100, 60), Stores=(100, 140))
# B is screened at 0.5 of A's rate, and then offered at twice A's: the same from start to end.
STEPS = "g,screened,offered\nA,1,1 *50\nA,1,0 *150\nA,0, *200\nB,1,1 *50\nB,1,0 *50\nB,0, *300"
MONTHS = within("day", **{f"2026-{month:02}-15": (120, 120 if month < 11 else 60) for month in range(1, 13)})
MONTHLY = gate(data={"path": "data.csv", "date": "day"}, trend="month")


def test_a_segment_fails_where_the_pool_passes(tmp_path):
    assert run(tmp_path, JOBS, gate()).verdict == "pass"
    result = run(tmp_path, JOBS, gate(segments=["job"]))
    assert result.verdict == "fail" and len({f.id for f in result.findings}) == 3
    assert finding(result, B, segment={"job": "Sales"}).value == pytest.approx(0.6)
    assert finding(result, B, segment=None).id == run(tmp_path, JOBS, gate()).findings[0].id


def test_segments_that_lack_the_reference_count_as_unjudged(tmp_path):
    rows = within("job", Sales=(100, 100)) + "B,Stores,1 *100\nB,Stores,0 *100"
    result = run(tmp_path, rows, gate(segments=["job"]))
    assert result.verdict == "incomplete" and "33.3%" in result.incomplete[0]


def test_an_even_bottom_line_does_not_excuse_a_step(tmp_path):
    result = run(tmp_path, STEPS, gate(**FUNNEL))
    assert {f.stage: f.value for f in result.findings} == pytest.approx(
        {None: 1, "screened": 0.5, "offered": 2}
    )
    assert result.verdict == "fail"


@pytest.mark.parametrize(
    ("rows", "keys", "scope", "verdict"),
    [
        (JOBS, {"segments": ["job"]}, {"segment": {"job": "sales"}}, "pass"),
        (JOBS, {"segments": ["job"]}, {"segment": {"job": "Stores"}}, "fail"),
        (STEPS, FUNNEL, {"stage": "screened"}, "pass"),
        (STEPS, FUNNEL, {"stage": "offered"}, "fail"),
    ],
)
def test_a_waiver_covers_only_its_segment_or_stage(tmp_path, rows, keys, scope, verdict):
    result = run(tmp_path, rows, gate(**keys, waivers=[WAIVER | scope]))
    assert result.verdict == verdict and ("waiver_unused" in codes(result)) == (verdict == "fail")


def test_a_baseline_does_not_excuse_a_breach_that_has_moved_to_another_segment(tmp_path):
    config = gate(segments=["job"])
    before = run(tmp_path, JOBS, config)
    assert run(tmp_path, JOBS, config, baseline=before).verdict == "pass"
    moved = run(tmp_path, within("job", Sales=(100, 140), Stores=(100, 60)), config, baseline=before)
    changes = {
        change.finding.segment["job"]: change.change for change in audit.compare(before, moved).changes
    }
    assert moved.verdict == "fail" and changes == {"Stores": "new", "Sales": "resolved"}


@pytest.mark.parametrize(
    ("a", "b", "evidence"),
    [
        ((30, 50), (23, 50), "chance"),
        ((600, 1000), (470, 1000), "real_gap"),
        ((600, 1000), (300, 1000), "beyond_limit"),
    ],
)
def test_a_breach_says_which_of_its_claims_is_shown(tmp_path, a, b, evidence):
    (found,) = run(tmp_path, selections(A=a, B=b), gate()).findings
    high = confint_proportions_2indep(*b, *a, compare="ratio", method="score")[1]
    assert (
        evidence == found.evidence == ("beyond_limit" if high < 0.8 else "real_gap" if high < 1 else "chance")
    )
    assert found.bound == pytest.approx(high, abs=0.03) and found.bound >= high - 1e-9


def test_the_bound_allows_for_all_the_checks(tmp_path):
    rows = selections(A=(6000, 10000), B=(4700, 10000), **{f"C{k}": (6000, 10000) for k in range(9)})
    high = confint_proportions_2indep(4700, 10000, 6000, 10000, compare="ratio", method="score", alpha=0.005)[
        1
    ]
    assert finding(run(tmp_path, rows, gate()), B).bound == pytest.approx(high, abs=0.001)


@pytest.mark.parametrize(("positive_is", "worse"), [("favorable", "B"), ("adverse", "C")])
def test_side_worse_fails_only_the_group_that_is_harmed(tmp_path, positive_is, worse):
    rules = [PARITY | {"max_ratio": 1.25, "side": "worse"}]
    rows = selections(A=(50, 100), B=(25, 100), C=(90, 100))
    result = run(tmp_path, rows, gate(rules=rules, positive_is=positive_is))
    assert [(f.group["g"], f.standing) for f in result.findings if f.breach] == [(worse, "worse")]


@pytest.mark.parametrize(("unknown", "holds"), [(2, True), (30, False)])
def test_rows_of_unknown_group_bound_a_pass(tmp_path, unknown, holds):
    result = run(tmp_path, selections(A=(50, 100), B=(50, 100)) + f",1 *{unknown}\n,0 *{unknown}", gate())
    bounds = finding(result, B).unknown_bounds
    # At worst the selected ones all belong to A, and the others to B.
    assert (bounds.lowest, bounds.holds) == (pytest.approx(50 / (50 + unknown)), holds)
    assert ("unknowns_could_reverse" in codes(result)) != holds


@pytest.mark.parametrize(("lost", "verdict"), [(20, "pass"), (21, "fail")])
def test_a_loss_shared_by_all_groups_fails_against_the_champion(tmp_path, lost, verdict):
    rows = "g,y,p,old\n" + "".join(
        f"{g},1,1,1 *{950 - lost}\n{g},1,0,1 *{lost}\n{g},1,0,0 *50\n" for g in "AB"
    )
    rules = [{"metric": "recall", "max_worsening": 0.02}]
    result = run(tmp_path, rows + "A,0,0,0\n", gate(label="y", champion={"prediction": "old"}, rules=rules))
    found, share = finding(result, B), lost / 1000
    assert (result.verdict, found.value, found.reference_value) == (verdict, pytest.approx(-share), 0.95)
    # Only the rows on which the models differ add noise.
    assert found.high - found.low == pytest.approx(2 * norm.ppf(0.975) * (share / 1000) ** 0.5, rel=0.1)


def test_a_late_gap_is_always_told_and_fails_by_default(tmp_path):
    told = run(tmp_path, MONTHS, MONTHLY | {"gate": {"recent": False}})
    (found,) = told.findings
    assert (told.verdict, found.value) == ("pass", pytest.approx(1320 / 1440))
    assert (found.recent.began, found.recent.periods, found.recent.value) == (
        "2026-11",
        2,
        pytest.approx(0.5),
    )
    assert "recent_breach" in codes(told) and "November" in told.headline
    assert run(tmp_path, MONTHS, MONTHLY).verdict == "fail"


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"waivers": [WAIVER]}, "waived"),
        ({"waivers": [WAIVER | {"up_to": 0.7}]}, "fail"),  # the year is at 0.92, but the late months at 0.5
        ({"rules": [PARITY | {"severity": "warn"}]}, "warn"),
    ],
)
def test_severity_and_waivers_apply_to_a_late_gap(tmp_path, keys, verdict):
    (found,) = run(tmp_path, MONTHS, MONTHLY | {"gate": {"recent": True}} | keys).findings
    assert found.verdict == verdict


def test_a_gap_that_has_closed_raises_no_alarm(tmp_path):
    rows = within("day", **{f"2026-{month:02}-15": (120, 60 if month < 3 else 120) for month in range(1, 13)})
    result = run(tmp_path, rows, MONTHLY | {"gate": {"recent": True}})
    assert result.verdict == "pass" and "recent_breach" not in codes(result)
