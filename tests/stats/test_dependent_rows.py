"""Two models on the same rows, and rows in clusters."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats
from statsmodels.stats.proportion import proportion_confint, score_test_proportions_2indep

from audit.stats.paired import PairedRates
from tests.helpers import finding, group
from tests.stats.synthetic import AGAINST_A, Z, around, ends, outcome, run, student

CHAMPION = {"prediction": "p", "champion": {"prediction": "old"}, "positive_is": "favorable"}
CLUSTERED = {"data": {"cluster": "site"}}
# Cavo et al. (2012), as in the contingencytables package: hits under both, the old alone, the new, neither.
CAVO = [59, 16, 6, 80]


def test_the_change_in_a_rate_is_tangos_in_the_contingencytables_package():
    frame = pd.DataFrame({"g": "a", "old": [1, 1, 0, 0], "p": [1, 0, 1, 0], "k": CAVO})
    rules = [{"metric": "selection_rate", "max_worsening": 0.02}]
    found = finding(run(frame, data={"count": "k"}, rules=rules, **CHAMPION), {"g": "a"})
    assert (found.value, found.low, found.high) == pytest.approx((-0.0621, -0.1240, -0.0054), abs=5e-5)


def test_the_factor_of_a_rate_is_the_score_interval_in_the_contingencytables_package():
    with np.errstate(all="ignore"):
        value, interval = PairedRates(*np.array([CAVO[:3]]).T / 161, np.array([161.0])).log_factor(0.95)
    assert np.exp([value, *interval]).ravel() == pytest.approx([0.8667, 0.7476, 0.9876], abs=5e-5)


def test_the_change_in_an_error_is_the_paired_t_and_for_rmse_the_delta_method():
    y, shared, noise = np.random.default_rng(0).normal(size=(3, 200))
    frame = pd.DataFrame({"g": "a", "y": y, "old": y + shared, "p": y + shared + noise / 2})
    rules = [{"metric": name, "max_worsening": 0.02} for name in ("mae", "rmse")]
    result = run(frame, task="regression", label="y", rules=rules, **CHAMPION)
    new, old = np.abs(shared + noise / 2), np.abs(shared)
    mae, rmse = (finding(result, {"g": "a"}, metric=name) for name in ("mae", "rmse"))
    assert student(new - old) == ends(mae)
    # Each of these has half of its RMSE as its mean.
    halves = [errors**2 / (2 * np.sqrt(np.mean(errors**2))) for errors in (new, old)]
    change = halves[0] - halves[1]
    assert tuple(change.mean() + np.array(student(change, tail=new**2 - old**2))) == ends(rmse)


def sites(seed=1):
    """Twenty sites of uneven size, each with rows of both groups."""
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(20), rng.integers(8, 40, 20))
    g, level = rng.choice(["a", "b"], len(site)), rng.normal(size=(3, 20))[:, site]
    x = 10 + level[0] + (g == "b") * (level[1] - 0.5) + rng.normal(size=len(site))
    return pd.DataFrame({"g": g, "site": site, "x": x, "p": 1 * (x > 10), "old": 1 * (x + level[2] > 10)})


def jackknife(frame, column, name):
    """A group's mean, its move without each site in turn, and the effective number of sites."""
    own = frame[frame.g == name]
    moves = np.array([own[column][own.site != site].mean() for site in range(20)]) - own[column].mean()
    return own[column].mean(), moves, len(own) ** 2 / (own.site.value_counts() ** 2).sum()


def effective_rows(per_row, moves, clusters):
    rows = per_row / (moves @ moves)
    return rows * (Z / stats.t.isf(0.025, min(clusters - 1, rows * per_row))) ** 2


def test_clustered_means_have_the_jackknife_of_their_clusters():
    frame, rules = sites(), [{"metric": "pay", "max_difference": 0.1, "min_ratio": 0.8}]
    result = run(frame, rules=rules, **outcome(), **CLUSTERED, **AGAINST_A)
    (a, a_moves, a_sites), (b, b_moves, b_sites) = (jackknife(frame, "x", name) for name in "ab")
    t = stats.t.isf(0.025, min(a_sites, b_sites) - 1)
    ratio, difference = (finding(result, {"g": "b"}, measure=name) for name in ("ratio", "difference"))
    margin = stats.t.isf(0.025, b_sites - 1) * np.linalg.norm(b_moves)
    assert around(b, margin) == ends(group(result, g="b").metrics["pay"])
    assert around(b - a, t * np.linalg.norm(b_moves - a_moves)) == ends(difference)
    assert tuple(np.exp(around(np.log(b / a), t * np.linalg.norm(b_moves / b - a_moves / a)))) == ends(ratio)


