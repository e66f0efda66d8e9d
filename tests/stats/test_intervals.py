"""Intervals and tests, against published figures, statsmodels, SciPy or arithmetic done here."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import proportion_confint

from audit.stats.fisher import one_sided_p, two_sided_p
from audit.stats.rates import Rates
from tests.helpers import finding, group
from tests.stats.synthetic import AGAINST_A, Z, ends, rows, run, student, welch


def selections(*strata, **rule):
    """Each stratum is (selected, all) for b and then for the reference a. Gives b's ratio and difference."""
    cells = [
        (job, g, p, count)
        for job, stratum in enumerate(strata)
        for g, (k, n) in zip("ba", stratum, strict=True)
        for p, count in ((1, k), (0, n - k))
    ]
    rules = [{"metric": "selection_rate", "min_ratio": 0.8, "max_difference": 0.1} | rule]
    frame = pd.DataFrame(cells, columns=["job", "g", "p", "k"])
    result = run(frame, prediction="p", data={"count": "k"}, rules=rules, **AGAINST_A)
    return [finding(result, {"g": "b"}, measure=measure) for measure in ("ratio", "difference")]


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
def test_wilson_is_statsmodels(confidence):
    hits, size = np.array([[0, 20], [1, 29], [15, 148], [81, 263], [7, 7], [3, 10**8]], float).T
    expected = proportion_confint(hits, size, 1 - confidence, "wilson")
    np.testing.assert_allclose(Rates(hits / size, size).interval(confidence), expected, atol=1e-14)


