"""Numeric outcomes: strata, standardised differences, ratios of sums, caps and heavy tails."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from tests.helpers import codes, finding, group
from tests.stats.synthetic import AGAINST_A, Z, around, ends, outcome, run, student, welch


def pay(size=240, seed=0):
    rng = np.random.default_rng(seed)
    g = rng.choice(["a", "b"], size, p=[0.6, 0.4])
    job = rng.binomial(2, np.where(g == "a", 0.6, 0.4))
    return pd.DataFrame({"g": g, "job": job, "x": rng.normal(50 + 8 * job - (2 + job) * (g == "b"), 5)})


def compared(frame, settings=None, **rule):
    result = run(frame, rules=[{"metric": "pay"} | rule], **(settings or outcome()), **AGAINST_A)
    return finding(result, {"g": "b"})


def test_a_mean_within_a_control_is_the_fixed_effects_regression():
    frame = pay()
    mirrored = frame.assign(x=2 * frame.groupby(["g", "job"]).x.transform("mean") - frame.x)
    frame = pd.concat([frame, mirrored])  # which has no skew
    found, cells = compared(frame, max_difference=1, control="job"), frame.groupby(["g", "job"]).x
    n, squared_errors = cells.size(), cells.sem() ** 2
    weights = n.a * n.b / (n.a + n.b) / (n.a * n.b / (n.a + n.b)).sum()
    variances = np.array([(weights**2 * squared_errors[g]).sum() for g in "ab"])
    df = [min(1 / (weights**2 / n[g]).sum() - 1, n[g].sum() - 3) for g in "ab"]
    margin = stats.t.isf(0.025, variances.sum() ** 2 / (variances**2 / df).sum()) * variances.sum() ** 0.5
    assert around(smf.ols("x ~ g + C(job)", frame).fit().params["g[T.b]"], margin) == ends(found)


def test_the_homogeneity_of_mean_gaps_is_cochrans_q():
    frame = pay()
    cells = frame.groupby(["g", "job"]).x
    spread = {g: smf.ols("x ~ C(job)", own).fit().scale for g, own in frame.groupby("g")}
    variances = sum(spread[g] / cells.size()[g] for g in "ab")
    q = combine_effects((cells.mean().b - cells.mean().a).to_numpy(), variances.to_numpy()).q
    assert compared(frame, max_difference=1, control="job").homogeneity_p == pytest.approx(
        stats.chi2.sf(q, 2)
    )


def test_strata_of_one_against_one_give_the_paired_t():
    a, b = np.random.default_rng(1).normal([[50], [48]], 2, (2, 25)) + np.arange(25)
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 25), "job": np.tile(range(25), 2), "x": [*a, *b]})
    found = compared(frame, max_difference=1, control="job")
    assert student(b - a) == ends(found)


def test_a_standardised_difference_adds_the_deviations_error_to_welchs():
    frame = pay()
    a, b = (frame.x[frame.g == name] for name in "ab")
    d = (b.mean() - a.mean()) / frame.x.std()
    margins = np.hypot(np.array(welch(b, a)) / frame.x.std() - d, Z * d / np.sqrt(2 * (len(frame) - 1)))
    assert tuple(d + margins * [-1, 1]) == ends(compared(frame, max_smd=0.3))


def test_a_ratio_of_sums_has_the_jackknife_of_its_rows():
    rng = np.random.default_rng(2)
    words = rng.integers(10, 40, 120)
    frame = pd.DataFrame({"g": ["a", "b"] * 60, "words": words, "x": rng.binomial(words, [0.2, 0.3] * 60)})
    result = run(frame, rules=[{"metric": "pay", "max_ratio": 1.25}], **outcome(per="words"), **AGAINST_A)
    found = {}
    for name, own in frame.groupby("g"):
        value = own.x.sum() / own.words.sum()
        error = np.linalg.norm((own.x.sum() - own.x) / (own.words.sum() - own.words) - value)
        t = stats.t.isf(0.025, own.words.sum() ** 2 / (own.words**2).sum() - 1)
        assert around(value, t * error) == ends(group(result, g=name).metrics["pay"])
        found[name] = value, error / value, t
    (a, a_error, a_t), (b, b_error, b_t) = found.values()
    expected = np.exp(around(np.log(b / a), max(a_t, b_t) * np.hypot(a_error, b_error)))
    assert tuple(expected) == ends(finding(result, {"g": "b"}))


def skewed(rows):
    """Group a has one large value in 100, and b is even."""
    x = [*np.linspace(9, 11, 99), 200, *np.linspace(1, 3, rows)]
    frame = pd.DataFrame({"g": ["a"] * 100 + ["b"] * rows, "x": x})
    return frame, 5 * sum(len(own) * stats.skew(own) ** 2 for _, own in frame.groupby("g").x) / len(frame)


@pytest.mark.parametrize("rule", [{}, {"control": "job"}])
def test_a_mean_has_more_room_on_the_side_of_its_tail(rule):
    frame = skewed(50)[0].assign(job="one")
    a, b = (frame.x[frame.g == name] for name in "ab")
    assert welch(b, a) == ends(compared(frame, max_difference=1, **rule))
    # One value in 100 gives a skew of nearly 1, and so the largest stretch.
    figure = group(run(frame, **outcome()), g="a").metrics["pay"]
    assert figure.high - figure.value == pytest.approx(5 * (figure.value - figure.low))


@pytest.mark.parametrize(("rows", "withheld"), [(175, True), (176, False)])
def test_in_clusters_a_group_needs_five_rows_for_each_unit_of_the_squared_skew(rows, withheld):
    frame, needed = skewed(rows)
    rules, data = [{"metric": "pay", "min_ratio": 0.8}], {"cluster": "person"}
    result = run(frame.assign(person=frame.index), rules=rules, data=data, **outcome(), **AGAINST_A)
    assert (rows < needed) == withheld == (group(result, g="b").metrics["pay"].low is None)
    # The reference is too small either way.
    assert (finding(result, {"g": "b"}).conclusive, "heavy_tails" in codes(result)) == (False, True)


def test_a_cap_narrows_the_interval():
    frame, _ = skewed(50)
    a, b = (frame.x[frame.g == name].clip(upper=11) for name in "ab")
    assert welch(b, a) == ends(compared(frame, outcome(cap=11), max_difference=1))
