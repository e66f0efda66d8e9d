"""Gaps that remain after a regression, against statsmodels and against the formulas on plain arrays."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep

from audit import AuditError
from tests.helpers import codes, finding
from tests.stats.synthetic import around, ends, outcome, run

A, B = {"attributes": {"g": {"reference": "a"}}}, {"g": "b"}
DECIDED = {"prediction": "p", "positive_is": "favorable"}
FACTORS, FORMULA = ["job", "years", "union", "site"], "g + C(job) + years + union + C(site)"


def staff(size=600, seed=0):
    """Synthetic. Group b has fewer years and other jobs, and is also paid and chosen less."""
    rng = np.random.default_rng(seed)
    g = rng.choice(list("abc"), size, p=[0.5, 0.3, 0.2])
    job, years = rng.binomial(3, np.where(g == "b", 0.4, 0.55)), rng.gamma(4, 2, size) + (g == "a")
    union, branch = rng.integers(2, size=size), rng.integers(40, size=size)
    merit = 0.1 * job + 0.02 * years + 0.05 * union - 0.08 * (g == "b") + rng.normal(0, 0.05, 40)[branch]
    columns = {"g": g, "job": np.array(list("wxyz"))[job], "years": years, "union": union, "branch": branch}
    columns |= {"site": rng.choice(["north", "south"], size), "x": 3e4 * np.exp(rng.normal(merit, 0.1))}
    return pd.DataFrame(columns | {"p": (rng.random(size) < expit(6 * merit - 1.5)).astype(int)})


def of_pay(frame, rule=None, adjust=FACTORS, **config):
    rules = [{"metric": "pay", "adjust": adjust} | (rule or {"min_ratio": 0.95})]
    return run(frame, rules=rules, **outcome(), **A | config)


def of_decisions(frame, rule=None, adjust=FACTORS, **config):
    rules = [{"metric": "favorable_rate", "adjust": adjust} | (rule or {"min_ratio": 0.9})]
    return run(frame, rules=rules, **DECIDED, **A | config)


def least_squares(formula, frame):
    return smf.ols(formula, frame).fit(cov_type="HC3", use_t=True)


@pytest.mark.parametrize("seed", range(3))
def test_an_amount_is_least_squares_with_hc3_errors(seed):
    frame = staff(seed=seed)
    result = of_pay(frame, {"min_ratio": 0.95, "max_difference": 900})
    for measure, left, scale in (("ratio", "np.log(x)", np.exp), ("difference", "x", np.array)):
        found, fit = finding(result, B, measure=measure), least_squares(f"{left} ~ {FORMULA}", frame)
        assert found.value == pytest.approx(scale(fit.params["g[T.b]"]))
        assert tuple(scale(fit.conf_int().loc["g[T.b]"])) == ends(found, 1e-6)
        assert (found.regression.rows, found.regression.r2) == (600, pytest.approx(fit.rsquared))
        (years,) = [one for one in found.regression.coefficients if one.column == "years"]
        assert tuple(fit.conf_int().loc["years"]) == ends(years, 1e-6)
    assert found.regression.total_gap == pytest.approx(fit.params["g[T.b]"] * (frame.g == "b").sum())


@pytest.mark.parametrize("seed", range(3))
def test_a_rate_is_set_against_what_a_logistic_fit_expects(seed):
    frame = staff(seed=seed)
    fit, own = smf.logit(f"p ~ {FORMULA}", frame).fit(disp=0), frame[frame.g == "b"]
    found, expected = finding(of_decisions(frame), B), fit.predict(own.assign(g="a"))
    assert found.pair == pytest.approx((own.p.mean(), expected.mean()))
    assert tuple(np.exp(fit.conf_int().loc["g[T.b]"])) == ends(found.regression.odds_ratio, 1e-6)
    assert found.regression.r2 == pytest.approx(fit.prsquared)
    assert found.shortfall == pytest.approx((expected - own.p).sum(), abs=1e-5)
    error = fit.get_prediction(own.assign(g="a"), average=True).se
    size = min((frame.g == "a").sum(), expected.mean() * (1 - expected.mean()) / error**2)
    counts = own.p.sum(), len(own), expected.mean() * size, size
    assert confint_proportions_2indep(*counts, method="score", compare="ratio") == ends(found, 1e-4)


def test_against_the_rest_each_group_has_a_fit_of_its_own():
    frame = staff()
    result = of_pay(frame, {"min_ratio": 0.95, "against": "rest"})
    for name in "abc":
        fit = least_squares(f"np.log(x) ~ {FORMULA}", frame.assign(g=(frame.g == name).astype(int)))
        assert tuple(np.exp(fit.conf_int().loc["g"])) == ends(finding(result, {"g": name}))


def test_against_the_best_it_is_the_group_that_is_ahead_after_adjusting():
    frame = staff()
    frame["x"] *= np.where(frame.g == "c", 1.05, 1)
    found = finding(of_pay(frame, {"min_ratio": 0.95, "against": "best"}), B)
    gaps = least_squares(f"np.log(x) ~ {FORMULA}", frame).params
    assert (found.reference, found.value) == (
        {"g": "c"},
        pytest.approx(np.exp(gaps["g[T.b]"] - gaps["g[T.c]"])),
    )


def test_each_segment_has_a_fit_of_its_own():
    frame = staff()
    found = finding(of_pay(frame, segments=["site"]), B, segment={"site": "north"})
    fit = least_squares("np.log(x) ~ g + C(job) + years + union", frame[frame.site == "north"])
    assert tuple(np.exp(fit.conf_int().loc["g[T.b]"])) == ends(found)


def test_clusters_add_up_their_rows_errors():
    frame = staff()
    fit = least_squares(f"x ~ {FORMULA}", frame)
    weights = np.linalg.pinv(fit.model.exog)[fit.model.exog_names.index("g[T.b]")]
    moved = (weights * fit.resid / (1 - fit.get_influence().hat_matrix_diag)).groupby(frame.branch).sum()
    shares = pd.Series(weights**2 / (weights**2).sum()).groupby(frame.branch).sum()
    margin = stats.t.isf(0.025, 1 / (shares**2).sum() - 2) * np.linalg.norm(moved / (1 - shares))
    found = finding(of_pay(frame, {"max_difference": 900}, data={"cluster": "branch"}), B)
    assert around(fit.params["g[T.b]"], margin) == ends(found, 1e-5)


def test_repeating_each_decision_within_its_cluster_adds_no_certainty():
    frame = staff().assign(person=range(600))
    once = finding(of_decisions(frame), B)
    repeated = pd.concat([frame] * 4)
    clustered, plain = (finding(of_decisions(repeated, data=data), B) for data in ({"cluster": "person"}, {}))
    assert (once.low, once.high) == ends(clustered, 0.02) and plain.low > once.low + 0.04


@pytest.mark.parametrize("audited", [of_pay, of_decisions])
def test_a_table_of_counts_is_its_rows(audited):
    frame = staff(300).assign(k=np.random.default_rng(0).integers(1, 4, 300))
    rows = finding(audited(frame.loc[frame.index.repeat(frame.k)]), B)
    assert (rows.low, rows.high) == ends(finding(audited(frame, data={"count": "k"}), B))


def test_bins_make_a_category_in_which_an_empty_cell_is_a_level():
    frame = staff()
    frame.loc[::9, "years"] = np.nan
    found = finding(of_pay(frame, adjust=[{"column": "years", "bins": [6, 10]}]), B)
    level = np.digitize(frame.years, [6, 10]) + 5 * frame.years.isna()
    assert found.value == pytest.approx(
        np.exp(least_squares("np.log(x) ~ g + C(level)", frame.assign(level=level)).params["g[T.b]"])
    )


def test_a_column_that_others_imply_changes_nothing():
    frame = staff().assign(months=lambda f: 12 * f.years, same=7, team=lambda f: f.job.isin(["w", "x"]))
    for audited in (of_pay, of_decisions):
        plain = finding(audited(frame), B)
        assert (plain.low, plain.high) == ends(
            finding(audited(frame, adjust=[*FACTORS, "months", "same", "team"]), B)
        )


def test_a_level_with_one_outcome_counts_with_that_outcome():
    frame = staff()
    frame.loc[frame.job == "w", "p"] = 0
    rest, own = frame[frame.job != "w"], frame.g == "b"
    expected = smf.logit(f"p ~ {FORMULA}", rest).fit(disp=0).predict(rest[rest.g == "b"].assign(g="a"))
    assert finding(of_decisions(frame), B).pair == pytest.approx(
        (frame.p[own].mean(), expected.sum() / own.sum())
    )


def test_nobody_chosen_is_a_clear_breach_with_no_odds_ratio():
    frame = staff()
    frame.loc[frame.g == "b", "p"] = 0
    found = finding(of_decisions(frame), B)
    assert (found.value, found.verdict, found.conclusive, found.regression.odds_ratio) == (
        0,
        "fail",
        True,
        None,
    )
    fit = smf.logit(f"p ~ {FORMULA}", frame[frame.g != "b"]).fit(disp=0)
    assert found.pair[1] == pytest.approx(fit.predict(frame[frame.g == "b"].assign(g="a")).mean())


def test_a_reference_that_is_always_chosen_is_expected_to_be():
    frame = staff()
    frame.loc[frame.g == "a", "p"] = 1
    assert finding(of_decisions(frame), B).pair == pytest.approx((frame.p[frame.g == "b"].mean(), 1))


NOISE = np.random.default_rng(5).normal(size=600)
UNLIKE = {
    "proxy": lambda f: np.where(f.g == "b", "Ms", "Mr"),
    "nobody_alike": lambda f: np.where((f.g == "b") & (NOISE > 0), "depot", "office"),
    "a number apart": lambda f: 0.01 * NOISE + (f.g == "b"),
}


@pytest.mark.parametrize("against", ["reference", "best", "rest"])
@pytest.mark.parametrize("cause", UNLIKE)
def test_a_column_that_stands_in_for_the_group_is_no_pass(cause, against):
    frame = staff()
    frame["z"] = UNLIKE[cause](frame)
    for audited in (of_pay, of_decisions):
        result = audited(frame, {"min_ratio": 0.1, "against": against}, [*FACTORS, "z"])
        assert (result.verdict, finding(result, B).not_judged) == ("incomplete", "not_comparable")
        assert "“z”" in next(note.message for note in result.notes if note.code == "not_comparable")


def test_groups_that_barely_overlap_are_not_compared():
    frame = staff().assign(z=lambda f: np.where(np.arange(600) % 50, NOISE + 4 * (f.g == "b"), 4 + NOISE))
    assert finding(of_pay(frame, adjust=["z"]), B).regression.obstacle in ("extrapolation", "near_proxy")


@pytest.mark.parametrize(
    ("copy", "cause"), [(lambda f: f.p + 0.1 * NOISE, "no_convergence"), (lambda f: f.p, "few_rows")]
)
def test_a_column_that_gives_the_decision_away_is_no_pass(copy, cause):
    result = of_decisions(staff().assign(z=copy), adjust=["z"])
    assert (result.verdict, finding(result, B).regression.obstacle) == ("incomplete", cause)


def test_rows_with_an_empty_number_are_told_of_and_too_many_are_no_pass():
    frame = staff()
    own = frame.index[frame.g == "b"]
    frame.loc[own[:10], "years"] = np.nan
    result = of_pay(frame, {"min_ratio": 0.5})
    assert (result.verdict, finding(result, B).regression.rows) == ("pass", 590)
    assert "leaves out 10 of 600" in next(n.message for n in result.notes if n.code == "rows_not_compared")
    frame.loc[own[:60], "years"] = np.nan
    result = of_pay(frame, {"min_ratio": 0.5})
    assert result.verdict == "incomplete" and "factors_missing" in codes(result)


def test_pay_of_zero_that_would_reverse_a_pass_is_no_pass():
    frame = staff()
    assert of_pay(frame, {"min_ratio": 0.85}).verdict == "pass"
    frame.loc[frame.index[frame.g == "b"][:30], "x"] = 0
    result = of_pay(frame, {"min_ratio": 0.85})
    assert result.verdict == "incomplete" and {"zeros_hide_gap", "rows_not_compared"} <= codes(result)


def test_numbers_are_read_as_people_write_them_and_text_among_them_is_an_error():
    frame = staff().round({"years": 2})
    written = frame.assign(years=frame.years.map("${:,.2f}".format))
    assert finding(of_pay(written), B).value == pytest.approx(finding(of_pay(frame), B).value)
    written.loc[5, "years"] = "ten"
    with pytest.raises(AuditError, match=r'"years".*"ten".*bins: \[\]'):
        of_pay(written)


def test_a_rare_level_has_no_coefficient_since_it_would_tell_one_persons_pay():
    frame = staff()
    frame.loc[0, "job"] = "chief"
    levels = {
        one.levels[0] for one in finding(of_pay(frame), B).regression.coefficients if one.column == "job"
    }
    assert len(levels) == 3 and "chief" not in levels


@pytest.mark.parametrize(
    ("rule", "config", "told"),
    [
        ({"adjust": ["name"]}, {}, "limit is 200.*name"),
        ({"adjust": ["x"]}, {}, "cannot differ"),
        ({"adjust": ["g"]}, {}, "within its own groups"),
        ({"control": "job"}, {}, "cannot go with control"),
        ({}, {"data": {"weight": "branch"}}, "cannot go with data.weight"),
        ({"adjust": [f"c{n}" for n in range(31)]}, {}, "limit is 30"),
    ],
)
def test_what_cannot_be_adjusted_is_refused_by_name(rule, config, told):
    with pytest.raises(AuditError, match=told):
        of_pay(staff().assign(name=[f"n{n}" for n in range(600)]), {"min_ratio": 0.9} | rule, **config)