@pytest.mark.parametrize(("hits", "limit", "side"), [(3, 0.3, -1), (0, 0.1, -1), (9, 0.05, 1), (40, 0.9, 1)])
def test_a_rate_meets_its_limit_in_the_exact_binomial_test(hits, limit, side):
    z = Rates(np.array([hits / 40]), np.array([40.0])).z(limit, side, conservative=True)
    expected = stats.binomtest(hits, 40, limit, "greater" if side > 0 else "less").pvalue
    assert stats.norm.sf(z[0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("counts", "published"),
    [(((56, 70), (48, 80)), (0.0528, 0.3382)), (((0, 10), (0, 20)), (-0.1658, 0.2844))],
)
def test_differences_in_newcombe_1998(counts, published):
    assert published == ends(selections(counts)[1], 1e-4)


def test_ratios_in_the_contingencytables_package():
    assert ends(selections(((7, 34), (1, 34)))[0], 2e-4) == (1.2086, 43.0330)
    unbounded = selections(((3, 4), (0, 2)))[0]
    assert (unbounded.value, unbounded.low, unbounded.high) == (None, pytest.approx(0.7113, abs=1e-4), None)


STRATA = [((30, 100), (20, 40)), ((12, 60), (45, 150)), ((70, 90), (50, 55))]


def test_mantel_haenszel_ratio_is_statsmodels_with_the_greenland_robins_variance():
    ratio, _ = selections(*STRATA, control="job")
    pooled = StratifiedTable([[[k, n - k] for k, n in stratum] for stratum in STRATA]).riskratio_pooled
    (a, n1), (c, n0) = np.array(STRATA).transpose(1, 2, 0)
    n = n1 + n0
    variance = ((a + c) * n1 * n0 / n**2 - a * c / n).sum() / (a * n0 / n).sum() / (c * n1 / n).sum()
    assert ratio.value == pytest.approx(pooled)
    assert tuple(pooled * np.exp(np.array([-Z, Z]) * variance**0.5)) == ends(ratio)


def test_satos_variance_in_one_stratum_is_walds():
    margin = Z * (0.3 * 0.7 / 100 + 0.5 * 0.5 / 40) ** 0.5
    assert (-0.2 - margin, -0.2 + margin) == ends(selections(STRATA[0], control="job")[1])


def test_thirteen_strata_of_the_bcg_trials_are_metafors():
    """The trials are from Colditz et al. (1994). Greenland and Robins's variance would give a Z of -11.56."""
    vaccinated = zip(
        [4, 6, 3, 62, 33, 180, 8, 505, 29, 17, 186, 5, 27],
        [123, 306, 231, 13598, 5069, 1541, 2545, 88391, 7499, 1716, 50634, 2498, 16913],
        strict=True,
    )
    controls = zip(
        [11, 29, 11, 248, 47, 372, 10, 499, 45, 65, 141, 3, 29],
        [139, 303, 220, 12867, 5808, 1451, 629, 88391, 7277, 1665, 27338, 2341, 17854],
        strict=True,
    )
    ratio, difference = selections(*zip(vaccinated, controls, strict=True), control="job")
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx((0.635, 0.588, 0.686), abs=5e-4)
    assert Z * difference.value / (difference.high - difference.value) == pytest.approx(-11.47, abs=5e-3)


def test_the_stratified_tests_are_statsmodels():
    ratio, _ = selections(*STRATA, control="job", adverse_impact=True)
    table = StratifiedTable([[[k, n - k] for k, n in stratum] for stratum in STRATA])
    assert ratio.adverse_impact.z == pytest.approx(-(table.test_null_odds().statistic ** 0.5))
    assert ratio.adverse_impact.p_value == pytest.approx(table.test_null_odds().pvalue)
    assert ratio.homogeneity_p == pytest.approx(table.test_equal_odds().pvalue)
    # (0.5 × 100 − 30) + (0.3 × 60 − 12) + (10/11 × 90 − 70) = 37.8
    assert ratio.adverse_impact.shortfall_to_reference == 38


def test_a_stratum_with_nobody_to_compare_adds_nothing():
    shared, more = (selections(*STRATA, *extra, control="job")[0] for extra in ([], [((500, 500), (0, 0))]))
    assert (shared.value, shared.low, shared.high) == pytest.approx((more.value, more.low, more.high))


def test_a_sparse_stratum_has_the_published_score_interval():
    assert ends(selections(((7, 34), (1, 34)), control="job")[0], 2e-4) == (1.2086, 43.0330)


def test_weights_shrink_the_size_to_kishs():
    # Both outcomes hold weights 1 and 3 equally, so the rate is 1/2 on 160² / 400 = 64 rows.
    frame = pd.DataFrame({"g": "a", "p": [1, 1, 0, 0] * 20, "w": [1, 3] * 40})
    rate = group(run(frame, True, prediction="p"), g="a").metrics["selection_rate"]
    assert proportion_confint(32, 64, method="wilson") == ends(rate)


def test_a_share_is_a_rate_but_that_of_the_whole_is_certain():
    result = run(pd.DataFrame({"g": ["a"] * 30 + ["b"] * 70, "p": 1}), prediction="p")
    assert proportion_confint(30, 100, method="wilson") == ends(group(result, g="a").metrics["share"])
    assert ends(group(result).metrics["share"]) == (1, 1)


def test_auc_has_delongs_interval_on_the_logit_scale():
    frame = rows(400).round({"s": 1})
    pairs = (np.sign(np.subtract.outer(*(frame.s[frame.y == y].to_numpy() for y in (1, 0)))) + 1) / 2
    auc, variance = pairs.mean(), sum(stats.sem(pairs.mean(axis=axis)) ** 2 for axis in (0, 1))
    expected = special.expit(special.logit(auc) + np.array([-Z, Z]) * variance**0.5 / (auc * (1 - auc)))
    assert tuple(expected) == ends(group(run(frame, label="y", score="s")).metrics["auc"])


def test_a_perfect_auc_has_wilsons_interval_on_the_smaller_class():
    frame = pd.DataFrame({"g": "a", "y": [0] * 50 + [1] * 8, "s": range(58)})
    auc = group(run(frame, label="y", score="s")).metrics["auc"]
    assert proportion_confint(8, 8, method="wilson") == ends(auc)


def test_redraws_of_f1_give_its_beta_distribution():
    # F1 is 2J / (1 + J) for J = TP / (TP + FP + FN), and each cell has half a count added.
    frame = pd.DataFrame({"g": "a", "y": [1, 1, 0, 0], "p": [1, 0, 1, 0], "k": [60, 25, 15, 300]})
    jaccard = stats.beta(60.5, 41).ppf([0.025, 0.975])
    f1 = group(run(frame, label="y", prediction="p", data={"count": "k"})).metrics["f1"]
    assert tuple(2 * jaccard / (1 + jaccard)) == ends(f1, 0.008)


def test_means_have_students_and_welchs_intervals():
    frame = rows(120)
    rules = [{"metric": "mean_prediction", "max_difference": 0.1, "min_ratio": 0.8}]
    result = run(frame, task="regression", prediction="w", rules=rules, **AGAINST_A)
    a, c = (frame.w[frame.g == name].to_numpy() for name in "ac")
    ratio, difference = (finding(result, {"g": "c"}, measure=name) for name in ("ratio", "difference"))
    mean = group(result, g="c").metrics["mean_prediction"]
    assert student(c) == ends(mean)
    assert welch(c, a) == ends(difference)
    # The delta method is Welch on each side over its own mean.
    relative = welch(c / c.mean(), a / a.mean())
    assert tuple(c.mean() / a.mean() * np.exp(relative)) == ends(ratio)


@pytest.mark.parametrize(
    "counts",
    [(3, 10, 9, 12), (0, 29, 250, 500), (5, 10, 5, 10), (0, 5, 0, 9), (30_400, 10**5, 60_000, 2 * 10**5)],
)
def test_fishers_test_is_scipys(counts):
    table = [[counts[0], counts[1] - counts[0]], [counts[2], counts[3] - counts[2]]]
    assert two_sided_p(*counts) == pytest.approx(stats.fisher_exact(table).pvalue)
    assert one_sided_p(*counts) == pytest.approx(stats.fisher_exact(table, "greater").pvalue)


def test_the_figures_beside_an_impact_ratio():
    impact = selections(((30, 100), (100, 200)), adverse_impact=True)[0].adverse_impact
    table = [[30, 70], [100, 100]]
    assert impact.z == pytest.approx(-(stats.chi2_contingency(table, correction=False).statistic ** 0.5))
    assert impact.fisher_p == pytest.approx(stats.fisher_exact(table).pvalue)
    assert (impact.shortfall_to_reference, impact.shortfall_to_limit) == (20, 10)