def test_even_clusters_give_the_cluster_robust_error_of_statsmodels():
    frame = sites().groupby("site").head(8).assign(g="a")
    fit = smf.ols("x ~ 1", frame).fit(cov_type="cluster", cov_kwds={"groups": frame.site})
    # The jackknife leaves out the usual factor of 19/20.
    margin = stats.t.isf(0.025, 19) * fit.bse.iloc[0] * np.sqrt(20 / 19)
    found = group(run(frame, **outcome(), **CLUSTERED), g="a").metrics["pay"]
    assert around(frame.x.mean(), margin) == ends(found)


def test_clustered_rates_have_the_usual_intervals_on_their_effective_rows():
    frame, rules = sites(), [{"metric": "selection_rate", "min_ratio": 0.8}]
    result = run(frame, prediction="p", rules=rules, **CLUSTERED, **AGAINST_A)
    (a, a_moves, a_sites), (b, b_moves, b_sites) = (jackknife(frame, "p", name) for name in "ab")
    a_rows, b_rows = (
        effective_rows(a * (1 - a), a_moves, a_sites),
        effective_rows(b * (1 - b), b_moves, b_sites),
    )
    rate = group(result, g="b").metrics["selection_rate"]
    assert proportion_confint(b * b_rows, b_rows, method="wilson") == ends(rate)
    # Shared sites move both rates together, which is worth this many times the rows.
    gain = np.sum(b_moves**2 + (b / a * a_moves) ** 2) / np.sum((b_moves - b / a * a_moves) ** 2)
    counts = gain * np.array([b * b_rows, b_rows, a * a_rows, a_rows])

    def excess(ratio, z):
        return score_test_proportions_2indep(*counts, value=ratio, compare="ratio").statistic - z

    assert tuple(optimize.brentq(excess, 0.1, 5, (z,)) for z in (Z, -Z)) == ends(finding(result, {"g": "b"}))


def test_a_rare_outcome_has_the_degrees_of_freedom_of_the_clusters_that_hold_it():
    # Eight of 40 sites have 2 hits in their 10 rows. Leaving out a site moves the rate by 1.6/390 or 0.4/390.
    frame = pd.DataFrame({"g": "a", "site": np.repeat(range(40), 10), "p": [1, 0, 0, 0, 0] * 16 + [0] * 320})
    rows = 0.04 * 0.96 / ((8 * 1.6**2 + 32 * 0.4**2) / 390**2)
    rows *= (Z / stats.t.isf(0.025, 8.761)) ** 2  # 0.04 × 0.96 × 228.15, not 39
    rate = group(run(frame, prediction="p", **CLUSTERED), g="a").metrics["selection_rate"]
    assert proportion_confint(0.04 * rows, rows, method="wilson") == ends(rate, 1e-5)


def test_a_clustered_change_is_tangos_on_the_effective_rows():
    frame = sites().assign(g="a", change=lambda rows: rows.p - rows.old)
    rules = [{"metric": "selection_rate", "max_worsening": 0.02}]
    change, moves, clusters = jackknife(frame, "change", "a")
    rows = effective_rows(frame.change.var(ddof=0), moves, clusters)
    lost, same, gained = ((frame.change == step).mean() for step in (-1, 0, 1))

    def excess(delta, z):
        """With the likeliest chance of a loss found by search, not by the closed form."""
        chance = optimize.brentq(
            lambda q: lost / q + gained / (q + delta) - 2 * same / (1 - 2 * q - delta),
            max(0, -delta) + 1e-9,
            (1 - delta) / 2 - 1e-9,
        )
        return (change - delta) / np.sqrt((2 * chance + delta - delta**2) / rows) - z

    found = finding(run(frame, rules=rules, **CHAMPION, **CLUSTERED), {"g": "a"})
    assert tuple(optimize.brentq(excess, -0.9, 0.9, (z,)) for z in (Z, -Z)) == ends(found)
