"""The examples say what their comments promise."""

import pytest

import audit
from tests.helpers import CONFIGS, codes, finding, group


def example(name, **options):
    return audit.run(CONFIGS / f"{name}.yaml", **options)


def test_tumor():
    result = example("tumor")
    pairs = [
        [group(result, **g).metrics[m].value for m in ("precision", "recall")]
        for g in ({}, {"sex": "female"}, {"sex": "male"})
    ]
    assert pairs == [[16 / 20, 16 / 22], [10 / 11, 10 / 11], [6 / 9, 6 / 11]]
    gap = finding(result, {"sex": "male"}, metric="recall")
    assert (result.verdict, gap.breach, gap.conclusive) == ("fail", True, False)
    assert "6 of 11" in gap.message and "could be chance: about" in gap.message


def test_cats():
    result = example("cats")
    assert group(result).metrics["accuracy"].value == 0.95
    assert result.verdict == "fail" and "no_better_than_baseline" in codes(result)


def test_compas_has_propublicas_false_positive_rates():
    gap = finding(example("compas"), {"race": "African-American"}, metric="false_positive_rate")
    assert (round(gap.group_value, 4), round(gap.reference_value, 4), round(gap.value, 2)) == (
        0.4485,
        0.2345,
        1.91,
    )
    assert gap.conclusive and gap.verdict == "fail"


def test_berkeley():
    result = example("berkeley")
    assert result.verdict == "pass" and "simpsons_paradox" in codes(result)


def test_the_year_hides_what_its_last_months_show():
    year = example("monthly")
    assert year.verdict == "pass" and len(year.periods) == 12
    assert [any(f.breach for f in period.findings) for period in year.periods[::11]] == [False, True]
    assert "Over time: There is a breach in 4 of 12 months" in str(year)
    assert example("monthly", since="2025-10-01", until="2026-01-01").verdict == "fail"


def test_the_scan_finds_what_the_example_plants():
    assert example("scores").subgroups[0].group == {"area": "rural", "age": "65+"}


@pytest.mark.parametrize(
    ("name", "verdict", "breaches"),
    [
        ("loans", "pass", []),
        ("multiclass", "fail", [["French"]]),
        ("regression", "fail", [["south"], ["south"]]),
        ("hiring", "none", [["Female", "Hispanic or Latino"]]),
    ],
)
def test_the_other_examples_find_what_was_planted(name, verdict, breaches):
    result = example(name)
    assert (result.verdict, [list(f.group.values()) for f in result.findings if f.breach]) == (
        verdict,
        breaches,
    )
