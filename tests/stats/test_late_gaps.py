"""The alarm for a late gap: its threshold, its window and its start."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import score_test_proportions_2indep

from audit.stats.series import Series
from audit.stats.strata import RateStrata
from audit.tally.aggregates import Counts
from tests.helpers import finding
from tests.stats.synthetic import AGAINST_A, ends, outcome, run, welch

MONTHLY = AGAINST_A | {"trend": "month"}


def recent(hits, limit=0.8):
    """Each month has 400 rows of b with these hits, and 400 of a with 160."""
    cells = [
        (f"2025-{month:02}-15", g, p, count)
        for month, own in enumerate(hits, 1)
        for g, k in (("b", own), ("a", 160))
        for p, count in ((1, k), (0, 400 - k))
    ]
    frame, rules = (
        pd.DataFrame(cells, columns=["day", "g", "p", "k"]),
        [{"metric": "selection_rate", "min_ratio": limit}],
    )
    result = run(frame, prediction="p", data={"count": "k", "date": "day"}, rules=rules, **MONTHLY)
    return finding(result, {"g": "b"}).recent


def test_the_alarm_sounds_at_the_threshold_for_four_windows():
    # Six months have the windows 1, 2, 4 and 6. The last month's 90 hits move half a case toward the limit.
    def excess(ratio):
        test = score_test_proportions_2indep(90.5, 400, 160, 400, value=ratio, compare="ratio")
        return test.statistic + stats.norm.isf(0.025 / 4)

    limit = optimize.brentq(excess, 0.6, 1)
    found = [recent([160] * 5 + [90], limit + step) for step in (-1e-4, 1e-4)]
    # Short of that threshold, the breach rests on the gap having widened.
    assert [(one.breach, one.by_widening) for one in found] == [(True, True), (True, None)]


def test_the_strongest_window_is_mantel_haenszels_ratio():
    found = recent([150, 170, 160, 155, 80, 90])
    assert (found.breach, found.periods, found.first_period) == (True, 2, "2025-05")
    assert (found.began, found.began_range) == ("2025-05", ("2025-05", "2025-05"))
    pooled = StratifiedTable([[[k, 400 - k], [160, 240]] for k in (80, 90)]).riskratio_pooled
    assert (found.value, found.latest) == pytest.approx((pooled, 90 / 160))


def test_the_start_is_the_split_that_weighted_least_squares_fits_best():
    hits = np.array([[160, 150, 165, 140, 120, 110, 115], [160] * 7], float)
    group, reference = (
        RateStrata.of(*(Counts(part, part, part) for part in (own[None], 400 - own[None]))) for own in hits
    )
    with np.errstate(all="ignore"):
        shift = Series(group, reference, np.arange(7)).shift(np.array([-1]), log=True)
    logs, weights = np.log((hits[0] + 0.5) / 160.5), 1 / (1 / (hits + 0.5) - 1 / 400.5).sum(axis=0)

    def unexplained(run):
        return weights[run] @ (logs[run] - np.average(logs[run], weights=weights[run])) ** 2

    gains = {
        at: unexplained(slice(7)) - unexplained(slice(at)) - unexplained(slice(at, 7)) for at in range(1, 7)
    }
    near = [at for at, gain in gains.items() if gain >= max(gains.values()) + 2 * np.log(1 - 0.95**0.5)]
    assert shift.strength[0] == pytest.approx(max(gains.values()))
    assert (shift.start[0], shift.earliest[0], shift.latest[0]) == (
        max(gains, key=gains.get),
        near[0],
        near[-1],
    )


def test_a_window_of_one_period_of_a_mean_is_welchs():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": np.repeat([f"2025-0{m}-15" for m in "1234"], 80), "g": ["a", "b"] * 160})
    late = frame.day == "2025-04-15"
    frame["x"] = rng.normal(20 - 5 * (late & (frame.g == "b")), 2)
    rules = [{"metric": "pay", "max_difference": 1}]
    found = finding(run(frame, data={"date": "day"}, rules=rules, **outcome(), **MONTHLY), {"g": "b"}).recent
    a, b = (frame.x[late & (frame.g == name)] for name in "ab")
    assert (found.breach, found.periods, found.began) == (True, 1, "2025-04")
    assert welch(b, a) == ends(found)
