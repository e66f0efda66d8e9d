"""Quantiles and bands, against NumPy, SciPy and a search through every pair of ranks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from audit import AuditError
from tests.helpers import finding, group
from tests.stats.synthetic import AGAINST_A, Z, ends, outcome, run

B = {"g": "b"}


def wages(size, seed=0, step=0.01):
    rng = np.random.default_rng(seed)
    g = rng.choice(list("abc"), size)
    return pd.DataFrame({"g": g, "x": (rng.lognormal(3 - 0.1 * (g == "b"), 0.4) / step).round() * step})


@pytest.mark.parametrize(("size", "share", "step"), [(200, 0.5, 0.01), (900, 0.9, 0.01), (9000, 0.25, 2)])
def test_a_quantile_is_numpys_and_its_interval_scipys(size, share, step):
    frame = wages(size, step=step)
    result = run(frame, **outcome(quantile=share))
    for name, own in frame.groupby("g").x:
        figure = group(result, g=name).metrics["pay"]
        assert figure.value == pytest.approx(np.quantile(own, share))
        assert tuple(stats.quantile_test(own, p=share).confidence_interval()) == ends(figure)


@pytest.mark.parametrize("against", ["reference", "rest"])
@pytest.mark.parametrize("step", [0.01, 3])
def test_a_comparison_spans_every_pair_of_ranks_that_is_likely_enough(step, against):
    frame = wages(300, step=step)
    rules = [{"metric": "pay", "min_ratio": 0.95, "max_difference": 1, "against": against}]
    result = run(frame, rules=rules, **outcome(quantile=0.5), **AGAINST_A)
    x, y = (
        np.sort(frame.x[chosen])
        for chosen in (frame.g == "b", (frame.g == "a") | ((frame.g == "c") & (against == "rest")))
    )

    def scores(n):
        ranks = np.arange(1, n + 1)
        return np.maximum(
            0, stats.norm.isf([stats.binom.cdf(ranks, n, 0.5), stats.binom.sf(ranks - 2, n, 0.5)])
        )

    (x_down, x_up), (y_down, y_up) = scores(len(x)), scores(len(y))
    for measure, figures in (("ratio", np.divide.outer(x, y)), ("difference", np.subtract.outer(x, y))):
        low, high = (
            figures[np.hypot.outer(x_down, y_up) <= Z].min(),
            figures[np.hypot.outer(x_up, y_down) <= Z].max(),
        )
        assert (low, high) == ends(finding(result, B, measure=measure))


def test_the_evidence_agrees_with_the_interval():
    def under(limit):
        rules = [{"metric": "pay", "min_ratio": limit, "by": ["g"]}]
        frame = wages(3000).query("g != 'c'")
        return finding(run(frame, rules=rules, **outcome(quantile=0.5), **AGAINST_A), B)

    first = under(0.9)
    limits = (first.low - 1e-6, first.low + 1e-6, first.high - 1e-6, first.high + 1e-6)
    found = [(one.verdict, one.conclusive) for one in map(under, limits)]
    assert found == [("pass", True), ("pass", False), ("fail", False), ("fail", True)]


def test_a_table_of_counts_is_its_rows():
    frame, settings = wages(600, step=2), outcome(quantile=0.5, bands=4)
    counted = frame.value_counts().reset_index()
    lines, rows = (
        group(run(counted, data={"count": "count"}, **settings), g="b"),
        group(run(frame, **settings), g="b"),
    )
    assert (lines.metrics["pay"], lines.bands) == (rows.metrics["pay"], rows.bands)


def test_equal_pay_on_an_edge_is_shared_out_in_one_mix():
    # Of 8, the four at 20 fill the second and third band. One of the four is in b.
    frame = pd.DataFrame({"g": list("bbbaaaaa"), "x": [10, 11, 20, 20, 20, 20, 30, 31]})
    bands = group(run(frame, **outcome(bands=4)), g="b").bands["pay"]
    assert [band.value for band in bands] == pytest.approx([1, 0.25, 0.25, 0])
    assert proportion_confint(0.25 * 8 / 5, 8 / 5, method="wilson") == ends(bands[1])


def test_a_person_on_an_edge_counts_in_part_and_each_segment_has_its_own_bands():
    frame = pd.DataFrame(
        {"g": list("abaaa" + "aabb"), "x": [1, 2, 3, 4, 5, 7, 8, 9, 9], "site": [1] * 5 + [2] * 4}
    )
    result = run(frame, segments=["site"], **outcome(bands=4))
    shares = [[band.value for band in group(segment, g="b").bands["pay"]] for segment in result.segments]
    assert shares == [pytest.approx([0.2, 0.6, 0, 0]), pytest.approx([0, 0, 1, 1])]


def test_what_only_some_get():
    frame = pd.DataFrame({"g": list("aaaabbbb"), "x": [100, 300, 0, None, 50, 0, 0, 0]})
    outcomes = {
        name: {"column": "x", "receipt": name.removeprefix("its_")} for name in ("its_amount", "its_share")
    }
    result = run(frame, outcomes=outcomes)
    assert [[group(result, g=g).value_of(name) for name in outcomes] for g in "ab"] == [[200, 50], [50, 25]]


def test_clusters_give_no_interval_and_weights_are_refused():
    frame = wages(300).assign(k=range(300))
    figures = group(run(frame, data={"cluster": "k"}, **outcome(quantile=0.5, bands=4)), g="a")
    assert figures.metrics["pay"].value and figures.metrics["pay"].low is figures.bands["pay"][0].low is None
    with pytest.raises(AuditError, match=r"quantile .* data\.weight"):
        run(frame, data={"weight": "k"}, **outcome(quantile=0.5))
